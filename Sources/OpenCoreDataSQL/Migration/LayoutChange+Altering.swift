import OpenCoreDataSchema

extension LayoutChange {
    /// The columns that a table loses when it is altered.
    package func droppedColumns(by plan: TablePlan) -> [String] {
        guard let predecessor = plan.predecessor, !plan.isKept else { return [] }
        let kept = plan.formerColumns.values.map(\.name) + plan.unmodelledColumns
        return (catalog.columns[predecessor] ?? []).filter { !kept.contains($0) }
    }

    /// Turns each old table into its successor, and then gives it the rows of the temporary table.
    func alterations(by plans: [TablePlan]) -> [SQL] {
        let kept = plans.filter(\.isKept).map(\.table.name)
        let changing = plans.filter { !$0.isKept }
        var statements: [SQL] = old.indexes.filter { !kept.contains($0.table) }.map {
            "DROP INDEX IF EXISTS \(name: $0.name)"
        }
        for name in old.storedTableNames where !plans.contains(where: { $0.predecessor == name }) {
            statements.append("DROP TABLE \(name: name)")
        }
        let names = changing.map { (old: $0.predecessor ?? Self.temporaryName(for: $0.table.name), new: $0.table.name) }
        statements += Self.renamings(names, by: Self.renaming)
        return statements
            + changing.filter { $0.predecessor != nil }.flatMap { columnChanges(by: $0) + rowChanges(by: $0) }
    }

    /// By way of temporary names, since two may swap theirs.
    package static func renamings(_ names: [(old: String, new: String)], by rename: (String, String) -> SQL) -> [SQL] {
        let changed = names.filter { $0.old != $0.new }
        return changed.map { rename($0.old, "PRIOR_" + $0.old) } + changed.map { rename("PRIOR_" + $0.old, $0.new) }
    }

    private func columnChanges(by plan: TablePlan) -> [SQL] {
        let alter: SQL = "ALTER TABLE \(name: plan.table.name)"
        var statements: [SQL] = droppedColumns(by: plan).map { "\(alter) DROP COLUMN \(name: $0)" }
        let names = plan.formerColumns.sorted { $0.key < $1.key }.map { (old: $1.name, new: $0) }
        statements += Self.renamings(names) { "\(alter) RENAME COLUMN \(name: $0) TO \(name: $1)" }
        for column in plan.table.columns {
            let (name, type) = (SQL(name: column.name), dialect.columnType(for: column.type))
            guard let former = plan.formerColumns[column.name] else {
                statements.append("\(alter) ADD COLUMN \(name) \(type)")
                continue
            }
            guard dialect.columnType(for: former.type) != type else { continue }
            let converted = dialect.converted(name, from: former.type, to: column.type)
            statements.append("\(alter) ALTER COLUMN \(name) TYPE \(type) USING \(converted)")
        }
        return statements
    }

    /// A row that stays is updated, never deleted and inserted again, since a foreign key may cascade from it.
    private func rowChanges(by plan: TablePlan) -> [SQL] {
        let (table, next) = (SQL(name: plan.table.name), SQL(name: Self.temporaryName(for: plan.table.name)))
        let keys = plan.keyColumns.map { SQL(name: $0.name) }
        let changed = plan.changedColumns.map { SQL(name: $0.name) }
        func row(_ alias: SQL, _ columns: [SQL]) -> SQL { "ROW(\(columns.map { "\(alias).\($0)" as SQL }))" }
        let isSame: SQL = "\(row("t", keys)) = \(row("n", keys))"
        var statements: [SQL] = ["DELETE FROM \(table) t WHERE NOT EXISTS (SELECT 1 FROM \(next) n WHERE \(isSame))"]
        if !changed.isEmpty {
            statements.append(
                """
                UPDATE \(table) t SET (\(changed)) = \(row("n", changed)) FROM \(next) n \
                WHERE \(isSame) AND \(row("t", changed)) IS DISTINCT FROM \(row("n", changed))
                """)
        }
        // A link that was stored once for both directions may need a row for each.
        if plan.table.keyCount == 2 {
            statements.append(
                dialect.insertIfAbsent(
                    into: "\(table) (\(keys + changed))", rows: "SELECT \(keys + changed) FROM \(next)"))
        }
        return statements + ["DROP TABLE \(next)"]
    }
}
