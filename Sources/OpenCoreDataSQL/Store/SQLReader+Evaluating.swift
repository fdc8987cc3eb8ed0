import OpenCoreDataSchema
import OpenCoreDataStorage

/// Answers the queries that the database cannot. It sends the rows that could match a page at a time, with only the
/// columns that the query reads, so memory does not grow with the table. The caller holds a transaction.
extension SQLReader {
    /// - Parameter wantsValues: Otherwise only the rows' keys are of use.
    func evaluate(_ query: Query, wantsValues: Bool) throws -> [Row] {
        let isWhole = wantsValues && query.windowEnd == nil
        let plan = isWhole ? plans[query.entity.index] : narrowPlan(for: query)
        var unfiltered = query
        unfiltered.condition = nil
        let rows = try answer {
            try firstMatches(of: query, plan: plan)
        } otherwise: {
            try answer {
                try bestMatches(of: query, among: query, plan: plan)
            } otherwise: {
                try bestMatches(of: query, among: unfiltered, plan: plan)
            }
        }
        try check(rows, of: query) { $0.key.number }
        let window = query.window(of: rows)
        guard wantsValues, !isWhole else { return window }
        let found = try rowsByIdentity(for: window.map(\.key))
        return window.compactMap { found[schema.identity(of: $0.key)] }
    }

    func evaluateCount(of query: Query) throws -> Int {
        guard query.offset == 0, query.limit == nil else { return try evaluate(query, wantsValues: false).count }
        let plan = narrowPlan(for: query)
        func count(_ candidates: SQL) throws -> Int {
            var count = 0
            try forEachMatch(of: query, among: candidates, plan: plan) { _, _ in
                count += 1
                return true
            }
            return count
        }
        return try answer {
            let (decided, others) = try compile(for: query.entity) { try $0.splitCount(query, columns: plan.selection) }
            return try Int(connection.integers(decided)[0]) + count(others)
        } otherwise: {
            try answer {
                try count(compile(for: query.entity) { try $0.candidates(plan.selection, query, inOrder: false) })
            } otherwise: {
                try evaluate(query, wantsValues: false).count
            }
        }
    }

    /// The database sorts, so reading stops at the end of the query's window.
    private func firstMatches(of query: Query, plan: RowPlan) throws -> [Row] {
        let candidates = try compile(for: query.entity) { try $0.candidates(plan.selection, query, inOrder: true) }
        var rows: [Row] = []
        try forEachMatch(of: query, among: candidates, plan: plan, expecting: query.windowEnd) { row, _ in
            rows.append(row)
            return rows.count < query.windowEnd ?? .max
        }
        return rows
    }

    /// Reads all that `selection` could match, and keeps the best up to the end of the query's window.
    private func bestMatches(of query: Query, among selection: Query, plan: RowPlan) throws -> [Row] {
        let candidates = try compile(for: query.entity) { try $0.candidates(plan.selection, selection, inOrder: false) }
        var ranking: Evaluator.Ranking?
        try forEachMatch(of: query, among: candidates, plan: plan) { row, evaluator in
            if ranking == nil { ranking = .init(by: query.orderings, keeping: query.windowEnd, evaluator: evaluator) }
            try ranking?.add(row)
            return true
        }
        return ranking?.rows() ?? []
    }

    /// - Parameter body: Returns whether to go on.
    private func forEachMatch(
        of query: Query, among candidates: SQL, plan: RowPlan, expecting count: Int? = nil,
        _ body: (Row, Evaluator) throws -> Bool
    ) throws {
        let (related, dependencies) = (RelatedRows(self), Dependencies(query))
        let evaluator = Evaluator(schema: schema, source: related, nilRule: .sql)
        try connection.forEachPage(of: candidates, plan: plan, expecting: count) { page in
            try related.load(dependencies, from: page)
            return try page.allSatisfy { try !evaluator.accepts($0, query.condition) || body($0, evaluator) }
        }
    }

    private func narrowPlan(for query: Query) -> RowPlan {
        RowPlan(
            for: query.entity, layout: layout, dialect: dialect, decoders: plans.map(\.keys),
            only: Dependencies(query).ownReads)
    }
}
