import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import Synchronization

/// A connection whose view of the store stays as it is until this is released.
final class HeldRead: SQLLease, Sendable {
    private let held: SQLiteConnection
    private let giveBack: @Sendable () -> Void
    /// Files that newer saves have given up, and that rows of this view still name.
    private let files: Mutex<[ReleasedFiles]> = Mutex([])

    var connection: any SQLConnection { held }

    /// Holds a read transaction, which keeps no writer waiting only if the store has a write-ahead log.
    init(from pool: ReaderPool) throws {
        let reader = try pool.borrow()
        held = reader.connection
        giveBack = {
            if (try? reader.connection.execute("ROLLBACK")) != nil { pool.giveBack(reader) }
        }
        try held.execute("BEGIN")
        try held.touch()
        guard try held.values("PRAGMA journal_mode", as: [.text]) == [[.text("wal")]] else {
            throw Self.unsupportedError(held.url)
        }
    }

    /// Copies a database in memory, which no second connection can reach.
    init(copying source: SQLiteConnection, options: SQLiteOptions) throws {
        held = try SQLiteConnection(source.url, access: .memory, options: options)
        giveBack = {}
        // A copy in memory must have the original's page size from the start.
        for size in try source.integers("PRAGMA page_size") { try held.execute("PRAGMA page_size = \(literal: size)") }
        try held.load(from: source)
    }

    deinit { giveBack() }

    static func unsupportedError(_ url: URL) -> NSError {
        ErrorCode.featureUnsupported.error(
            file: url,
            "Query generations need the journal mode WAL and normal locking. In other modes they would block saves.")
    }

    func keep(_ released: ReleasedFiles) { files.withLock { $0.append(released) } }
}

/// External files that no current row names. They are removed when this is released.
final class ReleasedFiles: Sendable {
    private let names: Set<String>
    private let folder: ExternalFolder

    init(_ names: Set<String>, in folder: ExternalFolder) {
        self.names = names
        self.folder = folder
    }

    deinit {
        if !folder.isShared { folder.remove(names) }
    }
}

/// The reads that one open store holds.
final class HeldReads: Sendable {
    private struct Entry {
        weak var read: HeldRead?
    }

    private let entries: Mutex<[Entry]> = Mutex([])

    /// The lock covers the start of the read, so that no save can remove a file between that and its listing.
    func add(_ start: () throws -> HeldRead) rethrows -> HeldRead {
        try entries.withLock { entries in
            let read = try start()
            entries = entries.filter { $0.read != nil } + [Entry(read: read)]
            return read
        }
    }

    /// Keeps the files for as long as any of the present reads lasts.
    func keep(_ released: ReleasedFiles) {
        for entry in entries.withLock({ $0 }) { entry.read?.keep(released) }
    }
}
