import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLStore: BulkStore {
    package func withTransaction<Result>(as author: Author, _ body: (any StoreTransaction) throws -> Result) throws
        -> Result
    {
        try write(as: author, isExclusive: true, beforeCommit: nil) {
            try body(OpenTransaction(writer: writer(on: $0), history: $1))
        }
    }

    package func lastIssuedKey(for root: Entity) throws -> Int64 {
        let query =
            database.dialect.lastReservation(inTable: layout.tableNames[root.index])
            ?? "SELECT Z_MAX FROM Z_PRIMARYKEY WHERE Z_ENT = \(literal: layout.numbers[root.index])"
        return try database.read { try $0.integers(query).reduce(0, max) }
    }

    package func danglingLinks(of relationship: Property) throws -> [(owner: Int64, member: Int64)] {
        guard let stored = layout.membership(of: relationship), stored.form != .inverseCell else { return [] }
        let (owner, member): (SQL, SQL) = ("link.\(name: stored.owner.column)", "link.\(name: stored.member)")
        func isGone(_ key: SQL, from entity: Int) -> SQL {
            "NOT EXISTS (SELECT 1 FROM \(layout.table(of: entity)) held WHERE held.\(.primaryKey) = \(key))"
        }
        let sql: SQL = """
            SELECT \(owner), \(member) FROM \(name: stored.table) link WHERE \(owner) <> 0 AND \
            (\(isGone(owner, from: relationship.owner)) OR \(isGone(member, from: relationship.destination))) \
            ORDER BY 1, 2
            """
        let found = try database.read { try $0.integers(sql) }
        return stride(from: 0, to: found.count, by: 2).map { (found[$0], found[$0 + 1]) }
    }
}

private struct OpenTransaction: StoreTransaction {
    let writer: DerivingWriter
    let history: HistoryRecorder

    var reader: any StoreReader { writer.reader }

    func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64> {
        try writer.rows.reserveKeys(count: count, for: entity)
    }

    func apply(_ changes: ChangeSet) throws -> KeyAssignment {
        if let metadata = changes.metadata { try writer.reader.connection.setMetadata(metadata) }
        return try history.recording(changes) { try writer.apply(changes) }
    }

    func overwrite(_ attribute: Property, in rows: [Row]) throws { try writer.overwrite(attribute, in: rows) }
}
