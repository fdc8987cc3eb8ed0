import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What a connection knows about its store.
struct StoreSession {
    /// The name of the schema that holds the store.
    var schema: String = ""
    /// The schema's object identifier, which tells this store's locks and notifications from those of others.
    var namespace: Int64 = 0
    /// What its statements are made for. Nil for a connection that does not check that.
    var version: OpenedVersion?
    /// The same for a connection whose own transaction keeps the store from changing.
    var lockedVersion: OpenedVersion?
    /// Whether its writes are left out of the history.
    var skipsHistory: Bool = false
    /// `z_revision` as the last check found it, and the history that was there at some revision.
    var revision: Int64 = 0
    var history: (revision: Int64, tables: HistoryTables?)?
    var commitMarker: CommitMarker = CommitMarker()
    /// Whether its transaction is a pinned view, which has to outlast a statement that fails.
    var isHeld: Bool = false

    var channel: String { "coredata_\(namespace)" }
}

/// The advisory locks of a store. The raw values are the first of their two keys.
enum StoreLock: Int64 {
    /// Shared by ordinary saves. Whoever must be alone with the store takes it exclusively.
    case writing = 0x4344_0001
    case history, keys
}

extension PostgresConnection {
    private static let modelCheck: SQL = "SELECT z_model, z_revision FROM z_metadata"

    /// Takes a lock until the transaction ends.
    func locking(_ lock: StoreLock, isExclusive: Bool = true) -> SQL {
        let keys: SQL = "\(literal: lock.rawValue), \(literal: Int32(truncatingIfNeeded: session.namespace))"
        return isExclusive ? "SELECT pg_advisory_xact_lock(\(keys))" : "SELECT pg_advisory_xact_lock_shared(\(keys))"
    }

    /// Outside a transaction, the model is checked in the same round trip. The check's lock on its table keeps a
    /// migration from coming in between.
    func result(of sql: SQL) throws -> PostgresResult {
        guard session.version != nil, !isInTransaction else {
            return try keepingHold { try run([sql])[0] }
        }
        let results = try explainingFailure { try run([Self.modelCheck, sql]) }
        try checkModel(results[0])
        return results[1]
    }

    /// A pinned view has to outlast a statement that fails.
    func keepingHold<Result>(_ body: () throws -> Result) throws -> Result {
        do {
            return try body()
        } catch  where session.isHeld && !isLost {
            try exchange { try send("ROLLBACK TO held") }
            throw error
        }
    }

    func withoutModelCheck<Result>(_ body: () throws -> Result) rethrows -> Result {
        let version = session.version.take()
        defer { session.version = version }
        return try body()
    }

    /// Starts a transaction with these statements, and checks the model after them.
    func begin(_ statements: [SQL]) throws {
        guard session.version != nil else {
            try run(statements, beginsTransaction: true)
            return
        }
        try checkModel(
            explainingFailure { try run(statements + [Self.modelCheck], beginsTransaction: true) }[statements.count])
    }

    /// Starts a transaction whose view stays as it is now. `LOCK` comes before the view is fixed, since a view from
    /// before a migration would find the new tables empty.
    func beginReading() throws {
        try begin(["BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "LOCK z_metadata IN ACCESS SHARE MODE"])
    }

    /// Starts a reading transaction that goes on after errors, until `session.isHeld` is cleared.
    func beginHolding() throws {
        try beginReading()
        try exchange { try send("SAVEPOINT held") }
        session.isHeld = true
    }

    func transaction<Result>(forWriting: Bool, _ body: () throws -> Result) throws -> Result {
        do {
            try forWriting ? begin([Self.beginWriting, locking(.writing)]) : beginReading()
            let result = try body()
            try commit()
            return result
        } catch {
            _ = tidy()
            throw error
        }
    }

    /// A transaction in which a statement has failed would be rolled back without an error, were `COMMIT` sent alone.
    func commit(after statement: SQL = "SELECT 1") throws { try run([statement, "COMMIT"]) }

    func historyTables() throws -> HistoryTables? {
        guard !session.skipsHistory else { return nil }
        let isChecked = session.version != nil
        if isChecked, !isInTransaction { try execute("SELECT 1") }
        if isChecked, let known = session.history, known.revision == session.revision { return known.tables }
        let revision = session.revision
        let columns = try storedColumns(of: HistoryTables.names).map { ($0.uppercased(), $1.map { $0.uppercased() }) }
        let tables = HistoryTables(columns: Dictionary(uniqueKeysWithValues: columns))
        session.history = (revision, tables)
        return tables
    }

    var mapping: StoreMapping? { session.version?.mapping }

    /// These locks have one key, and so never meet a `StoreLock`.
    func lock(exclusively: Set<String>, sharing: Set<String>) throws {
        let keys = exclusively.union(sharing).map { name in
            (
                key: Int64(truncatingIfNeeded: Identifier.hash("\(session.namespace) \(name)".utf8)),
                isShared: sharing.contains(name)
            )
        }
        guard !keys.isEmpty else { return }
        try run(
            keys.sorted { $0.key < $1.key }.map { key, isShared in
                "SELECT pg_advisory_xact_lock\(isShared ? "_shared" : "" as SQL)(\(bind: .integer(key)))"
            })
    }

    func lockHistory() throws { try execute(locking(.history)) }

    private func checkModel(_ result: PostgresResult) throws {
        guard result.rowCount == 1, try result.value(0, 0, as: .text) == session.version.map({ .text($0.model) }) else {
            throw replacementError
        }
        session.revision = try result.integer(0, 1)
    }

    /// A statement for tables that have since changed fails before the check's answer is read.
    private func explainingFailure<Result>(_ body: () throws -> Result) throws -> Result {
        do {
            return try body()
        } catch  where ["42P01", "42703", "0A000"].contains(PostgresFailure.state(of: error)) {
            guard tidy() else { throw error }
            guard let check = try? run([Self.modelCheck]) else { throw replacementError }
            try checkModel(check[0])
            throw error
        }
    }

    private var replacementError: NSError {
        address.error(
            .incompatibleVersionHash, "The store was migrated, destroyed or replaced while it was open. Open it again.")
    }
}
