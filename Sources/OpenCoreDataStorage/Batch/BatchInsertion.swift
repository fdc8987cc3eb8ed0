import OpenCoreDataSchema

/// Adds rows of one entity.
package struct BatchInsertion: Sendable {
    /// What becomes of a new row whose unique values a stored row, or an earlier new one, already has.
    package enum ClashRule: Sendable {
        case fail, skip, update
    }

    package struct Record: Sendable {
        /// With a temporary key.
        package var row: Row
        /// The cells that were given, which are those that replace another row's under `ClashRule.update`.
        package var slots: [Int]

        package init(row: Row, slots: [Int]) {
            self.row = row
            self.slots = slots
        }
    }

    /// Finds the row that holds some values of one uniqueness constraint.
    private struct Index {
        let entity: Entity
        let properties: [Property]
        var positions: [[Value]: Int] = [:]

        /// The row's values for the constraint. Nil if the constraint does not apply to the row.
        func values(of row: Row) -> [Value]? {
            let values = properties.map { row[$0.slot] }
            return values.contains(where: \.isNull) ? nil : values
        }

        mutating func file(_ row: Row, at position: Int?) {
            if let values = values(of: row) { positions[values] = position }
        }
    }

    private let entity: Entity
    private let records: [Record]
    private let rule: ClashRule

    package init(entity: Entity, records: [Record], onClash rule: ClashRule) {
        self.entity = entity
        self.records = records
        self.rule = rule
    }

    func plan(reading reader: some StoreReader) throws -> BatchPlan {
        var plan = BatchPlan()
        for record in rule == .fail ? records : try resolved(reading: reader) {
            if record.row.key.isTemporary {
                plan.changes.inserts.append(record.row)
            } else if !record.slots.isEmpty {
                plan.changes.updates.append(ChangeSet.Update(row: record.row, slots: record.slots))
            } else {
                continue
            }
            plan.keys.append(record.row.key)
        }
        return plan
    }

    /// The stored rows that records could clash with, each with the cells to write, and then the new rows.
    private func resolved(reading reader: some StoreReader) throws -> [Record] {
        var indexes = reader.schema.entities.filter { $0.subtree.contains(entity.index) }.flatMap { holder in
            // A record does not have its derived values yet.
            holder.uniquenessConstraints.filter { !$0.contains(where: \.isDerived) }.map {
                Index(entity: holder, properties: $0)
            }
        }
        var result: [Record] = []
        var stored: [ObjectKey: Int] = [:]
        for number in indexes.indices {
            for row in try reader.rows(matching: rivals(under: indexes[number])) {
                if stored[row.key] == nil {
                    stored[row.key] = result.count
                    result.append(Record(row: row, slots: []))
                }
                indexes[number].file(row, at: stored[row.key])
            }
        }
        for record in records {
            let clashes = indexes.compactMap { index in
                index.values(of: record.row).flatMap { index.positions[$0] }
                    .map { (entity: index.entity, properties: index.properties, position: $0) }
            }
            let position = clashes.first?.position ?? result.count
            if let clash = clashes.last {
                guard rule == .update else { continue }
                // One record cannot stand for two objects, or turn an object into another entity.
                guard clashes.allSatisfy({ $0.position == position }), result[position].row.key.entity == entity.index
                else { throw SaveConflict.uniqueness(clash.entity, clash.properties) }
                for number in indexes.indices { indexes[number].file(result[position].row, at: nil) }
                for slot in record.slots { result[position].row[slot] = record.row[slot] }
                result[position].slots = Set(result[position].slots + record.slots).sorted()
            } else {
                result.append(record)
            }
            for number in indexes.indices { indexes[number].file(result[position].row, at: position) }
        }
        return result
    }

    private func rivals(under index: Index) -> Query {
        let wanted = records.compactMap { index.values(of: $0.row) }
        guard !wanted.isEmpty else { return Query(entity: index.entity, condition: .constant(false)) }
        let tests: [Condition] = index.properties.enumerated().map { column, attribute in
            .member(.attribute(Path(), attribute), Set(wanted.map { $0[column] }), [])
        }
        return Query(entity: index.entity, condition: .and(tests))
    }
}
