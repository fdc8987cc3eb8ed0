import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The store for every SQL database. Each fetch is one statement, and each save one transaction.
package final class SQLStore: Store, ForwardingReader {
    package let nilRule: NilRule = .sql
    let database: any SQLDatabase
    /// As of when the store was opened.
    private let opened: StoreMapping
    private let gate: WriteGate = WriteGate()
    private let snapshots: SnapshotList = SnapshotList()

    package init(database: any SQLDatabase, mapping: StoreMapping) { (self.database, opened) = (database, mapping) }

    package var schema: Schema { opened.layout.schema }

    package var identifier: String { database.identifier }

    package func metadata() throws -> StoreMetadata { try database.read { try $0.metadata() } }

    package func withReader<Result>(_ body: (any StoreReader) throws -> Result) throws -> Result {
        try database.read { try body(reader(on: $0)) }
    }

    package func snapshot() throws -> StoreSnapshot {
        let lease = try database.holdRead()
        return try snapshots.add(reader(on: lease.connection), lease: lease)
    }

    package func changeStamp() throws -> ChangeStamp? { try database.changeStamp() }

    package func externalData(named name: String) throws -> Data { try database.externalData(named: name) }

    package func storedForm(of value: Value) -> Value {
        if case .real(let real) = value, real.isNaN { .null } else { value }
    }

    package func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64> {
        try write(as: Author(), isExclusive: false) { try $0.reserveKeys(count: count, for: entity) }.result
    }

    package func save(_ changes: ChangeSet, beforeCommit: BeforeCommit?) throws -> KeyAssignment {
        // Metadata is written from what was read. All else is guarded by locks and the rows' versions.
        var (keys, number) = try write(
            as: changes.author, isExclusive: changes.metadata != nil, beforeCommit: beforeCommit
        ) {
            try $0.apply(changes)
        }
        keys.transactionNumber = number
        return keys
    }

    package func execute(_ batch: Batch, author: Author, beforeCommit: BeforeCommit?) throws -> BatchOutcome {
        try write(as: author, isExclusive: true, beforeCommit: beforeCommit) { try $0.execute(batch) }.result
    }

    package func retire(during body: () throws -> Void) throws {
        try gate.close { try database.excludingWriters(body) }
    }

    package func requireEveryRow() throws { try database.requireEveryRow(of: opened.layout.storedTableNames) }

    package func close() {
        snapshots.close()
        database.close()
    }

    func write<Result>(isExclusive: Bool, beforeCommit: BeforeCommit?, _ body: (any SQLConnection) throws -> Result)
        throws -> Result
    {
        try gate.pass { try database.write(isExclusive: isExclusive, beforeCommit: beforeCommit, body) }
    }

    /// Runs `body` in a transaction, and adds its changes to the history.
    func write<Result>(
        as author: Author, isExclusive: Bool, beforeCommit: BeforeCommit? = nil,
        _ body: (any SQLTransaction) throws -> Result
    ) throws -> (result: Result, transactionNumber: Int64?) {
        try write(isExclusive: isExclusive, beforeCommit: beforeCommit) { connection in
            let (own, stored) = (mapping(of: connection), storedReader(on: connection))
            let rows = ChangeWriter(layout: stored.layout, dialect: database.dialect, connection: connection)
            let transaction = OpenTransaction(
                writer: DerivingWriter(reader: stored, rows: rows, derivations: own.stored.derivations),
                history: try HistoryRecorder(reader: stored, database: database), isExclusive: isExclusive)
            do {
                let result = try body(
                    own.later.map {
                        TranslatingTransaction(version: $0, reader: reader(on: connection), host: transaction)
                    } ?? transaction)
                try transaction.history.finish(as: author)
                return (result, transaction.history.transactionNumber)
            } catch let violation as UniquenessViolation {
                // An index that was added by hand can refuse any statement.
                throw own.layout.conflict(for: violation)
            }
        }
    }

    func mapping(of connection: any SQLConnection) -> StoreMapping { connection.mapping ?? opened }

    func reader(on connection: any SQLConnection) -> SQLReader { reader(of: mapping(of: connection), on: connection) }

    /// In the terms of the version that the tables are of.
    func storedReader(on connection: any SQLConnection) -> SQLReader {
        reader(of: mapping(of: connection).stored, on: connection)
    }

    private func reader(of mapping: StoreMapping, on connection: any SQLConnection) -> SQLReader {
        SQLReader(layout: mapping.layout, plans: mapping.plans, dialect: database.dialect, connection: connection)
    }
}
