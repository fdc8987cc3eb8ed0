import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The store for every SQL database. Each fetch is one statement, and each save one transaction.
package final class SQLStore: Store, ForwardingReader {
    package let layout: Layout
    package let nilRule: NilRule = .sql
    let database: any SQLDatabase
    /// For each entity.
    private let plans: [RowPlan]
    private let derivations: Derivations
    private let gate: WriteGate = WriteGate()
    private let snapshots: SnapshotList = SnapshotList()

    package init(database: any SQLDatabase, layout: Layout, derivations: Derivations) {
        self.database = database
        self.layout = layout
        plans = RowPlan.all(for: layout, in: database.dialect)
        self.derivations = derivations
    }

    package var schema: Schema { layout.schema }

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
        try write(isExclusive: false, beforeCommit: nil) {
            try writer(on: $0).rows.reserveKeys(count: count, for: entity)
        }
    }

    package func save(_ changes: ChangeSet, beforeCommit: BeforeCommit?) throws -> KeyAssignment {
        // Derived values and metadata are written from what was read. All else is guarded by the rows' versions.
        let isExclusive = !derivations.all.isEmpty || changes.metadata != nil
        var (keys, history) = try write(as: changes.author, isExclusive: isExclusive, beforeCommit: beforeCommit) {
            connection, history in
            if let metadata = changes.metadata { try connection.setMetadata(metadata) }
            return (try history.recording(changes) { try writer(on: connection).apply(changes) }, history)
        }
        keys.transactionNumber = history.transactionNumber
        return keys
    }

    package func execute(_ batch: Batch, author: Author, beforeCommit: BeforeCommit?) throws -> BatchOutcome {
        try write(as: author, isExclusive: true, beforeCommit: beforeCommit) {
            try BatchWriter(writer: writer(on: $0), history: $1).write(batch)
        }
    }

    package func retire(during body: () throws -> Void) throws {
        try gate.close { try database.excludingWriters(body) }
    }

    package func requireEveryRow() throws { try database.requireEveryRow(of: layout.storedTableNames) }

    package func close() {
        snapshots.close()
        database.close()
    }

    func write<Result>(isExclusive: Bool, beforeCommit: BeforeCommit?, _ body: (any SQLConnection) throws -> Result)
        throws -> Result
    {
        try gate.pass { try database.write(isExclusive: isExclusive, beforeCommit: beforeCommit, body) }
    }

    func writer(on connection: any SQLConnection) -> DerivingWriter {
        let rows = ChangeWriter(layout: layout, dialect: database.dialect, connection: connection)
        return DerivingWriter(reader: reader(on: connection), rows: rows, derivations: derivations)
    }

    func reader(on connection: any SQLConnection) -> SQLReader {
        SQLReader(layout: layout, plans: plans, dialect: database.dialect, connection: connection)
    }
}
