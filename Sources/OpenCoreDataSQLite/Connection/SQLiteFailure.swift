import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation

/// Turns SQLite's result codes into Apple's errors, and back.
enum SQLiteFailure {
    /// The `userInfo` key of the extended result code.
    static let codeKey: String = "NSSQLiteErrorDomain"

    /// Extended result codes, which are macros that Swift does not import.
    static let brokenUniqueIndex: Int32 = SQLITE_CONSTRAINT | 8 << 8
    static let unrecoveredJournal: Int32 = SQLITE_READONLY | 3 << 8
    static let staleSnapshot: Int32 = SQLITE_BUSY | 2 << 8
    /// Flushing a file or its folder, and growing or mapping the log's index.
    private static let failuresAfterLastWrite: [Int32] = [4, 5, 19, 21].map { SQLITE_IOERR | $0 << 8 }

    static func error(_ status: Int32, message: String, systemError: Int32 = 0, file: URL) -> NSError {
        let outOfSpace = (
            ErrorCode.fileWriteOutOfSpace, "There is no room for the store to grow. Free some, then retry"
        )
        let (code, cause): (ErrorCode, String) =
            switch status & 0xFF {
            case SQLITE_FULL: outOfSpace
            case SQLITE_IOERR where systemError == ENOSPC || systemError == EDQUOT: outOfSpace
            case SQLITE_BUSY, SQLITE_LOCKED: (.timeout, "Another connection held the store for longer than the timeout")
            case SQLITE_NOTADB:
                (.fileReadCorrupt, "The file is not a SQLite database, or it is encrypted and needs its key")
            case SQLITE_CORRUPT: (.fileReadCorrupt, "The store is damaged")
            case SQLITE_READONLY where status == unrecoveredJournal:
                (.fileWriteNoPermission, "A save was interrupted, and only an open for writing can roll it back")
            case SQLITE_READONLY, SQLITE_PERM: (.fileWriteNoPermission, "The store or its folder cannot be written")
            case SQLITE_CANTOPEN where systemError == EACCES:
                (.fileReadNoPermission, "There is no permission to open the store")
            case SQLITE_CANTOPEN: (.fileReadUnknown, "The store or its log cannot be opened")
            default: (.sqlite, "The database reported an error")
            }
        return code.error(file: file, "\(cause) (SQLite: \(message)).", userInfo: [codeKey: Int(status)])
    }

    /// The extended result code behind an error, if SQLite caused it.
    static func status(of error: any Error) -> Int32? { ((error as NSError).userInfo[codeKey] as? Int).map(Int32.init) }

    /// Whether a statement was too deep or too large to prepare. Only the message tells these from other errors.
    static func exceedsLimit(_ error: any Error) -> Bool {
        let limits = [
            "parser stack overflow", "Recursion limit", "Expression tree is too large", "too many SQL variables",
            "at most 64 tables in a join",
        ]
        return status(of: error) == SQLITE_ERROR && limits.contains { error.localizedDescription.contains($0) }
    }

    /// Whether a commit that failed with this error may still be complete on disk, so that crash recovery would apply
    /// it.
    static func mayHaveCommitted(_ error: any Error) -> Bool {
        status(of: error).map { failuresAfterLastWrite.contains($0) } ?? false
    }

    static func namesMissingTableOrColumn(_ error: any Error) -> Bool {
        let causes = ["no such table", "no such column", "has no column"]
        return status(of: error) == SQLITE_ERROR && causes.contains { error.localizedDescription.contains($0) }
    }

    static func error(_ error: any Error, isAnyOf codes: Int32...) -> Bool {
        status(of: error).map { codes.contains($0) || codes.contains($0 & 0xFF) } ?? false
    }
}
