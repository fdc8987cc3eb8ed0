import OpenCoreDataSchema
import OpenCoreDataStorage

/// Answers queries on one connection, each with one statement.
struct SQLReader: StoreReader {
    let layout: Layout
    /// For each entity.
    let plans: [RowPlan]
    let dialect: any SQLDialect
    let connection: any SQLConnection

    var schema: Schema { layout.schema }

    func rows(matching query: Query) throws -> [Row] {
        let plan = plans[query.entity.index]
        let rows = try run(
            query, compile: { try $0.objects(plan.selection, $1) }, read: { try connection.rows($0, plan: plan).rows })
        return query.isSortedByReader ? rows.sorted(byUnique: \.key.number) : rows
    }

    func keys(matching query: Query) throws -> [ObjectKey] {
        let decoder = plans[query.entity.index].keys
        let keys = try run(query, compile: { try $0.keys($1) }, read: { try connection.keys($0, decoder: decoder) })
        return query.isSortedByReader ? keys.sorted(byUnique: \.number) : keys
    }

    func count(matching query: Query) throws -> Int {
        try run(query, compile: { try $0.count($1) }, read: { Int(try connection.integers($0).first ?? 0) })
    }

    func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try run(
            query, compile: { try $0.values($1, projection) }, read: { try connection.values($0.sql, as: $0.kinds) })
    }

    func rows(for keys: [ObjectKey]) throws -> [Row] {
        guard let first = keys.first else { return [] }
        let root = schema.root(of: schema.entities[first.entity])
        let plan = plans[root.index]
        let sql = compile(for: root) { $0.select(plan.selection, primaryKeys: keys.map { .integer($0.number) }) }
        return try connection.rows(sql, plan: plan).rows
    }

    func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        guard !owners.isEmpty else { return [] }
        let plan = plans[relationship.destination]
        let sql = try compile(for: schema.destination(of: relationship)) {
            try $0.members(of: relationship, owners: owners.map { .integer($0.number) }, columns: plan.selection)
        }
        let (rows, extras) = try connection.rows(sql, plan: plan)
        // Sorting small lists here is cheaper than having the database sort whole rows.
        var runs = KeyMap<[Range<Int>]>()
        var start = 0
        for end in stride(from: 1, through: rows.count, by: 1)
        where end == rows.count || extras[2 * end] != extras[2 * start] {
            let owner = ObjectKey(entity: 0, number: extras[2 * start])
            var known = runs.removeValue(forKey: owner) ?? []
            known.append(start..<end)
            (runs[owner], start) = (known, end)
        }
        return owners.map { owner in
            let positions = Array((runs[owner.number] ?? []).joined())
            let places = positions.map { (extras[2 * $0 + 1], rows[$0].key.number) }
            guard zip(places, places.dropFirst()).contains(where: >) else { return positions.map { rows[$0] } }
            return places.indices.sorted { places[$0] < places[$1] }.map { rows[positions[$0]] }
        }
    }

    /// A condition that is too deep for the database is tested here, row by row, and replaced by the keys that pass.
    private func run<Statement, Result>(
        _ query: Query, compile build: (inout QueryCompiler, Query) throws -> Statement,
        read: (Statement) throws -> Result
    ) throws -> Result {
        func answer(_ query: Query) throws -> Result {
            try read(compile(for: query.entity) { try build(&$0, query) })
        }
        do {
            return try answer(query)
        } catch  where query.condition != nil && dialect.isTooComplex(error) {
            let evaluator = Evaluator(schema: schema, source: self, nilRule: .sql)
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
        var compiler = QueryCompiler(for: entity, layout: layout, dialect: dialect)
        return try body(&compiler)
    }
}

extension SQLReader: RowSource {
    func row(for key: ObjectKey) throws -> Row? { try rows(for: [key]).first }

    func members(of relationship: Property, owner: ObjectKey) throws -> [Row] {
        Array(try members(of: relationship, owners: [owner]).joined())
    }
}

extension Array {
    /// Results often come in order already.
    @inline(__always)
    fileprivate func sorted(byUnique number: (Element) -> Int64) -> [Element] {
        guard indices.dropFirst().contains(where: { number(self[$0 - 1]) > number(self[$0]) }) else { return self }
        return indices.map { (number(self[$0]), $0) }.sorted { $0.0 < $1.0 }.map { self[$0.1] }
    }
}
