import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Writes the changes of an earlier version of the model to the tables of a `LaterVersion`.
struct TranslatingTransaction: SQLTransaction {
    let version: LaterVersion
    let reader: any StoreReader
    let host: OpenTransaction

    private var later: Schema { version.hostSchema }

    func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64> {
        try host.reserveKeys(count: count, for: version.later(entity.index))
    }

    func apply(_ changes: ChangeSet) throws -> KeyAssignment { try apply(changes, isBatch: false) }

    func execute(_ batch: Batch) throws -> BatchOutcome {
        let plan = try batch.plan(reading: reader)
        return plan.outcome(after: try apply(plan.changes, isBatch: true))
    }

    func overwrite(_ attribute: Property, in rows: [Row]) throws {
        let key = try laterKeys(rows.map(\.key))
        try host.overwrite(version.later(attribute), in: rows.map { row(for: $0, key: key, isNew: false) })
    }

    private func apply(_ changes: ChangeSet, isBatch: Bool) throws -> KeyAssignment {
        let translated = try translate(changes)
        if isBatch { try host.history.willUnlink(translated) }
        let assigned: KeyAssignment
        do {
            assigned = try host.apply(translated)
        } catch SaveConflict.versions(let keys) {
            throw SaveConflict.versions(keys.compactMap(version.own))
        } catch SaveConflict.uniqueness(let entity, let properties) {
            guard let own = version.schema.entity(named: entity.name) else {
                throw ErrorCode.constraintConflict.error(
                    "Two objects of \(entity.name) would have the same unique values.")
            }
            throw SaveConflict.uniqueness(own, properties.compactMap(version.own))
        }
        try followNewDeleteRules(for: translated.deletions.map(\.key))
        var keys = KeyAssignment()
        for (own, row) in zip(changes.inserts, translated.inserts) where own.key.isTemporary {
            keys.assign(ObjectKey(entity: own.key.entity, number: assigned[row.key].number), to: own.key)
        }
        return keys
    }

    private func translate(_ changes: ChangeSet) throws -> ChangeSet {
        let rows = changes.inserts + changes.updates.map(\.row)
        let linked = rows.flatMap { row in (0..<row.cellCount).compactMap(row.object) }
        let named: [ObjectKey] = changes.links.flatMap { [[$0.owner], $0.added, $0.removed, $0.order ?? []].joined() }
        let keys: [[ObjectKey]] = [rows.map(\.key), linked, named, changes.deletions.map(\.key)]
        let key = try laterKeys(Array(keys.joined()))
        var result = changes
        result.inserts = changes.inserts.map { row(for: $0, key: key, isNew: true) }
        result.updates = changes.updates.map { update in
            let cells = version.schema.entities[update.row.key.entity].cells
            return ChangeSet.Update(
                row: row(for: update.row, key: key, isNew: false),
                slots: update.slots.map { version.later(cells[$0]).slot }.sorted(),
                isOnlyCheck: update.isOnlyCheck)
        }
        result.deletions = changes.deletions.map { ChangeSet.Deletion(key: key($0.key), version: $0.version) }
        result.links = changes.links.map {
            ChangeSet.Link(
                relationship: version.later($0.relationship), owner: key($0.owner), added: $0.added.map(key),
                removed: $0.removed.map(key), order: $0.order?.map(key))
        }
        return result
    }

    /// An object may be of a new sub-entity, which only its row can tell.
    private func laterKeys(_ keys: [ObjectKey]) throws -> (ObjectKey) -> ObjectKey {
        func plain(_ key: ObjectKey) -> ObjectKey {
            ObjectKey(entity: version.later(key.entity).index, number: key.number)
        }
        let unsure = keys.filter {
            !$0.isTemporary && version.later($0.entity).subtree.count > version.schema.entities[$0.entity].subtree.count
        }
        let rows = try host.reader.rowsByIdentity(for: unsure.map(plain))
        return { [later] in rows[later.identity(of: plain($0))]?.key ?? plain($0) }
    }

    private func row(for own: Row, key: (ObjectKey) -> ObjectKey, isNew: Bool) -> Row {
        let cells = later.entities[key(own.key).entity].cells
        var row = Row(key: key(own.key), cellCount: cells.count)
        row.version = own.version
        for cell in cells {
            guard let slot = version.own(cell)?.slot else {
                if isNew { row[cell.slot] = later.storedDefault(of: cell) }
                continue
            }
            if slot < own.cellCount { row[cell.slot] = own.object(at: slot).map { .object(key($0)) } ?? own[slot] }
        }
        return row
    }

    /// The program knows nothing of the new to-ones that lead to the objects that it has deleted.
    private func followNewDeleteRules(for deleted: [ObjectKey]) throws {
        for toOne in later.properties where toOne.kind == .toOne && toOne.isStored && version.own(toOne) == nil {
            let keys = deleted.filter { later.destination(of: toOne).subtree.contains($0.entity) }
            guard !keys.isEmpty, let inverse = later.storedInverse(of: toOne) else { continue }
            let linking = Query(
                entity: later.owner(of: toOne), condition: Dependencies.condition(reaching: keys, along: [toOne]))
            switch inverse.relationship?.deleteRule {
            case .cascade: _ = try host.execute(.delete(BatchDeletion(queries: [linking])))
            case .nullify:
                var update = BatchUpdate(query: linking)
                update.constants = [(toOne, .null)]
                _ = try host.apply(Batch.update(update).plan(reading: host.reader).changes)
            case .deny where try host.reader.count(matching: linking) > 0:
                throw ErrorCode.relationshipDeniedDelete.error(
                    "\(later.qualifiedName(of: inverse)), which a later version of the model has, denies the deletion.")
            default: break
            }
        }
    }
}
