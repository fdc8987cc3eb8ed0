import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage
import Synchronization

/// An open store: one connection that writes, and a pool that reads without waiting for it.
final class SQLiteDatabase: SQLDatabase {
    private struct Writer {
        let connection: SQLiteConnection
        /// SQLite's count of changes to tables and indexes, as last checked.
        var schemaVersion: Int64
        var writeCount: Int64 = 0
    }

    let dialect: any SQLDialect = SQLiteDialect()
    let identifier: String
    private let files: StoreFiles
    /// Nil for a database in memory.
    private let external: ExternalFolder?
    private let model: OpenedModel
    private let replacement: String?
    private let options: SQLiteOptions
    private let pragmas: Pragmas
    private let usesLog: Bool
    /// Nil for a database in memory.
    private let pool: ReaderPool?
    private let shared: SharedMemory?
    private let readsThroughWriter: Bool
    private let writer: Lock<Writer?>
    private let isOpen: Atomic<Bool> = Atomic(true)
    private let heldReads: HeldReads = HeldReads()
    private let watchers: Lock<[CommitWatcher]> = Lock([])

    init(
        _ files: StoreFiles, contents: StoreContents, writer: SQLiteConnection?, pool: ReaderPool?, pragmas: Pragmas,
        options: SQLiteOptions
    ) {
        self.files = files
        external = pool == nil ? nil : files.external
        self.pool = pool
        self.options = options
        self.pragmas = pragmas
        self.writer = Lock(writer.map { Writer(connection: $0, schemaVersion: contents.schemaVersion) })
        (identifier, replacement) = (contents.metadata.identifier, contents.metadata.replacement)
        model = OpenedModel(
            url: files.url, hashes: contents.metadata.entityHashes, layoutRevision: contents.metadata.layoutRevision,
            schemaVersion: contents.schemaVersion)
        usesLog = pragmas.usesLog && !options.isReadOnly
        readsThroughWriter = pragmas.isExclusive && writer != nil
        shared = SharedMemory.of(files)
        shared?.add(self)
    }

    deinit { close() }

    func read<Result>(_ body: (any SQLConnection) throws -> Result) throws -> Result {
        guard let pool, !readsThroughWriter else { return try withWriter { try body($0.connection) } }
        // Without a log of its own, a connection would pick up that of a new store at the same path.
        if !usesLog, isOpen.load(ordering: .relaxed) { try pool.checkFileIsInPlace() }
        return try pool.read { connection in
            try connection.guardingAgainstMigration(from: model) { try body(connection) }
        }
    }

    func write<Result>(isExclusive: Bool, beforeCommit: BeforeCommit?, _ body: (any SQLConnection) throws -> Result)
        throws -> Result
    {
        guard !options.isReadOnly else {
            throw ErrorCode.fileWriteNoPermission.error(file: files.url, "The store was opened read-only.")
        }
        return try withWriter { writer in
            let connection = writer.connection
            writer.writeCount += 1
            if !usesLog { try pool?.checkFileIsInPlace() }
            connection.externalWrites = ExternalWrites(
                folder: external, identifier: identifier, addsFiles: options.key == nil)
            // This unlocks any remaining `PendingFiles` journal, so that the next open can clean up after it.
            defer { connection.externalWrites = ExternalWrites(folder: nil) }
            do {
                let result = try connection.transaction(forWriting: true) {
                    try checkStoreIsUnchanged(&writer)
                    let result = try body(connection)
                    try connection.externalWrites.willCommit()
                    if let beforeCommit {
                        try connection.flush()
                        try beforeCommit()
                    }
                    return result
                }
                didCommit(on: connection)
                return result
            } catch {
                if !SQLiteFailure.mayHaveCommitted(error) { connection.externalWrites.didRollBack() }
                throw error
            }
        }
    }

    func excludingWriters(_ body: () throws -> Void) throws {
        let locker = options.isReadOnly || hasOnlyWriter ? nil : try SQLiteConnection.locking(files, options: options)
        try withExtendedLifetime(locker, body)
    }

    /// Whoever can read the file sees all of it.
    func requireEveryRow(of tables: [String]) {}

    func externalData(named name: String) throws -> Data {
        guard isOpen.load(ordering: .relaxed) else { throw ReaderPool.closedError(files.url) }
        do {
            return try ExternalWrites(folder: external).read(name)
        } catch {
            guard let kept = heldReads.keptName(of: name) else { throw error }
            return try files.external.read(kept)
        }
    }

    func holdRead() throws -> any SQLLease {
        guard let pool else { return try withWriter { try HeldRead(copying: $0.connection, options: options) } }
        guard !readsThroughWriter else { throw HeldRead.unsupportedError(files.url) }
        if !usesLog { try pool.checkFileIsInPlace() }
        return try heldReads.add {
            let read = try HeldRead(from: pool)
            guard try model.isStill(in: read.connection.metadata()) else { throw model.error }
            return read
        }
    }

    func changeStamp() throws -> ChangeStamp? {
        guard let pool, !readsThroughWriter else {
            return try withWriter {
                ChangeStamp(ownWrites: $0.writeCount, dataVersion: try $0.connection.dataVersion())
            }
        }
        return try pool.dataVersion().map { ChangeStamp(dataVersion: $0) }
    }

    func watch(_ handler: @escaping @Sendable (Int64?) -> Void) throws {
        let watcher =
            hasOnlyWriter
            ? CommitWatcher(lastTransaction: try read { try $0.lastTransactionNumber() }, handler: handler)
            : try CommitWatcher(files, options: options, pragmas: pragmas, handler: handler)
        try watchers.withLock { watchers in
            guard isOpen.load(ordering: .relaxed) else { throw ReaderPool.closedError(files.url) }
            watchers.append(watcher)
        }
    }

    /// The writer goes last, so that it can move the log into the store and remove it.
    func close() {
        isOpen.store(false, ordering: .relaxed)
        for watcher in watchers.withLock({ exchange(&$0, with: []) }) { watcher.close() }
        pool?.close()
        writer.withLock { $0 = nil }
    }

    /// Whether no other process, and no reader of this store's, can reach the database.
    private var hasOnlyWriter: Bool { pool == nil || readsThroughWriter }

    private func didCommit(on connection: SQLiteConnection) {
        connection.externalWrites.didCommit(sparing: heldReads)
        guard hasOnlyWriter else { return CommitWatcher.announceCommit(to: files) }
        for watcher in (shared?.users ?? [self]).flatMap({ $0.watchers.withLock { $0 } }) {
            watcher.report(lastTransaction: try? connection.lastTransactionNumber())
        }
    }

    private func withWriter<Result>(_ body: (inout Writer) throws -> Result) throws -> Result {
        var result: Result?
        try writer.withLock { stored in
            guard var writer = stored else { return }
            defer { stored = writer }
            result = try shared.takingTurn { try body(&writer) }
        }
        guard let result else { throw ReaderPool.closedError(files.url) }
        return result
    }

    /// Another connection may have migrated the store, or put another in its place.
    private func checkStoreIsUnchanged(_ writer: inout Writer) throws {
        let version = try writer.connection.schemaVersion()
        guard version != writer.schemaVersion else { return }
        let metadata = try writer.connection.metadata()
        guard metadata.identifier == identifier, metadata.replacement == replacement, model.isStill(in: metadata) else {
            throw model.error
        }
        writer.schemaVersion = version
    }
}
