import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataSQL

/// The file that a connection has open, which need no longer be the one at its path.
///
/// SQLite finds the log by name. So once another store has that name, a connection must keep away from the log.
extension SQLiteConnection {
    /// A connection that holds the store's write lock until it is released.
    static func locking(_ files: StoreFiles, options: SQLiteOptions) throws -> SQLiteConnection {
        let connection = try SQLiteConnection(files.url, access: .readWrite, options: options)
        try connection.execute("BEGIN IMMEDIATE")
        try connection.checkFileIsInPlace()
        return connection
    }

    var takesNoLocks: Bool { unlockedView != nil }

    /// Whether the file begins as an unencrypted database does.
    var hasPlainHeader: Bool {
        var header = [UInt8](repeating: 0, count: 16)
        let status = file?.pointee.pMethods?.pointee.xRead(file, &header, Int32(header.count), 0)
        return status == SQLITE_OK && header.elementsEqual("SQLite format 3\0".utf8)
    }

    /// Whether the store has a write-ahead log. SQLite knows that only once it has read the file.
    func usesLog() throws -> Bool {
        try touch()
        return try values("PRAGMA journal_mode", as: [.text]) == [[.text("wal")]]
    }

    /// Waiting for a lock gives others the time to replace the file, so ask after that.
    func checkFileIsInPlace() throws {
        if hasMoved { throw StoreFiles.movedError(url) }
    }

    /// Moves what it can of the log into the store. If this fails, the log just keeps it a while longer.
    func checkpoint() {
        if !hasMoved { try? execute("PRAGMA wal_checkpoint(PASSIVE)") }
    }

    /// The same, and shrinks the log. It hardly waits, now or later, since a pinned reader may never let go.
    func truncateLog() {
        try? execute("PRAGMA busy_timeout = 200")
        if !hasMoved { try? execute("PRAGMA wal_checkpoint(TRUNCATE)") }
    }

    /// The last connection to a file empties and removes the log, and SQLite 3.15 does so even if the file has moved.
    /// Refusing it the lock keeps it from taking itself for the last.
    func closeHandle() {
        guard hasMoved, let file, var methods = file.pointee.pMethods?.pointee else {
            sqlite3_close_v2(handle)
            return
        }
        methods.xLock = { _, _ in SQLITE_BUSY }
        withUnsafePointer(to: methods) {
            file.pointee.pMethods = $0
            // This one never puts the closing off until the pointer is gone.
            let status = sqlite3_close(handle)
            precondition(status == SQLITE_OK, "A statement has outlived its connection.")
        }
    }

    private var hasMoved: Bool {
        var answer: Int32 = 0
        sqlite3_file_control(handle, "main", SQLITE_FCNTL_HAS_MOVED, &answer)
        return answer != 0
    }

    private var file: UnsafeMutablePointer<sqlite3_file>? {
        var file: UnsafeMutablePointer<sqlite3_file>?
        sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file)
        return file
    }
}
