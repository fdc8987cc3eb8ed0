import OpenCoreDataFoundation
import OpenCoreDataSchema

extension LayoutChange {
    /// The table of a hierarchy. Inference has made sure that all its rows come from one old table.
    func tablePlan(for root: Entity) throws -> TablePlan {
        let name = new.tableNames[root.index]
        guard let table = new.tables.first(where: { $0.name == name }) else {
            preconditionFailure("A root has a table.")
        }
        var plan = TablePlan(table: table)
        let entities = difference.origins(under: root)
        guard let oldRoot = entities.first.map(old.schema.root) else { return plan }
        let (oldName, row) = (old.tableNames[oldRoot.index], old.table(of: oldRoot.index))
        let unmodelledColumns = unknownColumns(of: oldRoot).filter { column in
            !table.columns.contains { $0.name == column }
        }
        (plan.origin, plan.unmodelledColumns) = (oldName, unmodelledColumns)
        var values = try values(for: root, row: row, plan: &plan)
        for column in ["Z_PK", "Z_OPT"] + unmodelledColumns { values[column] = "\(row).\(name: column)" }
        values["Z_ENT"] = keepNumbers(entities) ? "\(row).\(.entityNumber)" : number(of: row, among: entities)
        for column in ["Z_PK", "Z_ENT", "Z_OPT"] { plan.formerColumns[column] = .init(name: column, type: .integer64) }
        plan.unchangedColumns = Set(plan.formerColumns.filter { values[$0] == "\(row).\(name: $1.name)" }.keys)

        let present = catalog.columns[oldName] ?? []
        plan.isKept =
            oldName == name && entities.count == oldRoot.subtree.count
            && present.allSatisfy { values[$0] == "\(row).\(name: $0)" } && keepsTypesAndIndexes(of: table)
        if plan.isKept {
            let added = table.columns.filter { !present.contains($0.name) }
            plan.filling = added.map {
                "ALTER TABLE \(row) ADD COLUMN \(name: $0.name) \(dialect.columnType(for: $0.type))"
            }
            let assignments: [SQL] = added.compactMap { column in
                values[column.name].flatMap { $0 == .null ? nil : "\(name: column.name) = \($0)" }
            }
            if !assignments.isEmpty { plan.filling.append("UPDATE \(row) SET \(assignments)") }
            return plan
        }
        let rows: SQL = "\(row) WHERE \(test(that: row, isOf: entities))"
        plan.insertions = { [values] table in
            let columns = table.columns.map(\.name)
            return [
                """
                INSERT INTO \(name: table.name) (\(columns.map(SQL.init(name:)))) \
                SELECT \(columns.map { values[$0] ?? .null }) FROM \(rows)
                """
            ]
        }
        return plan
    }

    /// An expression for each column that belongs to a property.
    private func values(for root: Entity, row: SQL, plan: inout TablePlan) throws -> [String: SQL] {
        var values: [String: SQL] = [:]
        let cells = new.schema.properties.filter { $0.hasCell && root.subtree.contains($0.owner) }
        for attribute in cells where attribute.kind == .attribute {
            values[new.cell(of: attribute).column] = try value(of: attribute, row: row, plan: &plan)
        }
        for toOne in cells where toOne.kind == .toOne {
            let side = Side(of: toOne, in: new.schema)
            values.merge(self.values(of: new.cell(of: toOne), holding: side, row: row, plan: &plan)) { $1 }
        }
        for toMany in new.schema.properties where root.subtree.contains(toMany.destination) {
            guard let membership = new.membership(of: toMany), membership.form == .ownColumn else { continue }
            let side = Side(membersOf: toMany, in: new.schema)
            values.merge(self.values(of: membership.owner, holding: side, row: row, plan: &plan)) { $1 }
        }
        continueLinkColumns(among: values, row: row, plan: &plan)
        plan.preparation += cells.compactMap { requirement(of: $0, value: values[new.cell(of: $0).column], row: row) }
        plan.preparation += swiftValueChecks(under: root, row: row, values: values)
        return values
    }

    /// A column of keys or places continues the old one that it copies, or else one of its name that also held links.
    private func continueLinkColumns(among values: [String: SQL], row: SQL, plan: inout TablePlan) {
        func attributeColumns(of table: String?, in layout: Layout) -> [String] {
            layout.schema.properties.filter {
                $0.hasCell && $0.kind == .attribute && layout.tableNames[$0.owner] == table
            }
            .map { layout.cell(of: $0).column }
        }
        let open = Set(values.keys).subtracting(attributeColumns(of: plan.table.name, in: new)).sorted()
        let former = Set(plan.origin.flatMap { catalog.columns[$0] } ?? [])
            .subtracting(
                attributeColumns(of: plan.origin, in: old) + plan.unmodelledColumns + ["Z_PK", "Z_ENT", "Z_OPT"])
        for column in open {
            guard let copied = former.first(where: { values[column] == "\(row).\(name: $0)" }) else { continue }
            plan.continueColumn(.init(name: copied, type: .integer64), as: column)
        }
        for column in open where former.contains(column) {
            plan.continueColumn(.init(name: column, type: .integer64), as: column)
        }
    }

    private func value(of attribute: Property, row: SQL, plan: inout TablePlan) throws -> SQL {
        let fallback = try defaultValue(of: attribute)
        let holders = new.schema.entities[new.schema.owner(of: attribute).subtree]
        let sources: [(entity: Entity, value: SQL)] = holders.compactMap { entity in
            guard let former = difference.origin(of: entity) else { return nil }
            guard let origin = difference.origin(of: attribute, in: entity), !attribute.isDerived || origin.isDerived
            else { return (former, initialValue(fallback, of: attribute, in: entity, row: row)) }
            var value: SQL = "\(row).\(name: old.cell(of: origin).column)"
            plan.continueColumn(
                .init(name: old.cell(of: origin).column, type: origin.type), as: new.cell(of: attribute).column)
            if !attribute.type.keepsValues(of: origin.type) {
                let converted = dialect.converted(
                    wholeCell(of: origin, row: row), from: origin.type, to: attribute.type)
                plan.preparation.append(fitCheck(of: value, as: converted, in: attribute, for: former, row: row))
                value = converted
            }
            if origin.isExternal != attribute.isExternal {
                value = dialect.converted(value, toExternal: attribute.isExternal)
            }
            let isFilled = fallback != .null && difference.isNewlyRequired(attribute, in: entity)
            return (former, isFilled ? "COALESCE(\(value), \(fallback))" : value)
        }
        return column(from: sources, in: new.schema.entities[new.schema.owner(of: attribute).root], row: row)
    }

    private func fitCheck(of value: SQL, as converted: SQL, in attribute: Property, for entity: Entity, row: SQL)
        -> Step
    {
        .refuse(
            """
            SELECT 1 FROM \(row) WHERE \(test(that: row, isOf: [entity])) AND \(value) IS NOT NULL \
            AND (\(converted)) IS NULL LIMIT 1
            """,
            reason: "\(new.schema.qualifiedName(of: attribute)) is of type \(attribute.type.name) now, and a stored "
                + "value does not fit that. Change the value, choose a wider type, or write a mapping model.")
    }

    /// A new element of a composite gets its default only where the composite is not nil. Otherwise migrating would
    /// turn a nil composite into a value.
    private func initialValue(_ fallback: SQL, of attribute: Property, in entity: Entity, row: SQL) -> SQL {
        if extendsEnum(attribute, in: entity) { return .null }
        guard fallback != .null, attribute.container != nil, !difference.isNewlyRequired(attribute, in: entity),
            let composite = difference.origin(of: new.schema.topLevel(of: attribute), in: entity)
        else { return fallback }
        let tests: [SQL] = composite.cells.map { "\(row).\(name: old.cell(of: $0).column) IS NOT NULL" }
        return tests.isEmpty ? fallback : "CASE WHEN \(tests.joined(by: " OR ")) THEN \(fallback) END"
    }

    /// One expression for all rows of a new table, which is nil for the entities that are not listed.
    func column(from sources: [(entity: Entity, value: SQL)], in root: Entity, row: SQL) -> SQL {
        let rest = difference.origins(under: root).filter { entity in !sources.contains { $0.entity === entity } }
        let all = sources + rest.map { ($0, .null) }
        // An old column is nil already in the rows of entities that did not use it.
        if let plain = all.first(where: { $0.value != .null })?.value,
            let users = users(of: plain, row: row, in: all[0].entity),
            all.allSatisfy({ $0.value == (users.contains($0.entity.index) ? plain : .null) })
        {
            return plain
        }
        return choice(for: row, among: all)
    }

    /// The old entities whose rows can hold something in a column. Nil if the expression is no plain column.
    private func users(of value: SQL, row: SQL, in entity: Entity) -> Range<Int>? {
        columnOwners[entity.root]?.first { value == "\(row).\(name: $0.key)" }?.value.subtree
    }

    private func defaultValue(of attribute: Property) throws -> SQL {
        let constant = new.schema.defaultValue(of: attribute)
        guard let value = constant.publicValue, !attribute.isDerived else { return .null }
        let stored: Value? =
            attribute.type == .transformable
            ? .bytes(try TransformableCoder(transformerName: attribute.attribute?.transformerName).data(from: value))
            : Value(constant, storedAs: attribute.type)
        guard let stored else { return .null }
        let cell = dialect.cell("\(bind: stored)", of: attribute.type)
        return attribute.isExternal ? dialect.converted(cell, toExternal: true) : cell
    }

    private func requirement(of property: Property, value: SQL?, row: SQL) -> Step? {
        let bound = new.schema.entities[new.schema.owner(of: property).subtree]
            .filter { difference.isNewlyRequired(property, in: $0) }.compactMap(difference.origin)
        guard let value, !bound.isEmpty, new.schema.defaultValue(of: property) == .null else { return nil }
        let remedy = property.kind == .toOne ? "Make it optional" : "Give it a default, make it optional"
        return .refuse(
            "SELECT 1 FROM \(row) WHERE \(test(that: row, isOf: bound)) AND (\(value)) IS NULL LIMIT 1",
            reason: "\(new.schema.qualifiedName(of: property)) is required, and stored objects have no value for it. "
                + "\(remedy), or write a mapping model.")
    }

    /// Columns that no property explains. They may be Core Data's under names that are not known, so they stay.
    private func unknownColumns(of root: Entity) -> [String] {
        (catalog.columns[old.tableNames[root.index]] ?? []).filter {
            columnOwners[root.index]?[$0] == nil && !["Z_PK", "Z_ENT", "Z_OPT"].contains($0)
        }
    }

    private func keepsTypesAndIndexes(of table: Layout.Table) -> Bool {
        let formerTypes = old.tables.first { $0.name == table.name }?.columns ?? []
        return formerTypes.allSatisfy { former in
            table.columns.contains {
                $0.name == former.name && dialect.columnType(for: $0.type) == dialect.columnType(for: former.type)
            }
        }
            && old.indexes.filter { $0.table == table.name }.allSatisfy(new.indexes.contains)
    }
}

extension Layout {
    var columnOwners: [Int: [String: Entity]] {
        var owners: [Int: [String: Entity]] = [:]
        for property in schema.properties {
            let isOwnColumn = memberships[property.id]?.form == .ownColumn
            let user = schema.entities[isOwnColumn ? property.destination : property.owner]
            guard let cell = isOwnColumn ? memberships[property.id]?.owner : cells[property.id]
            else { continue }
            for case let column? in [cell.column, cell.entityColumn, cell.orderColumn] {
                owners[user.root, default: [:]][column] = user
            }
        }
        return owners
    }
}
