import OpenCoreDataSchema

extension SQLConnection {
    /// Waits for the other writers of these rows. The next statement then sees all that they have committed, which one
    /// that had to wait for a row itself would not.
    func lockRows(_ keys: [ObjectKey], of entity: Entity, layout: Layout, dialect: any SQLDialect) throws {
        guard dialect.hasRowLocks, !keys.isEmpty else { return }
        let rows = QueryCompiler(for: entity, layout: layout, dialect: dialect)
            .select("1", primaryKeys: keys.map { .integer($0.number) })
        try execute("\(rows) ORDER BY t0.\(.primaryKey) FOR UPDATE")
    }
}
