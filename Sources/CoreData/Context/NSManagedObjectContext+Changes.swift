import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    /// What has happened since the last objects-did-change notification.
    struct Event {
        var touched: [NSManagedObject] = []
        var refreshed: [NSManagedObject] = []
        var invalidated: [NSManagedObject] = []
        /// Deleted objects whose delete rules have yet to be applied.
        var unpropagated: [NSManagedObject] = []
        /// From the start of a save to its end, the new objects that observers were last told of.
        var announced: (objects: [NSManagedObject], set: Set<NSManagedObject>)?
        /// The last result that was fetched with no faults. Apps drop it and look among the registered objects, where
        /// Objective-C's autorelease pool keeps it.
        var materialized: [NSManagedObject] = []
        var isSaveComing: Bool = false
        var isPosting: Bool = false
        var isPropagating: Bool = false
        var isScheduled: Bool = false

        var hasNews: Bool { !(touched.isEmpty && refreshed.isEmpty && invalidated.isEmpty) }
    }

    final func insertObject(_ object: NSManagedObject) {
        checkQueue()
        if object.context === self {
            guard object.change == .deleted, !object.isInaccessible else { return }
            markInserted(object)
            if object.flags.contains(.outdated) { refresh(object, mergeChanges: true) }
            return
        }
        let name = object.runtime.entity.name
        guard object.context == nil else { fatalError("This \(name) belongs to another context.") }
        guard !object.flags.contains(.gone) else {
            fatalError("This \(name) was deleted, rolled back or reset, and cannot be inserted again. Make a new one.")
        }
        guard object.runtime.schema === requiredRuntime.schema else {
            fatalError("This \(name) was made with another model than the context's.")
        }
        object.row.key = object.key
        object.applyTransformableDefaults()
        register(object)
        markInserted(object)
        object.awakeFromInsert()
    }

    final func deleteObject(_ object: NSManagedObject) {
        guard !object.flags.contains(.gone) else { return }
        guard object.context === self else {
            fatalError("This \(object.runtime.entity.name) is not in the context that is asked to delete it.")
        }
        object.fireFault()
        guard object.isLive else { return }
        markDeleted(object)
        // In this order, a fetch inside the callback does not apply the object's delete rules under it.
        object.prepareForDeletion()
        event.unpropagated.append(object)
    }

    final func markInserted(_ object: NSManagedObject) {
        object.formerState?.keepExistence(wasLive: false)
        pending.setChange(object.flags.contains(.stored) ? .updated : .inserted, of: object)
        objectDidChange(object)
    }

    final func markDeleted(_ object: NSManagedObject) {
        object.formerState?.keepExistence(wasLive: true)
        pending.setChange(.deleted, of: object)
        objectDidChange(object)
    }

    final func objectDidChange(_ object: NSManagedObject) {
        guard !object.flags.contains(.gone) else { return }
        if object.change == .none { pending.setChange(.updated, of: object) }
        pending.noteChange(of: object)
        if !object.flags.contains(.unprepared) {
            object.flags.insert(.unprepared)
            if isSaving { pending.unprepared.append(object) }
        }
        touch(object)
    }

    final func touch(_ object: NSManagedObject) {
        guard !object.flags.contains(.touched) else { return }
        object.flags.insert(.touched)
        event.touched.append(object)
        scheduleEndOfEvent()
    }

    /// A main-queue context that is used directly has no `perform` to end its event.
    final func scheduleEndOfEvent() {
        guard !event.isScheduled, queue === WorkQueue.main, queue.isCurrent else { return }
        event.isScheduled = true
        queue.async { [weak self] in
            self?.event.isScheduled = false
            self?.processPendingChanges()
            self?.endEvent()
        }
    }

    /// Ends a `perform` block, or a turn of the main queue.
    final func endEvent() {
        endUndoEvent()
        event.materialized = []
    }

    final func finishEvent() {
        checkQueue()
        if parent != nil { adoptResolutions() }
        // Results are to show a change of stores without being asked.
        if !trackers.isEmpty { _ = currentStores() }
        if propagatesDeletesAtEndOfEvent { propagateDeletes() }
        tellWatchers()
        journal?.register()
        // An observer that fetches or saves comes back here. Its changes go into the next round.
        guard !event.isPosting else { return }
        event.isPosting = true
        defer { event.isPosting = false }
        for _ in 0..<Self.roundLimit {
            guard event.hasNews || trackersHaveNews else { return }
            postChanges()
            if propagatesDeletesAtEndOfEvent { propagateDeletes() }
            tellWatchers()
            journal?.register()
        }
    }

    private func postChanges() {
        var changes: [NotificationKey: [NSManagedObject]] = [
            .refreshedObjects: event.refreshed, .invalidatedObjects: event.invalidated,
        ]
        var (inserted, updated, deleted): ([NSManagedObject], [NSManagedObject], [NSManagedObject]) = ([], [], [])
        for object in event.touched {
            object.flags.remove(.touched)
            switch (object.isLive, object.flags.contains(.announced)) {
            case (true, false): inserted.append(object)
            case (true, true): if object.hasChanges { updated.append(object) }
            case (false, true): deleted.append(object)
            case (false, false): break
            }
            if object.isLive { object.flags.insert(.announced) } else { object.flags.remove(.announced) }
        }
        tellTrackers { [event.touched, event.refreshed, event.invalidated].forEach($0.note) }
        (event.touched, event.refreshed, event.invalidated) = ([], [], [])
        tellTrackers { if $0.hasNews { $0.deliverNews() } }
        // A fault made for the ID of an object that is gone turns out deleted too, and is not listed beside it.
        var seen = KeyMap<Bool>()
        deleted = deleted.filter { seen.insert(true, forKey: $0.runtime.schema.identity(of: $0.key)) }
        (changes[.insertedObjects], changes[.updatedObjects], changes[.deletedObjects]) = (inserted, updated, deleted)
        changes = changes.filter { !$0.value.isEmpty }
        if !changes.isEmpty { post(.NSManagedObjectContextObjectsDidChange, changes) }
    }
}
