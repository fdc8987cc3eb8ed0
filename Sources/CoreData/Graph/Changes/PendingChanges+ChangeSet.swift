import OpenCoreDataSchema
import OpenCoreDataStorage

extension PendingChanges {
    func changeSet() -> ChangeSet {
        var changes = ChangeSet()
        var (lastRank, isInOrder) = (Int64.min, true)
        changed.forEachBorrowed { object in
            switch object.change {
            case .inserted:
                changes.inserts.append(object.row)
                let rank = object.row.key.rank
                (isInOrder, lastRank) = (isInOrder && lastRank <= rank, rank)
            case .updated where object.hasChangesToWrite:
                let slots = object.snapshot.map(object.row.changedSlots) ?? []
                changes.updates.append(ChangeSet.Update(row: object.row, slots: slots))
            case .deleted where object.state.isStored && !object.isInaccessible:
                changes.deletions.append(ChangeSet.Deletion(key: object.key, version: object.row.version))
                return
            default:
                return
            }
            if !object.attachments.isEmpty { changes.links += links(of: object) }
        }
        changes.updates += lockedOnly.map { ChangeSet.Update(row: $0.row, slots: [], isOnlyCheck: true) }
        // Unsaved objects sort by age, so that is the order in which they must get their keys.
        if !isInOrder { changes.inserts.sort { $0.key.rank < $1.key.rank } }
        if !reservedKeys.isEmpty {
            for index in changes.inserts.indices { reservedKeys.apply(to: &changes.inserts[index]) }
            for index in changes.updates.indices { reservedKeys.apply(to: &changes.updates[index].row) }
        }
        return changes
    }

    private func links(of object: NSManagedObject) -> [ChangeSet.Link] {
        func keys(_ members: [NSManagedObject]) -> [ObjectKey] { members.filter(\.isLive).map { reservedKeys[$0.key] } }
        return object.runtime.entity.relationships.compactMap { relationship in
            guard relationship.isStored, case .toMany(let toMany)? = object[attachment: relationship], toMany.isChanged
            else { return nil }
            return ChangeSet.Link(
                relationship: relationship, owner: reservedKeys[object.key], added: keys(toMany.additions),
                removed: toMany.removals.map(\.key).filter { !$0.isTemporary }, order: toMany.newOrder.map(keys)
            )
        }
    }
}
