import OpenCoreDataSchema
import OpenCoreDataStorage

/// Answers queries on one connection, each with one statement where the database can. Otherwise it reads the rows that
/// could match, and evaluates the query on those.
struct SQLReader: StoreReader {
    let layout: Layout
    /// For each entity.
    let plans: [RowPlan]
    let dialect: any SQLDialect
    let connection: any SQLConnection

    var schema: Schema { layout.schema }

    func rows(matching query: Query) throws -> [Row] {
        try answer {
            let plan = plans[query.entity.index]
            let sql = try compile(for: query.entity) { try $0.objects(plan.selection, query) }
            let rows = try connection.rows(sql, plan: plan).rows
            return query.isSortedByReader ? rows.sorted(byUnique: \.key.number) : rows
        } otherwise: {
            try evaluate(query)
        }
    }

    func keys(matching query: Query) throws -> [ObjectKey] {
        try answer {
            let sql = try compile(for: query.entity) { try $0.keys(query) }
            let keys = try connection.keys(sql, decoder: plans[query.entity.index].keys)
            return query.isSortedByReader ? keys.sorted(byUnique: \.number) : keys
        } otherwise: {
            try evaluate(query).map(\.key)
        }
    }

    func count(matching query: Query) throws -> Int {
        try answer {
            Int(try connection.integers(compile(for: query.entity) { try $0.count(query) }).first ?? 0)
        } otherwise: {
            try evaluate(query).count
        }
    }

    func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try answer {
            let (sql, kinds) = try compile(for: query.entity) { try $0.values(query, projection) }
            return try connection.values(sql, as: kinds)
        } otherwise: {
            try projectRows(matching: query, projection: projection, nilRule: .sql)
        }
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

    private func answer<Result>(_ inDatabase: () throws -> Result, otherwise onRows: () throws -> Result) throws
        -> Result
    {
        do {
            return try inDatabase()
        } catch  where dialect.needsEvaluator(after: error) {
            return try connection.isInTransaction ? onRows() : connection.transaction(forWriting: false, onRows)
        }
    }

    private func evaluate(_ query: Query) throws -> [Row] {
        let plan = plans[query.entity.index]
        func candidates(_ query: Query) throws -> [Row] {
            try connection.rows(compile(for: query.entity) { try $0.candidates(plan.selection, query) }, plan: plan)
                .rows
        }
        var unfiltered = query
        unfiltered.condition = nil
        let evaluator = evaluator(.sql)
        let accepted = try answer {
            try candidates(query)
        } otherwise: {
            try candidates(unfiltered)
        }
        .filter { try evaluator.accepts($0, query.condition) }
        return query.window(of: try evaluator.sorted(accepted, by: query.orderings))
    }

    private func compile<Result>(for entity: Entity, _ body: (inout QueryCompiler) throws -> Result) rethrows -> Result
    {
        var compiler = QueryCompiler(for: entity, layout: layout, dialect: dialect)
        return try body(&compiler)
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
