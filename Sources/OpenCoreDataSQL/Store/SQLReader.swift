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
            let sql = try plan.lookUps.statement(for: query) {
                try compile(for: query.entity) { try $0.objects(plan.selection, query) }
            }
            let found = try connection.rows(sql, plan: plan).rows
            let rows = query.isSortedByReader ? found.sorted(byUnique: \.key.number) : found
            try check(rows, of: query) { $0.key.number }
            return rows
        } otherwise: {
            try evaluate(query, wantsValues: true)
        }
    }

    func keys(matching query: Query) throws -> [ObjectKey] {
        try answer {
            let sql = try compile(for: query.entity) { try $0.keys(query) }
            let found = try connection.keys(sql, decoder: plans[query.entity.index].keys)
            let keys = query.isSortedByReader ? found.sorted(byUnique: \.number) : found
            try check(keys, of: query) { $0.number }
            return keys
        } otherwise: {
            try evaluate(query, wantsValues: false).map(\.key)
        }
    }

    func count(matching query: Query) throws -> Int {
        try checkSearches(of: query)
        return try answer {
            Int(try connection.integers(compile(for: query.entity) { try $0.count(query) }).first ?? 0)
        } otherwise: {
            try evaluateCount(of: query)
        }
    }

    func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try checkSearches(of: query)
        return try answer {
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
        let rows = try connection.rows(sql, plan: plan).rows
        if rows.count < keys.count {
            try confirmAbsence(of: Set(keys.map(\.number)).subtracting(rows.map(\.key.number)), in: root)
        }
        return rows
    }

    func answer<Result>(_ inDatabase: () throws -> Result, otherwise onRows: () throws -> Result) throws
        -> Result
    {
        do {
            return try inDatabase()
        } catch is NeedsTransaction {
            return try connection.transaction(forWriting: false) { try answer(inDatabase, otherwise: onRows) }
        } catch  where dialect.needsEvaluator(after: error) {
            return try connection.isInTransaction ? onRows() : connection.transaction(forWriting: false, onRows)
        }
    }

    func compile<Result>(for entity: Entity, _ body: (inout QueryCompiler) throws -> Result) rethrows -> Result {
        var compiler = QueryCompiler(for: entity, layout: layout, dialect: dialect, on: connection)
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
