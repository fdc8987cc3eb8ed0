import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL

/// Tells when a store has a new commit, from this process or another.
///
/// A file event only triggers a poll on a connection, so nothing is reported before it can be read. A commit
/// becomes visible after its last write to the log, so each writer touches the log once more (`announceCommit`); one
/// that dies first closes the log, which is an event too.
final class CommitWatcher: Sendable {
    private struct State {
        /// Nil where the store's own writer is the only one.
        let pool: ReaderPool?
        var events: FolderEvents?
        /// SQLite's count of others' commits, which means something on one connection only.
        var dataVersion: Int64?
        weak var connection: SQLiteConnection?
        var lastTransaction: Int64?
    }

    /// How long one poll waits for a lock before it is retried. It is short because `close()` waits for a poll in
    /// progress.
    private static let busyTimeout: TimeInterval = 0.25

    private let queue: DispatchQueue = DispatchQueue(label: "CommitWatcher")
    private let handler: @Sendable (Int64?) -> Void
    /// Nil once closed.
    private let state: Lock<State?>

    /// For a database that only its own writer can change.
    init(lastTransaction: Int64?, handler: @escaping @Sendable (Int64?) -> Void) {
        self.handler = handler
        state = Lock(State(pool: nil, lastTransaction: lastTransaction))
    }

    init(
        _ files: StoreFiles, options: SQLiteOptions, pragmas: Pragmas, handler: @escaping @Sendable (Int64?) -> Void
    ) throws {
        var pollOptions = options
        pollOptions.timeout = Self.busyTimeout
        self.handler = handler
        state = Lock(State(pool: ReaderPool(files, options: pollOptions, pragmas: pragmas)))
        let file = URL(fileURLWithPath: files.path)
        try state.withLock { state in
            state?.events = try FolderEvents(
                folder: file.deletingLastPathComponent().path,
                names: [file.lastPathComponent, file.lastPathComponent + "-wal"], queue: queue
            ) { [weak self] in self?.check() }
            // If the store is locked, a commit is under way. Poll again to report it.
            if (try? Self.poll(&state)) == nil { queue.async { [weak self] in self?.check() } }
        }
    }

    /// Wakes the watchers of all processes.
    static func announceCommit(to files: StoreFiles) { utimensat(AT_FDCWD, files.path + "-wal", nil, 0) }

    /// Reports a commit of the only writer.
    func report(lastTransaction: Int64?) {
        queue.async { [self] in
            let hasNewCommit = state.withLock { state in
                defer { state?.lastTransaction = lastTransaction }
                return state != nil && (lastTransaction == nil || lastTransaction != state?.lastTransaction)
            }
            if hasNewCommit { handler(lastTransaction) }
        }
    }

    /// The connection is closed when this returns. A handler may call it.
    func close() { state.withLock { $0.take()?.pool?.close() } }

    private func check() {
        do {
            let (hasNewCommit, last) = try state.withLock { (try Self.poll(&$0), $0?.lastTransaction) }
            if hasNewCommit { handler(last) }
        } catch {
            // Retry only if the store was busy. After any other error it is unreadable, and fetches and saves will
            // report that.
            guard SQLiteFailure.error(error, isAnyOf: SQLITE_BUSY) else { return }
            queue.asyncAfter(deadline: .now() + Self.busyTimeout) { [weak self] in self?.check() }
        }
    }

    /// Reads the store, and returns whether it has a new commit. In a store with history, only a new transaction
    /// counts.
    private static func poll(_ state: inout State?) throws -> Bool {
        guard let before = state, let pool = before.pool else { return false }
        try pool.checkFileIsInPlace()
        return try pool.read { connection in
            let version = try connection.dataVersion()
            guard version != before.dataVersion || connection !== before.connection else { return false }
            let last = try connection.lastTransactionNumber()
            state?.dataVersion = version
            state?.connection = connection
            state?.lastTransaction = last
            return last == nil || last != before.lastTransaction
        }
    }
}
