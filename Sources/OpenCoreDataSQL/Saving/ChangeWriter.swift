import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Writes one change set inside a transaction that its caller holds.
struct ChangeWriter {
    /// Updates that share a statement.
    private struct UpdateGroup {
        let entity: Entity
        let properties: [Property]
        /// Those that a uniqueness constraint covers.
        let constrained: [Property]
        var rows: [Row] = []
    }

    private struct Shape: Hashable {
        let entity: Int
        let slots: [Int]
    }

    let layout: Layout
    let dialect: any SQLDialect
    let connection: any SQLConnection

    private var schema: Schema { layout.schema }

    /// Deletions and vacated values come first, because a unique index is checked row by row.
    func write(_ changes: ChangeSet) throws -> KeyAssignment {
        let keys = try KeyAssignment(changes.inserts.mapBorrowed { $0.key }, schema: schema) {
            try reserveKeys(count: $1, for: $0)
        }
        if let spent = changes.updates.first(where: { $0.row.version == .max })?.row.key {
            throw ErrorCode.fileReadCorrupt.error(
                "The store is damaged: the version of \(schema.entities[spent.entity].name)/p\(spent.number) is out of range."
            )
        }
        let groups = updateGroups(changes.updates)
        for group in groups { try releaseExternalData(of: group.properties, in: group.rows.lazy.map(\.key)) }
        do {
            var stale = try delete(changes.deletions)
            for group in groups {
                let statement =
                    group.constrained.isEmpty
                    ? layout.update(of: group.entity, writing: group.properties)
                    : layout.vacating(group.constrained, of: group.entity)
                stale += try connection.execute(statement, rows: group.rows[...], keys: keys).map { group.rows[$0].key }
            }
            guard stale.isEmpty else { throw SaveConflict.versions(stale) }
            for group in groups where !group.constrained.isEmpty {
                let statement = layout.update(of: group.entity, writing: group.properties)
                try connection.execute(statement, rows: group.rows[...], keys: keys)
            }
            for group in groups { try writeDigits(of: group.properties, in: group.rows) }
            try insert(changes.inserts, keys: keys)
        } catch let violation as UniquenessViolation {
            throw layout.conflict(for: violation)
        }
        var links = LinkWriter(layout: layout, dialect: dialect, connection: connection, keys: keys)
        try links.write(changes)
        return keys
    }

    /// Sets one cell of each row, and leaves its version alone.
    func overwrite(_ attribute: Property, in rows: [Row]) throws {
        let isUnique = schema.entities.contains { $0.uniquenessConstraints.joined().contains(attribute) }
        // Two rows may be exchanging their values.
        let vacated = isUnique ? rows.map { Row(key: $0.key, cellCount: $0.cellCount) } : []
        do {
            try connection.execute(layout.overwriting(attribute), rows: (vacated + rows)[...], keys: KeyAssignment())
            try writeDigits(of: [attribute], in: rows)
        } catch let violation as UniquenessViolation {
            throw layout.conflict(for: violation)
        }
    }

    /// Keys start above the largest in use as well, since the recorded one can lag behind it.
    @discardableResult func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64> {
        guard layout.numbers[entity.root] != 0 else { throw Layout.lacks("a row in Z_PRIMARYKEY", for: entity.name) }
        let (table, number) = (layout.table(of: entity.root), Value.integer(layout.numbers[entity.root]))
        let largest: SQL = "SELECT MAX(\(table).\(.primaryKey)) FROM \(table)"
        if let reservation = dialect.reservation(of: count, inTable: layout.tableNames[entity.root], above: largest) {
            let end = try connection.integers(reservation).reduce(0, +)
            return end + 1 - Int64(count)..<end + 1
        }
        let used = try connection.integers("SELECT Z_MAX, (\(largest)) FROM Z_PRIMARYKEY WHERE Z_ENT = \(bind: number)")
        let last = used.reduce(0, max)
        guard count >= 0, Int64(count) <= ObjectKey.numberLimit - last else {
            throw ErrorCode.save.error("The store has too few primary keys left for \(entity.name).")
        }
        let end = last + Int64(count)
        if end != used.first {
            try connection.execute(
                "UPDATE Z_PRIMARYKEY SET Z_MAX = \(bind: .integer(end)) WHERE Z_ENT = \(bind: number)")
        }
        return last + 1..<end + 1
    }

    private func updateGroups(_ updates: [ChangeSet.Update]) -> [UpdateGroup] {
        var groups: [UpdateGroup] = []
        var positions: [Shape: Int] = [:]
        var last: (shape: Shape, position: Int)?
        updates.forEachBorrowed { update in
            let shape = Shape(entity: update.row.key.entity, slots: update.slots)
            // Most updates are like the one before, and comparing is quicker than hashing.
            if let position = last?.shape == shape ? last?.position : positions[shape] {
                if last?.position != position { last = (shape, position) }
                return groups[position].rows.append(update.row)
            }
            let entity = schema.entities[shape.entity]
            // Derived cells are not written here: the object's copy may be stale, or a value that the app has set.
            let properties = shape.slots.map { entity.cells[$0] }.filter { !$0.isDerived }
            let unique = Set(schema.entities[schema.root(of: entity).subtree].flatMap(\.uniquenessConstraints).joined())
            positions[shape] = groups.count
            groups.append(
                UpdateGroup(
                    entity: entity, properties: properties, constrained: properties.filter(unique.contains),
                    rows: [update.row]))
        }
        return groups
    }

    /// Returns the keys of the rows that are at another version.
    private func delete(_ deletions: [ChangeSet.Deletion]) throws -> [ObjectKey] {
        var stale: [ObjectKey] = []
        let byRoot = Dictionary(grouping: deletions) { schema.entities[$0.key.entity].root }
        for (root, deletions) in byRoot.sorted(by: { $0.key < $1.key }) {
            let entity = schema.entities[root]
            // Record the largest key first, so that it is not issued again after its row is deleted.
            try reserveKeys(count: 0, for: entity)
            let family = schema.entities[entity.subtree].filter { layout.numbers[$0.index] != 0 }
            let cells = family.flatMap(\.ownProperties).flatMap(\.cells)
            try releaseExternalData(of: cells, in: deletions.lazy.map(\.key))
            try deleteDigits(of: cells, in: deletions.lazy.map(\.key))
            let tuples = deletions.flatMap { [$0.key.number, $0.version] }
            let missed = try connection.execute(IntegerBatch(layout.deletion(from: root), width: 2, tuples))
                .map { deletions[$0].key }
            guard !missed.isEmpty else { continue }
            let present = Set(try connection.integers(select([.primaryKey], from: root, keys: missed)))
            stale += missed.filter { present.contains($0.number) }
        }
        return stale
    }

    private func insert(_ rows: [Row], keys: KeyAssignment) throws {
        guard !rows.isEmpty else { return }
        let byEntity = rows.grouped(into: schema.entities.count) { $0.key.entity }
        for (entity, rows) in zip(schema.entities, byEntity) where !rows.isEmpty {
            guard layout.numbers[entity.index] != 0 else {
                throw Layout.lacks("a row in Z_PRIMARYKEY", for: entity.name)
            }
            let width = 2 + entity.cells.count + entity.cells.count { $0.kind == .toOne }
            for (size, run) in dialect.insertionRuns(of: rows, width: width) {
                try connection.execute(layout.insertion(of: entity, rowCount: size), rows: run, keys: keys)
            }
            try insertDigits(of: rows, in: entity, keys: keys)
        }
    }

    private func releaseExternalData(of properties: [Property], in keys: some Sequence<ObjectKey>) throws {
        for property in properties where property.isExternal && property.hasCell {
            let column = SQL(name: layout.cell(of: property).column)
            // A file's name is short; the test spares reading the values that are kept in the row.
            let sql: SQL = "\(select([column], from: property.owner, keys: Array(keys))) AND LENGTH(t0.\(column)) < 64"
            let names: [String] = try connection.values(sql, as: [.external]).joined().compactMap {
                guard case .external(let name) = $0 else { return nil }
                return name
            }
            connection.releaseExternalData(named: names)
        }
    }

    private func select(_ columns: [SQL], from entity: Int, keys: [ObjectKey]) -> SQL {
        QueryCompiler(for: schema.entities[entity], layout: layout, dialect: dialect)
            .select("\(columns.map { "t0.\($0)" as SQL })", primaryKeys: keys.map { .integer($0.number) })
    }
}

extension Layout {
    /// The violation in the model's terms, if the model declares that constraint.
    package func conflict(for violation: UniquenessViolation) -> any Error {
        for entity in schema.entities {
            for properties in entity.uniquenessConstraints {
                let columns = properties.map(qualifiedColumn)
                if Set(columns) == Set(violation.columns) { return SaveConflict.uniqueness(entity, properties) }
            }
        }
        return violation.underlying
    }
}
