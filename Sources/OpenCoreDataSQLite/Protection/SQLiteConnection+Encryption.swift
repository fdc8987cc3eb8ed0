import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL

extension SQLiteConnection {
    /// Must come before anything reads the file. The key is in no statement, so no log can show it.
    func use(_ key: EncryptionKey) throws {
        // Plain SQLite ignores what it does not know, and would write plain text.
        guard try !values("PRAGMA cipher_version", as: [.text]).isEmpty else {
            throw ErrorCode.featureUnsupported.error(
                file: url,
                "The program has loaded plain SQLite ahead of SQLCipher, so it cannot use a key. "
                    + "Make all of its parts link SQLCipher.")
        }
        #if SQLCipher
            try check(sqlite3_key(handle, key.bytes, Int32(key.bytes.count)))
        #endif
        // A file does not say which format it has, so a newer SQLCipher would take the key for a wrong one.
        try execute("PRAGMA cipher_compatibility = 3")
        // SQLCipher does not encrypt the temporary files of sorts and subqueries.
        try execute("PRAGMA temp_store = MEMORY")
    }

    /// Why a file is no database to a connection that has a key. Neither error says that the store is damaged, which
    /// an app might answer by deleting it.
    var keyMismatch: NSError {
        guard !hasPlainHeader else {
            return ErrorCode.storeTypeMismatch.error(
                file: url, "The store is not encrypted, but a key was given. Leave the key out, or encrypt the store.")
        }
        return ErrorCode.fileReadNoPermission.error(
            file: url, "The encryption key is wrong, or the file is not an encrypted store.",
            userInfo: [SQLiteFailure.codeKey: Int(SQLITE_NOTADB)])
    }
}
