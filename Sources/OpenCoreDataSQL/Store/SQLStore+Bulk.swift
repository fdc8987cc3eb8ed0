import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLStore: BulkStore {
    package func withTransaction<Result>(as author: Author, _ body: (any StoreTransaction) throws -> Result) throws
        -> Result
    {
        try write(as: author, isExclusive: true) { try body($0) }.result
    }

    package func lastIssuedKey(for root: Entity) throws -> Int64 {
        try database.read { connection in
            let layout = mapping(of: connection).layout
            let query =
                database.dialect.lastReservation(inTable: layout.tableNames[root.index])
                ?? "SELECT Z_MAX FROM Z_PRIMARYKEY WHERE Z_ENT = \(literal: layout.numbers[root.index])"
            return try connection.integers(query).reduce(0, max)
        }
    }

    package func danglingLinks(of relationship: Property) throws -> [(owner: Int64, member: Int64)] {
        let found =
            try database.read { try mapping(of: $0).layout.danglingLinks(of: relationship).map($0.integers) } ?? []
        return stride(from: 0, to: found.count, by: 2).map { (found[$0], found[$0 + 1]) }
    }
}

extension Layout {
    fileprivate func danglingLinks(of relationship: Property) -> SQL? {
        guard let stored = membership(of: relationship), stored.form != .inverseCell else { return nil }
        let (owner, member): (SQL, SQL) = ("link.\(name: stored.owner.column)", "link.\(name: stored.member)")
        func isGone(_ key: SQL, from entity: Int) -> SQL {
            "NOT EXISTS (SELECT 1 FROM \(table(of: entity)) held WHERE held.\(.primaryKey) = \(key))"
        }
        return """
            SELECT \(owner), \(member) FROM \(name: stored.table) link WHERE \(owner) <> 0 AND \
            (\(isGone(owner, from: relationship.owner)) OR \(isGone(member, from: relationship.destination))) \
            ORDER BY 1, 2
            """
    }
}
