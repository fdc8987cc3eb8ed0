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
        return try run(
            query, compile: { try $0.select(plan.selection, $1) }, read: { try $0.rows($1, plan: plan).rows })
    }

    package func keys(matching query: Query) throws -> [ObjectKey] {
        let decoder = plans[query.entity.index].keys
        return try run(query, compile: { try $0.keys($1) }, read: { try $0.keys($1, decoder: decoder) })
    }

    package func count(matching query: Query) throws -> Int {
        try run(query, compile: { try $0.count($1) }, read: { Int(try $0.integers($1).first ?? 0) })
    }

    package func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try run(query, compile: { try $0.values($1, projection) }, read: { try $0.values($1.sql, as: $1.kinds) })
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

    package func close() { database.close() }

    private func writer(on connection: any SQLConnection) -> ChangeWriter {
        ChangeWriter(layout: layout, dialect: database.dialect, connection: connection)
    }

    /// A condition that is too deep for the database is tested here, row by row, and replaced by the keys that pass.
    private func run<Statement, Result>(
        _ query: Query, compile build: (inout QueryCompiler, Query) throws -> Statement,
        read: (any SQLConnection, Statement) throws -> Result
    ) throws -> Result {
        func answer(_ query: Query) throws -> Result {
            let statement = try compile(for: query.entity) { try build(&$0, query) }
            return try database.read { try read($0, statement) }
        }
        do {
            return try answer(query)
        } catch  where query.condition != nil && database.dialect.isTooComplex(error) {
            let evaluator = Evaluator(schema: schema, source: self, nilRule: nilRule)
            let accepted = try rows(matching: Query(entity: query.entity)).filter {
                try query.entities.contains($0.key.entity) && evaluator.accepts($0, query.condition)
            }
            var simpler = query
            simpler.condition = .member(.object(Path()), Set(accepted.map { .object($0.key) }), [])
            return try answer(simpler)
        }
    }

    private func compile<Result>(for entity: Entity, _ body: (inout QueryCompiler) throws -> Result) rethrows -> Result
    {
        var compiler = QueryCompiler(for: entity, layout: layout, dialect: database.dialect)
        return try body(&compiler)
    }
}

extension SQLStore: RowSource {
    package func row(for key: ObjectKey) throws -> Row? { try rows(for: [key]).first }

    package func members(of relationship: Property, owner: ObjectKey) throws -> [Row] {
        Array(try members(of: relationship, owners: [owner]).joined())
    }
}
