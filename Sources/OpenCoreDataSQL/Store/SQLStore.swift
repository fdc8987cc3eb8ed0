import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The store for every SQL database. Each fetch is one statement, and each save one transaction.
package final class SQLStore: Store {
    package let layout: Layout
    package let nilRule: NilRule = .sql
    private let database: any SQLDatabase
    /// For each entity.
    private let plans: [RowPlan]
    private let derivations: DerivationGuard

    /// - Parameter triggers: The names of the database's triggers.
    package init(database: any SQLDatabase, layout: Layout, triggers: [String]) {
        self.database = database
        self.layout = layout
        plans = RowPlan.all(for: layout)
        derivations = DerivationGuard(schema: layout.schema, triggers: triggers)
    }

    package var schema: Schema { layout.schema }

    package var identifier: String { database.identifier }

    package func metadata() throws -> StoreMetadata { try database.read { try $0.metadata() } }

    package func rows(matching query: Query) throws -> [Row] { try read { try $0.rows(matching: query) } }

    package func keys(matching query: Query) throws -> [ObjectKey] { try read { try $0.keys(matching: query) } }

    package func count(matching query: Query) throws -> Int { try read { try $0.count(matching: query) } }

    package func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try read { try $0.values(matching: query, projection: projection) }
    }

    package func rows(for keys: [ObjectKey]) throws -> [Row] { try read { try $0.rows(for: keys) } }

    package func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        try read { try $0.members(of: relationship, owners: owners) }
    }

    package func externalData(named name: String) throws -> Data { try database.externalData(named: name) }

    package func storedForm(of value: Value) -> Value { database.dialect.storedForm(of: value) }

    package func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64> {
        try database.write { try writer(on: $0).reserveKeys(count: count, for: entity) }
    }

    package func save(_ changes: ChangeSet) throws -> KeyAssignment {
        try database.write { connection in
            try derivations.check(changes)
            if let metadata = changes.metadata { try connection.setMetadata(metadata) }
            return try writer(on: connection).write(changes)
        }
    }

    package func execute(_ batch: Batch) throws -> [ObjectKey] {
        try database.write {
            try BatchWriter(reader: reader(on: $0), writer: writer(on: $0), derivations: derivations).write(batch)
        }
    }

    package func close() { database.close() }

    private func writer(on connection: any SQLConnection) -> ChangeWriter {
        ChangeWriter(layout: layout, dialect: database.dialect, connection: connection)
    }

    private func reader(on connection: any SQLConnection) -> SQLReader {
        SQLReader(layout: layout, plans: plans, dialect: database.dialect, connection: connection)
    }

    private func read<Result>(_ body: (SQLReader) throws -> Result) throws -> Result {
        try database.read { try body(reader(on: $0)) }
    }
}
