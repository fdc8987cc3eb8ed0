import OpenCoreDataSchema
import OpenCoreDataStorage

/// Puts a graph's objects back as an undo record has them.
///
/// It goes through the ordinary setters. So inverses agree even after changes that were not recorded, and the journal
/// records the step for the way back like any other.
struct UndoOperation {
    let graph: ObjectGraph
    let record: UndoRecord

    func run() {
        let returning = record.objects { $0.wasLive == true && !$0.object.isLive }
        let leaving = record.objects { $0.wasLive == false && $0.object.isLive }
        dropGoneMembers()
        dismissPlaceholders(for: returning)
        for object in returning {
            if object.state.isGone { revive(object) } else { graph.insert(object) }
        }
        // The former places can be worked out only while the lists are as the step left them.
        let orders = record.states.flatMap { $0.formerOrders() }
        for state in record.states { state.restoreAttributes() }
        for state in record.states { state.restoreLinks() }
        for order in orders { order.restore() }
        for object in leaving { graph.deleteWithoutCallback(object) }
        for state in record.states where state.object.graph === graph {
            switch state.wasLive {
            case nil: state.object.awake(fromSnapshotEvents: .undoUpdate)
            case true?: state.object.awake(fromSnapshotEvents: .undoDeletion)
            case false?: state.object.awake(fromSnapshotEvents: .undoInsertion)
            }
        }
        graph.hooks?.processPendingChanges()
    }

    /// A member whose deletion was saved has to be out of a list, or adding it again would not count as a change.
    private func dropGoneMembers() {
        for state in record.states {
            for members in state.toManys {
                guard case .toMany(let toMany)? = state.object[attachment: members.relationship] else { continue }
                toMany.dropGoneMembers(listedIn: graph.departures)
            }
        }
    }

    /// Makes an object whose deletion was saved a new one again, with no links and under the key that it had.
    private func revive(_ object: NSManagedObject) {
        guard object.graph == nil, object.state.hasRow else { return }
        object.state.didRevive()
        object.snapshot = nil
        for cell in object.runtime.entity.cells
        where cell.kind == .toOne || object.row.kind(at: cell.slot) == .external {
            object.row.setNull(at: cell.slot)
        }
        graph.register(object)
        if object.key.isTemporary, let reserved = object.cachedID?.key, !reserved.isTemporary {
            graph.pending.reservedKeys.assign(reserved, to: object.key)
            graph.identityMap.addAlias(reserved, for: object)
        }
        graph.markInserted(object)
    }

    /// Removes the faults that were made for the IDs of these objects while they were gone.
    private func dismissPlaceholders(for objects: [NSManagedObject]) {
        let placeholders = objects.filter(\.state.isGone).compactMap { object in
            // A permanent key says all that its ID would, which then need not be made.
            object.key.isTemporary
                ? graph.registeredObject(for: object.objectID) : graph.registeredObject(for: object.key)
        }
        guard !placeholders.isEmpty else { return }
        graph.unregister(placeholders)
        var dismissed = MemberList(placeholders)
        for object in graph.identityMap.objects {
            for case (let index, .destination(let other)?) in object.attachments.enumerated()
            where dismissed.contains(other) {
                object.attachments[index] = nil
            }
        }
    }
}
