import OpenCoreDataSchema

extension LayoutChange {
    /// The columns of a table that is filled with links: the two keys, and the place of each end if it has one.
    private struct LinkColumns {
        let holder: String
        let target: String
        let holderPlace: String?
        let targetPlace: String?

        var names: [String] { [holder, target, holderPlace, targetPlace].compactMap(\.self) }
    }

    func joinTablePlans() -> [TablePlan] {
        new.tables.filter { $0.keyCount == 2 }.map { table in
            var plan = TablePlan(table: table)
            let users = new.schema.properties.compactMap { property in
                new.membership(of: property).flatMap { $0.table == table.name ? (property, $0) : nil }
            }
            guard let (relationship, membership) = users.first else { preconditionFailure("A join table has a user.") }
            let side = Side(of: relationship, in: new.schema)
            let columns = LinkColumns(
                holder: membership.owner.column, target: membership.member,
                holderPlace: users.dropFirst().first?.1.owner.orderColumn, targetPlace: membership.owner.orderColumn)
            let links = oldLinks(of: side)
            plan.preparation = strayChecks(of: side)
            plan.isKept = serve(links, as: table, columns: columns)
            plan.insertions = { insertions(of: links, into: $0.name, columns: columns) }
            plan.linkSources = Set(links.map(\.table))
            if let first = links.first, plan.linkSources.count == 1, !old.tableNames.contains(first.table) {
                plan.origin = first.table
                keepAddedColumns(of: first.table, in: &plan)
                let pairs = zip(
                    [first.holder.column, first.target.column, first.holder.placeColumn, first.target.placeColumn],
                    [columns.holder, columns.target, columns.holderPlace, columns.targetPlace])
                for case (let former?, let column?) in pairs {
                    plan.continueColumn(.init(name: former, type: .integer64), as: column)
                }
            }
            return plan
        }
    }

    /// Only a join table that is altered in place keeps the columns that were added to it by hand.
    private func keepAddedColumns(of table: String, in plan: inout TablePlan) {
        let added = (catalog.columns[table] ?? []).filter { old.isAddedByHand(column: $0, of: table) }
        guard !dialect.altersTablesInPlace else { return plan.unmodelledColumns = added }
        plan.preparation += added.map {
            Step.refuse(
                "SELECT 1 FROM \(name: table) t WHERE t.\(name: $0) IS NOT NULL LIMIT 1",
                reason: Layout.addedColumnReason($0, of: table))
        }
    }

    /// An expression for each column of a cell. Links that are not in the holders' rows are gathered in a table first.
    func values(of cell: Layout.Cell, holding side: Side, row: SQL, plan: inout TablePlan) -> [String: SQL] {
        plan.preparation += strayChecks(of: side)
        let links = oldLinks(of: side)
        plan.linkSources.formUnion(links.map(\.table))
        let holders = links.flatMap(\.holder.entities).map(\.index)
        let root = new.schema.root(of: side.holder)
        func column(_ value: (OldLinks) -> SQL) -> SQL {
            self.column(
                from: links.flatMap { links in links.holder.entities.map { ($0, value(links)) } }, in: root, row: row)
        }
        let key: SQL
        let place: SQL
        var number: SQL?
        if links.allSatisfy(\.isInHolder), Set(holders).count == holders.count {
            key = column { self.key(of: $0.target, row: row) }
            place = column { links in
                let stored: SQL = "\(row).\(name: links.holder.placeColumn ?? "Z_PK")"
                let isPlain = links.holder.placeColumn != nil && links.target.isWhole
                return isPlain
                    ? stored : "CASE WHEN \(self.key(of: links.target, row: row)) IS NOT NULL THEN \(stored) END"
            }
            if links.allSatisfy({
                $0.target.entityColumn != nil && $0.target.isWhole && keepNumbers($0.target.entities)
            }) {
                number = column { "\(row).\(name: $0.target.entityColumn ?? "")" }
            }
        } else {
            let table = gather(links, of: side, plan: &plan)
            let read = { (column: String) -> SQL in
                "(SELECT g.\(name: column) FROM \(name: table) g WHERE g.HOLDER = \(row).\(.primaryKey))"
            }
            (key, place) = (read("TARGET"), read("PLACE"))
        }
        var values = [cell.column: key]
        if let column = cell.orderColumn { values[column] = place }
        let targets = difference.origins(under: side.target)
        if let column = cell.entityColumn, let first = targets.first {
            values[column] =
                number ?? """
                    (SELECT \(self.number(of: "n", among: targets)) FROM \(old.table(of: first.index)) n \
                    WHERE n.\(.primaryKey) = \(key))
                    """
        }
        return values
    }

    /// The key of an end, or nil where that object is dropped.
    private func key(of end: OldLinks.End, row: SQL) -> SQL {
        let stored: SQL = "\(row).\(name: end.column)"
        return end.isWhole ? stored : "CASE WHEN \(exists(end, row: row)) THEN \(stored) END"
    }

    private func exists(_ end: OldLinks.End, row: SQL) -> SQL {
        """
        EXISTS (SELECT 1 FROM \(old.table(of: end.declared.index)) e \
        WHERE e.\(.primaryKey) = \(row).\(name: end.column) AND \(test(that: "e", isOf: end.entities)))
        """
    }

    private func rows(of links: OldLinks) -> SQL {
        "\(name: links.table) l WHERE \(exists(links.holder, row: "l")) AND \(exists(links.target, row: "l"))"
    }

    /// Returns the name of a table with a row for each holder.
    private func gather(_ links: [OldLinks], of side: Side, plan: inout TablePlan) -> String {
        let name = "LINKS_\(plan.table.name)_\(plan.scratchTables.count)"
        let columns = LinkColumns(holder: "HOLDER", target: "TARGET", holderPlace: "PLACE", targetPlace: nil)
        let table = Layout.Table(
            name: name, columns: columns.names.map { .init(name: $0, type: .integer64) }, keyCount: 2)
        let reason =
            side.forward.map {
                "\(new.schema.qualifiedName(of: $0)) is to-one, and a stored object would have more than one member."
            } ?? side.backward.map {
                "\(new.schema.qualifiedName(of: $0)) has no inverse, and a stored member belongs to more than one object."
            } ?? ""
        plan.scratchTables.append(name)
        plan.preparation +=
            ([table.definition(in: dialect)] + insertions(of: links, into: name, columns: columns)).map(Step.run) + [
                .refuse(
                    "SELECT 1 FROM \(name: name) GROUP BY HOLDER HAVING COUNT(*) > 1 LIMIT 1",
                    reason: "\(reason) Inference drops no link; write a mapping model that chooses.")
            ]
        return name
    }

    /// The statements that copy old links into a table. Members of a relationship that was unordered are placed by
    /// primary key, which is the order that reads gave before.
    private func insertions(of all: [OldLinks], into table: String, columns: LinkColumns) -> [SQL] {
        func place(_ end: KeyPath<OldLinks, OldLinks.End>, in links: OldLinks) -> SQL {
            if let column = links[keyPath: end].placeColumn { return "l.\(name: column)" }
            return all.contains { $0[keyPath: end].placeColumn != nil }
                ? .null : "l.\(name: links[keyPath: end].column)"
        }
        return all.map { links in
            var values: [SQL] = ["l.\(name: links.holder.column)", "l.\(name: links.target.column)"]
            if columns.holderPlace != nil { values.append(place(\.holder, in: links)) }
            if columns.targetPlace != nil { values.append(place(\.target, in: links)) }
            return dialect.insertIfAbsent(
                into: "\(name: table) (\(columns.names.map(SQL.init(name:))))",
                rows: "SELECT \(values) FROM \(rows(of: links))")
        }
    }

    /// Whether the old join table of this name is just what the new one would be.
    private func serve(_ links: [OldLinks], as table: Layout.Table, columns: LinkColumns) -> Bool {
        guard let first = links.first, Set(catalog.columns[table.name] ?? []) == Set(columns.names) else {
            return false
        }
        let isSymmetric = columns.target == Layout.reflexiveColumn || columns.holder == Layout.reflexiveColumn
        return links.count == (isSymmetric ? 2 : 1)
            && links.allSatisfy { $0.table == table.name && $0.holder.isWhole && $0.target.isWhole }
            && (first.holder.column, first.target.column) == (columns.holder, columns.target)
    }

    /// Refuses to drop links between objects that both live on, where a relationship has another destination now.
    private func strayChecks(of side: Side) -> [Step] {
        [side.forward, side.backward].compactMap(\.self).flatMap { relationship in
            origins(of: relationship).flatMap { origin, owners in
                let strays = difference.strays(of: relationship, formerly: origin)
                let reason =
                    "\(new.schema.qualifiedName(of: relationship)) leads to "
                    + "\(new.schema.destination(of: relationship).name) now, and stored objects link to "
                    + "\(strays.map(\.name).joined(separator: " or ")). Inference drops no link; write a mapping model."
                return links(of: origin, owners: owners, members: strays).map {
                    Step.refuse("SELECT 1 FROM \(rows(of: $0)) LIMIT 1", reason: reason)
                }
            }
        }
    }
}
