import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL

/// A connection whose view of the store stays as it is until this is released.
final class HeldRead: SQLLease, Sendable {
    private let held: SQLiteConnection
    private let giveBack: @Sendable () -> Void
    /// Files that newer saves have given up, and that rows of this view still name.
    private let files: Lock<[ReleasedFiles]> = Lock([])

    var connection: any SQLConnection { held }

    /// Holds a read transaction, which keeps no writer waiting only with a write-ahead log or without locks.
    init(from pool: ReaderPool) throws {
        let reader = try pool.borrow()
        held = reader
        giveBack = {
            if (try? reader.execute("ROLLBACK")) != nil { pool.giveBack(reader) }
        }
        try held.execute("BEGIN")
        // usesLog() reads the file, which starts the read transaction's snapshot.
        guard try held.usesLog() || held.takesNoLocks else { throw Self.unsupportedError(held.url) }
    }

    /// Copies a database in memory, which no second connection can reach.
    init(copying source: SQLiteConnection, options: SQLiteOptions) throws {
        held = try SQLiteConnection(
            URL(fileURLWithPath: "/dev/null"), reportingAs: source.url, access: .memory, options: options)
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

    fileprivate func keep(_ released: ReleasedFiles) { files.withLock { $0.append(released) } }

    fileprivate func keptName(of name: String) -> String? { files.withLock { $0.compactMap { $0.names[name] }.first } }
}

/// External files that no current row names, set aside until this is released.
///
/// They wait under other names, so that removing them cannot harm a store that was restored from a backup meanwhile.
private final class ReleasedFiles: Sendable {
    /// The present name of each file, by its former one.
    let names: [String: String]
    private let folder: ExternalFolder
    /// It lists the new names too, so that the next open removes them after a kill.
    private let note: PendingFiles?

    init(_ released: Set<String>, in folder: ExternalFolder, note: PendingFiles?) {
        (self.folder, self.note) = (folder, note)
        let planned = Dictionary(uniqueKeysWithValues: released.map { ($0, UUID().uuidString) })
        try? note?.append(planned.values)
        names = planned.filter { (try? folder.move($0, from: folder, as: $1)) != nil }
    }

    deinit {
        folder.remove(names.values)
        note?.discard()
    }
}

/// The reads that one open store holds.
final class HeldReads: Sendable {
    private struct Entry {
        weak var read: HeldRead?
    }

    private let entries: Lock<[Entry]> = Lock([])

    /// The lock covers the start of the read, so that no save can remove a file between that and its listing.
    func add(_ start: () throws -> HeldRead) rethrows -> HeldRead {
        try entries.withLock { entries in
            let read = try start()
            entries = entries.filter { $0.read != nil } + [Entry(read: read)]
            return read
        }
    }

    /// Removes files that a save gave up, but keeps their content for as long as any of the present reads lasts.
    /// The save's note goes with them.
    func remove(_ names: Set<String>, from folder: ExternalFolder, note: PendingFiles?) {
        entries.withLock { entries in
            let reads = entries.compactMap(\.read)
            guard !reads.isEmpty else {
                folder.remove(names)
                note?.discard()
                return
            }
            let released = ReleasedFiles(names, in: folder, note: note)
            for read in reads { read.keep(released) }
        }
    }

    /// The name under which a removed file is kept, if it is.
    func keptName(of name: String) -> String? {
        entries.withLock { $0.compactMap { $0.read?.keptName(of: name) }.first }
    }
}
