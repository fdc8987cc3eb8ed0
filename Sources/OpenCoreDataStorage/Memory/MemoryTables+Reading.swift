import OpenCoreDataSchema

extension MemoryTables: StoreReader {
    func rows(matching query: Query) throws -> [Row] {
        try select(query) { evaluator, rows in
            query.orderings.isEmpty ? rows : try evaluator.sorted(rows, by: query.orderings)
        }
    }

    func keys(matching query: Query) throws -> [ObjectKey] { try rows(matching: query).map(\.key) }

    func count(matching query: Query) throws -> Int { try select(query) { $1 }.count }

    func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try select(query) { try $0.project($1, projection, orderings: query.orderings) }
    }

    func rows(for keys: [ObjectKey]) -> [Row] { keys.compactMap(row) }

    func members(of relationship: Property, owners: [ObjectKey]) -> [[Row]] {
        owners.map { members(of: relationship, owner: $0) }
    }

    private func select<Element>(_ query: Query, _ arrange: (Evaluator, [Row]) throws -> [Element]) throws -> [Element]
    {
        let evaluator = Evaluator(schema: schema, source: self, nilRule: .foundation)
        let rows = try rows(of: query.entity).filter {
            try query.entities.contains($0.key.entity) && evaluator.accepts($0, query.condition)
        }
        return query.window(of: try arrange(evaluator, rows))
    }
}
