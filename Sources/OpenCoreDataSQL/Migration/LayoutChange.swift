import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The statements that turn the tables of one version of a model into those of another. Every object keeps its key.
///
/// Each new column is an expression over a row of an old table, so no old table goes before all new ones are filled.
package struct LayoutChange {
    package enum Step {
        case run(SQL)
        /// A query whose first result shows that the data do not allow the change.
        case refuse(SQL, reason: String)
        /// Makes an index, which fails for this reason if two rows agree.
        case makeUnique(SQL, reason: String)
    }

    package let difference: SchemaDifference
    package let old: Layout
    package let new: Layout
    let catalog: Catalog
    let dialect: any MigrationDialect
    /// The table of each index in the database, by name, both in upper case.
    private let indexTables: [String: String]
    /// By table, in upper case. Only a dialect that replaces tables needs them.
    private let declarations: [String: [ColumnDeclaration]]
    /// By root of the old version: for each column that holds a property, the topmost entity whose rows use it.
    let columnOwners: [Int: [String: Entity]]

    /// - Throws: An error when no mapping can be inferred, or the database lacks a part of the old version.
    package init(
        _ difference: SchemaDifference, catalog: Catalog, indexTables: [String: String],
        declarations: [String: [ColumnDeclaration]] = [:], dialect: any MigrationDialect
    ) throws {
        try difference.requireInferable()
        self.difference = difference
        self.catalog = catalog
        self.dialect = dialect
        self.indexTables = indexTables
        self.declarations = declarations
        old = try Layout(reading: catalog, schema: difference.source)
        // Apple's framework numbers entities by name. A server need not, and then a new entity rewrites no other's rows.
        var last = old.numbers.max() ?? 0
        let numbers: [Int64] = difference.destination.entities.map { [old] entity in
            guard dialect.altersTablesInPlace else { return Int64(entity.index + 1) }
            if let origin = difference.origin(of: entity) { return old.numbers[origin.index] }
            last += 1
            return last
        }
        new = try Layout(difference.destination, numbers: numbers, order: AttributeOrder())
        columnOwners = old.columnOwners
    }

    /// The table of entities is brought up to date too. Triggers, history and derived values are left to the caller.
    ///
    /// - Throws: An error when a default value cannot be stored.
    package func steps() throws -> [Step] {
        let plans = try plans()
        let kept = Set(plans.filter(\.isKept).map(\.table.name))
        let scratch: [SQL] = plans.flatMap(\.scratchTables).map { "DROP TABLE \(name: $0)" }
        let changes = dialect.altersTablesInPlace ? alterations(by: plans) : replacements(by: plans)
        return plans.flatMap(\.preparation)
            + (plans.flatMap(\.filling) + renumbering() + changes + scratch).map(Step.run)
            + new.indexes.flatMap { indexSteps(for: $0, isTableKept: kept.contains($0.table)) }
    }

    /// One for each table of the new version.
    ///
    /// - Throws: An error when a default value cannot be stored.
    package func plans() throws -> [TablePlan] {
        var plans = try new.schema.entities.filter { $0.parent == nil }.map(tablePlan) + joinTablePlans()
        for name in old.storedTableNames {
            let heirs = plans.indices.filter { plans[$0].origin == name }
            if let heir = heirs.first(where: { plans[$0].table.name == name }) ?? heirs.first {
                plans[heir].predecessor = name
            }
        }
        for index in plans.indices where !plans[index].isKept { plans[index].filling = filling(of: plans[index]) }
        return plans
    }

    /// Makes a table under a temporary name, with what the new one will hold. Where the old table is altered, that is
    /// only the keys and the columns whose values change.
    private func filling(of plan: TablePlan) -> [SQL] {
        let isAltered = dialect.altersTablesInPlace && plan.predecessor != nil
        let columns =
            isAltered
            ? plan.keyColumns + plan.changedColumns
            : plan.table.columns + plan.unmodelledColumns.map { Layout.Column(name: $0, type: .undefined) }
        let table = Layout.Table(
            name: Self.temporaryName(for: plan.table.name), columns: columns, keyCount: plan.table.keyCount)
        return [table.definition(in: dialect, with: addedColumns(of: plan))] + plan.insertions(table)
    }

    /// The columns that were added by hand to the table that an entity's rows come from.
    private func addedColumns(of plan: TablePlan) -> [ColumnDeclaration] {
        guard plan.table.keyCount == 1, let origin = plan.origin else { return [] }
        return (declarations[origin] ?? []).filter { old.isAddedByHand(column: $0.name, of: origin) }
    }

    /// Puts the temporary tables in the place of the old ones.
    private func replacements(by plans: [TablePlan]) -> [SQL] {
        let kept = plans.filter(\.isKept).map(\.table.name)
        let drops: [SQL] = old.storedTableNames.filter { !kept.contains($0) }.map { "DROP TABLE \(name: $0)" }
        return drops
            + plans.filter { !$0.isKept }.map {
                Self.renaming(Self.temporaryName(for: $0.table.name), to: $0.table.name)
            }
    }

    static func renaming(_ table: String, to name: String) -> SQL {
        "ALTER TABLE \(name: table) RENAME TO \(name: name)"
    }

    static func temporaryName(for table: String) -> String { "NEXT_" + table }

    /// A test that a row of an old table is of one of these entities. A row with an unknown `Z_ENT` counts as the root
    /// entity.
    func test(that row: SQL, isOf entities: [Entity]) -> SQL {
        guard let root = entities.first.map(old.schema.root) else { return "1 = 0" }
        let listed = Set(entities.map(\.index))
        func numbers(_ indexes: [Int]) -> [SQL] { indexes.map { "\(literal: old.numbers[$0])" } }
        guard listed.contains(root.index) else { return "\(row).\(.entityNumber) IN (\(numbers(listed.sorted())))" }
        let others = root.subtree.filter { !listed.contains($0) }
        return others.isEmpty ? "1 = 1" : "COALESCE(\(row).\(.entityNumber), 0) NOT IN (\(numbers(others)))"
    }

    /// An expression that gives the row of each of these old entities its own value.
    func choice(for row: SQL, among values: [(entity: Entity, value: SQL)]) -> SQL {
        var groups: [(value: SQL, entities: [Entity])] = []
        for (entity, value) in values {
            if let known = groups.firstIndex(where: { $0.value == value }) {
                groups[known].entities.append(entity)
            } else {
                groups.append((value, [entity]))
            }
        }
        guard groups.count > 1 else { return groups.first?.value ?? .null }
        let cases: [SQL] = groups.filter { $0.value != .null }.map {
            "WHEN \(test(that: row, isOf: $0.entities)) THEN \($0.value)"
        }
        return "CASE \(cases.joined(by: " ")) END"
    }

    /// The new entity number of a row of one of these old entities.
    func number(of row: SQL, among entities: [Entity]) -> SQL {
        let numbers: [(Entity, SQL)] = entities.compactMap { entity in
            difference.successor(of: entity).map { (entity, "\(literal: new.numbers[$0.index])") }
        }
        return choice(for: row, among: numbers)
    }

    func keepNumbers(_ entities: [Entity]) -> Bool {
        entities.allSatisfy { difference.successor(of: $0).map { new.numbers[$0.index] } == old.numbers[$0.index] }
    }

    /// The new rows have negative numbers while the old ones are still read.
    private func renumbering() -> [SQL] {
        let insertions: [SQL] = new.schema.entities.map { entity in
            var last: SQL = "0"
            if entity.parent == nil, let root = difference.origins(under: entity).first?.root {
                // No key is issued twice, not even that of an object which is dropped here.
                last = """
                    (SELECT COALESCE(MAX(used), 0) FROM (SELECT MAX(Z_PK) AS used FROM \(old.table(of: root)) \
                    UNION ALL SELECT Z_MAX FROM Z_PRIMARYKEY WHERE Z_ENT = \(literal: old.numbers[root])) u)
                    """
            }
            return """
                INSERT INTO Z_PRIMARYKEY (Z_ENT, Z_NAME, Z_SUPER, Z_MAX) VALUES (\(literal: -new.numbers[entity.index]), \
                \(bind: .text(entity.name)), \(literal: entity.parent.map { new.numbers[$0] } ?? 0), \(last))
                """
        }
        return insertions + [
            "DELETE FROM Z_PRIMARYKEY WHERE \(Layout.isModelEntity)",
            "UPDATE Z_PRIMARYKEY SET Z_ENT = -Z_ENT WHERE Z_ENT < 0",
        ]
    }

    /// Older stores have indexes under other names, so one of this name can be on any table, or missing.
    private func indexSteps(for index: Layout.Index, isTableKept: Bool) -> [Step] {
        let isThere =
            old.indexes.contains(index)
            && indexTables[index.name.uppercased()] == index.table
        guard !isTableKept || !isThere else { return [] }
        let removal = Step.run("DROP INDEX IF EXISTS \(name: index.name)")
        for entity in new.schema.entities where index.isUnique && new.tableNames[entity.index] == index.table {
            for properties in entity.uniquenessConstraints
            where properties.map({ new.cell(of: $0).column }) == index.terms.map(\.column) {
                let names = properties.map { "\(entity.name).\($0.name)" }.joined(separator: " and ")
                return [removal, .makeUnique(index.definition(in: dialect), reason: Self.duplicatesReason(names))]
            }
        }
        return [removal, .run(index.definition(in: dialect))]
    }
}

extension Layout {
    /// A test on `Z_PRIMARYKEY`. Core Data numbers entities of its own from 16001.
    package static let isModelEntity: SQL = "Z_ENT BETWEEN 1 AND 16000"

    /// The tables that hold the objects and their links, under the names that the store has for them.
    package var storedTableNames: [String] { Set(tableNames + memberships.compactMap { $0?.table }).sorted() }

    /// An unknown column whose name starts with Z may be Core Data's, left over from an earlier version.
    package func isAddedByHand(column: String, of table: String) -> Bool {
        let name = column.uppercased()
        return !name.hasPrefix("Z") && !name.hasSuffix(Self.reflexiveColumn)
            && !tables.contains { $0.name == table && $0.columns.contains { $0.name == name } }
    }

    package static func addedColumnReason(_ column: String, of table: String) -> String {
        "The column \(table).\(column) is not Core Data's, and this migration cannot keep its values. Move them to a "
            + "table of your own, and migrate again."
    }
}

extension SQL {
    static let null: SQL = "NULL"
}
