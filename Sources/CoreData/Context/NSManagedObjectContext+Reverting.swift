import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    final func discardChanges() {
        checkQueue()
        publishDiscarding()
        journal?.discard()
        (doubtfulSave, readFailures) = (nil, ReadFailures())
        let (stored, unsaved) = (
            pending.changed.filter { $0.flags.contains(.stored) },
            pending.changed.filter { !$0.flags.contains(.stored) }
        )
        let outdated = stored.filter { $0.isInaccessible || $0.flags.contains(.outdated) }
        event.unpropagated = []
        pending.removeAll()
        for object in stored { object.discardChanges() }
        for object in outdated { object.dropValues(keepingTransients: true) }
        for object in stored {
            if object.flags.contains(.announced) { event.refreshed.append(object) } else { touch(object) }
        }
        for object in unsaved { touch(object) }
        unregister(unsaved)
        for object in stored where !object.isFault { object.awake(fromSnapshotEvents: .rollback) }
        processPendingChanges()
    }

    final func forgetObjects() {
        checkQueue()
        publishDiscarding()
        resolutions = []
        let objects = registry.objects
        invalidate(objects)
        journal?.discard()
        registry.removeAll()
        temporaryLinkOwners = []
        pending.removeAll()
        (event.touched, event.refreshed, event.invalidated, event.unpropagated) = ([], [], [], [])
        (lastingError, readFailures, doubtfulSave, event.materialized) = (nil, ReadFailures(), nil, [])
        advanceRevision()
        tellTrackers { $0.noteReset() }
        NotificationCenter.default.post(
            name: .NSManagedObjectContextObjectsDidChange, object: self,
            userInfo: [NSInvalidatedAllObjectsKey: objects.map(\.objectID)])
        if trackersHaveNews { processPendingChanges() }
    }

    final func invalidate(_ objects: [NSManagedObject]) {
        for object in objects {
            object.turnIntoFault()
            object.flags.remove(.announced)
        }
        unregister(objects)
    }

    final func refreshObject(_ object: NSManagedObject, keepingChanges: Bool) {
        checkQueue()
        guard !object.flags.contains(.gone) else { return }
        guard object.context === self else {
            fatalError("This \(object.runtime.entity.name) is not in the context that is asked to refresh it.")
        }
        // A new object has nothing stored to go back to, and a deletion is not a value.
        if object.change == .inserted, !keepingChanges { object.flags.insert(.fault) }
        if object.change == .deleted, object.flags.contains(.stored) { object.flags.insert(.outdated) }
        guard object.change == .none || object.change == .updated else { return }
        tellTrackers { $0.note(stored: [object.key]) }
        let wasAwake = !object.isFault
        if !keepingChanges, object.change == .updated {
            object.revertRelationships()
            object.revertAttributes()
            // What is left is the loss of links to deleted objects, which has to be saved.
            if !object.hasPersistentChangedValues { pending.setChange(.none, of: object) }
        }
        if object.change == .none {
            object.flags.remove(.unprepared)
            object.flags.remove(.unindexed)
            readFailures.didRefresh(object)
            object.dropValues(keepingTransients: keepingChanges)
        } else {
            readFailures.didRefresh(object)
            keepingError(of: object) { try holdingAncestors { try reload(object) } }
        }
        guard wasAwake, object.isLive else { return }
        event.refreshed.append(object)
        scheduleEndOfEvent()
    }

    private func reload(_ object: NSManagedObject) throws {
        let store = try reader()
        guard object.context === self else { return }
        // When the row is gone the edits are kept, and the next save reports the conflict.
        guard let row = try store.rows(for: [object.key]).first else { return }
        object.rebase(on: row)
        pending.noteChange(of: object)
        object.awake(fromSnapshotEvents: .refresh)
    }
}
