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
    var hasPlainHeader: Bool { header.starts(with: "SQLite format 3\0".utf8) }

    /// What the file is, if it begins as one of Apple's other types of store does.
    var otherKindOfStore: String? {
        let text = String(decoding: header, as: UTF8.self)
        if text.hasPrefix("CoreData") { return "a binary store" }
        return text.contains("<?xml") && text.contains(/<(!DOCTYPE )?database\b/) ? "an XML store" : nil
    }

    /// SQLite fills what lies beyond the end of a short file with zeros.
    private var header: [UInt8] {
        var bytes = [UInt8](repeating: 0, count: 256)
        _ = file?.pointee.pMethods?.pointee.xRead(file, &bytes, Int32(bytes.count), 0)
        return bytes
    }

    /// Whether the store has a write-ahead log. SQLite knows that only once it has read the file.
    func usesLog() throws -> Bool {
        try touch()
        return try values("PRAGMA journal_mode", as: [.text]) == [[.text("wal")]]
    }

    /// Throws if the file was replaced or deleted. Call it after taking a lock, since another process can replace the
    /// file while this one waits.
    func checkFileIsInPlace() throws {
        if hasMoved { throw StoreFiles.movedError(url) }
    }

    /// Moves what it can of the log into the store. If this fails, the log just keeps it a while longer.
    func checkpoint() {
        if !hasMoved { try? execute("PRAGMA wal_checkpoint(PASSIVE)") }
    }

    /// Checkpoints and truncates the log. It leaves the connection with a short busy timeout, because a reader with a
    /// pinned query generation may block the checkpoint indefinitely.
    func truncateLog() {
        try? execute("PRAGMA busy_timeout = 200")
        if !hasMoved { try? execute("PRAGMA wal_checkpoint(TRUNCATE)") }
    }

    /// Closes the connection. SQLite's last connection to a file checkpoints and deletes the log, and SQLite 3.15 does
    /// so even if the log now belongs to another file at that path. So if the file has moved, every lock request is
    /// made to fail, and SQLite assumes that other connections remain.
    func closeHandle() {
        guard hasMoved, let file, var methods = file.pointee.pMethods?.pointee else {
            sqlite3_close_v2(handle)
            return
        }
        methods.xLock = { _, _ in SQLITE_BUSY }
        withUnsafePointer(to: methods) {
            file.pointee.pMethods = $0
            // Not sqlite3_close_v2, which may defer the close until after `methods` is gone.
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
