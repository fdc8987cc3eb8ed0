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

    package func rows(matching query: Query) throws -> [Row] {
        let plan = plans[query.entity.index]
        let sql = try compile(for: query.entity) { try $0.select(plan.selection, query) }
        return try database.read { try $0.rows(sql, plan: plan).rows }
    }

    package func keys(matching query: Query) throws -> [ObjectKey] {
        let sql = try compile(for: query.entity) { try $0.keys(query) }
        return try database.read { try $0.keys(sql, decoder: plans[query.entity.index].keys) }
    }

    package func count(matching query: Query) throws -> Int {
        let sql = try compile(for: query.entity) { try $0.count(query) }
        return try database.read { Int(try $0.integers(sql).first ?? 0) }
    }

    package func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        let (sql, kinds) = try compile(for: query.entity) { try $0.values(query, projection) }
        return try database.read { try $0.values(sql, as: kinds) }
    }

    package func rows(for keys: [ObjectKey]) throws -> [Row] {
        guard let first = keys.first else { return try database.read { _ in [] } }
        let root = schema.root(of: schema.entities[first.entity])
        let plan = plans[root.index]
        let sql = compile(for: root) { $0.select(plan.selection, primaryKeys: keys.map { .integer($0.number) }) }
        return try database.read { try $0.rows(sql, plan: plan).rows }
    }

    package func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        guard !owners.isEmpty else { return try database.read { _ in [] } }
        let plan = plans[relationship.destination]
        let sql = try compile(for: schema.destination(of: relationship)) {
            try $0.members(of: relationship, owners: owners.map { .integer($0.number) }, columns: plan.selection)
        }
        let (rows, extras) = try database.read { try $0.rows(sql, plan: plan) }
        // Sorting small lists here is cheaper than having the database sort whole rows.
        var positions: [Int64: [Int]] = [:]
        for position in rows.indices { positions[extras[2 * position], default: []].append(position) }
        return owners.map { owner in
            (positions[owner.number] ?? [])
                .sorted { (extras[2 * $0 + 1], rows[$0].key.number) < (extras[2 * $1 + 1], rows[$1].key.number) }
                .map { rows[$0] }
        }
    }

    package func externalData(named name: String) throws -> Data { try database.externalData(named: name) }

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

    package func close() { database.close() }

    private func writer(on connection: any SQLConnection) -> ChangeWriter {
        ChangeWriter(layout: layout, dialect: database.dialect, connection: connection)
    }

    private func compile<Result>(for entity: Entity, _ body: (inout QueryCompiler) throws -> Result) rethrows -> Result
    {
        var compiler = QueryCompiler(for: entity, layout: layout, dialect: database.dialect)
        return try body(&compiler)
    }
}
