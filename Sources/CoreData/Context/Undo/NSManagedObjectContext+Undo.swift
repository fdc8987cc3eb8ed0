import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    /// Makes changes that cannot be undone, with those of their delete rules. Earlier steps stay on the stack.
    final func withoutUndo<Result>(_ body: () throws -> Result) rethrows -> Result {
        guard journal != nil, propagatesDeletesAtEndOfEvent else { return try suspendingJournal(body) }
        propagateDeletes()
        return try suspendingJournal {
            defer { propagateDeletes() }
            return try body()
        }
    }

    /// `withoutUndo` for a body that deletes nothing.
    final func suspendingJournal<Result>(_ body: () throws -> Result) rethrows -> Result {
        guard let journal, !journal.isSuspended else { return try body() }
        journal.isSuspended = true
        defer { journal.isSuspended = false }
        return try body()
    }

    final func startJournal(for manager: UndoManager?) {
        guard manager !== journal?.manager else { return }
        if let journal { journal.manager.remove(journal) }
        journal = manager.map { UndoJournal(manager: $0, context: self) }
        for object in registry.objects { object.flags.insert(.journaled) }
    }

    /// Makes one step of what has happened since the last.
    final func endUndoEvent() {
        journal?.registerPendingUndo()
        journal?.manager.endEvent()
    }

    // MARK: Recording deletions

    /// Adds what the deleted objects still have but a save will take: their files, and the links that no rule broke.
    final func keepRemains(in record: UndoRecord) {
        let deleted = record.objects { $0.wasLive == true && $0.object.change == .deleted }
        guard let schema = deleted.first?.runtime.schema else { return }
        for group in deleted.groupedByEntity {
            let entity = group[0].runtime.entity
            for attribute in entity.cells where attribute.isExternal {
                for object in group { record[object].keepValue(of: attribute) }
            }
            for relationship in entity.relationships { keepLinks(of: group, by: relationship, in: record) }
        }
        for relationship in schema.properties
        where relationship.isRelationship && relationship.isStored && schema.inverse(of: relationship) == nil {
            let targets = deleted.filter { schema.destination(of: relationship).subtree.contains($0.key.entity) }
            if !targets.isEmpty { keepingError { try keepLinks(to: targets, by: relationship, in: record) } }
        }
    }

    private func keepLinks(of owners: [NSManagedObject], by relationship: Property, in record: UndoRecord) {
        if relationship.isStored { keepingError { _ = try loadDestinations(of: relationship, owners: owners) } }
        let inverse = requiredRuntime.schema.inverse(of: relationship)
        for owner in owners {
            for other in owner.destinations(of: relationship) {
                record[owner].keepLink(to: other, by: relationship)
                if let inverse, inverse.kind == .toMany, other.has(inverse) {
                    record[other].keepLink(to: owner, by: inverse)
                }
            }
        }
    }

    /// Without an inverse, only a search finds the owners.
    private func keepLinks(to targets: [NSManagedObject], by relationship: Property, in record: UndoRecord) throws {
        let entity = requiredRuntime.schema.owner(of: relationship)
        var owners = pending.family(of: entity)?.objects.filter { $0.has(relationship) } ?? []
        let stored = targets.filter { $0.flags.contains(.stored) }
        if !stored.isEmpty {
            owners += try holdingAncestors {
                let condition = Dependencies.condition(reaching: stored.map(\.key), along: [relationship])
                return try reader().rows(matching: Query(entity: entity, condition: condition)).map(object(for:))
            }
        }
        var wanted = MemberList(targets)
        for owner in owners {
            for target in owner.destinations(of: relationship) where wanted.contains(target) {
                record[owner].keepLink(to: target, by: relationship)
            }
        }
    }

    // MARK: Restoring

    /// Puts the objects back as the record has them. The journal sees that as changes, which give the opposite step.
    final func restore(_ record: UndoRecord) {
        let returning = record.objects { $0.wasLive == true && !$0.object.isLive }
        let leaving = record.objects { $0.wasLive == false && $0.object.isLive }
        // A member whose deletion was saved has to be out of a list before it can be added as a change.
        for state in record.states {
            for members in state.toManys {
                guard case .toMany(let toMany)? = state.object[attachment: members.relationship] else { continue }
                toMany.dropGoneMembers(deletionCount: deletionCount)
            }
        }
        dismissStandIns(for: returning)
        for object in returning {
            if object.flags.contains(.gone) { revive(object) } else { insertObject(object) }
        }
        for state in record.states { state.restoreAttributes() }
        for state in record.states { state.restoreLinks() }
        for state in record.states { state.restoreOrders() }
        for object in leaving { withdraw(object) }
        for state in record.states where state.object.context === self {
            switch state.wasLive {
            case nil: state.object.awake(fromSnapshotEvents: .undoUpdate)
            case true?: state.object.awake(fromSnapshotEvents: .undoDeletion)
            case false?: state.object.awake(fromSnapshotEvents: .undoInsertion)
            }
        }
        processPendingChanges()
    }

    /// Deletes without `prepareForDeletion`, whose changes have been made already.
    final func withdraw(_ object: NSManagedObject) {
        object.fireFault()
        guard object.isLive else { return }
        markDeleted(object)
        event.unpropagated.append(object)
    }

    /// Makes an object whose deletion was saved a new one again, with no links and under the key that it had.
    private func revive(_ object: NSManagedObject) {
        guard object.context == nil, object.flags.contains(.hasRow) else { return }
        // It is still listed if another writer's deletion was merged over its own change.
        object.flags = object.flags.intersection(.listed).union(.hasRow)
        object.change = .none
        object.snapshot = nil
        for cell in object.runtime.entity.cells
        where cell.kind == .toOne || object.row.kind(at: cell.slot) == .external {
            object.row.setNull(at: cell.slot)
        }
        register(object)
        if object.key.isTemporary, let reserved = object.cachedID?.key, !reserved.isTemporary {
            pending.reservedKeys.assign(reserved, to: object.key)
            registry.addAlias(reserved, for: object)
        }
        markInserted(object)
    }

    /// Removes the faults that were made for the IDs of objects while those were gone.
    private func dismissStandIns(for objects: [NSManagedObject]) {
        let standIns = objects.compactMap { object -> NSManagedObject? in
            guard object.flags.contains(.gone) else { return nil }
            // A permanent key says all that its ID would, which then need not be made.
            return object.key.isTemporary ? registeredObject(for: object.objectID) : registeredObject(for: object.key)
        }
        guard !standIns.isEmpty else { return }
        unregister(standIns)
        var dismissed = MemberList(standIns)
        for object in registry.objects {
            for case (let index, .destination(let other)?) in object.attachments.enumerated()
            where dismissed.contains(other) {
                object.attachments[index] = nil
            }
        }
    }
}
