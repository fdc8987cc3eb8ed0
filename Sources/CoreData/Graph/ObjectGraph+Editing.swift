import OpenCoreDataSchema
import OpenCoreDataStorage

/// Inserting, deleting and changing objects, and processing those changes.
extension ObjectGraph {
    /// Adds a new object, or takes back the deletion of one of this graph's.
    package func insert(_ object: NSManagedObject) {
        checkQueue()
        if object.graph === self {
            guard object.change == .deleted, !object.isInaccessible else { return }
            markInserted(object)
            if object.state.isOutdated { hooks?.refresh(object, mergeChanges: true) }
            return
        }
        var name: String { object.runtime.entity.name }
        guard object.graph == nil else { fatalError("This \(name) belongs to another context.") }
        guard !object.state.isGone else {
            fatalError("This \(name) was deleted, rolled back or reset, and cannot be inserted again. Make a new one.")
        }
        guard object.runtime.schema === runtime?.schema ?? requiredRuntime.schema else {
            fatalError("This \(name) was made with another model than the context's.")
        }
        object.row.key = object.key
        object.applyTransformableDefaults()
        register(object)
        markInserted(object)
        // A fetch in there processes pending changes, and observers must not meet the object before it is set up.
        events.holdingPosts(true, object.awakeFromInsert)
    }

    /// Marks an object for deletion. Its delete rules are applied when changes are processed.
    package func delete(_ object: NSManagedObject) {
        guard !object.state.isGone else { return }
        guard object.graph === self else {
            fatalError("This \(object.runtime.entity.name) is not in the context that is asked to delete it.")
        }
        object.fireFault()
        guard object.isLive else { return }
        markDeleted(object)
        // Queue the delete rules only after `prepareForDeletion`. A fetch inside it processes pending changes, and
        // would otherwise clear the relationships that the callback is reading.
        object.prepareForDeletion()
        unpropagated.append(object)
    }

    /// Deletes without `prepareForDeletion`, for an object whose callback has made its changes already.
    func deleteWithoutCallback(_ object: NSManagedObject) {
        object.fireFault()
        guard object.isLive else { return }
        markDeleted(object)
        unpropagated.append(object)
    }

    /// Makes the next save check the object's version, even if it has no change.
    package func lock(_ object: NSManagedObject) {
        guard object.graph === self else { return }
        object.fireFault()
        pending.locked.append(object)
    }

    func markInserted(_ object: NSManagedObject) {
        object.keepFormerState { $0.keepExistence(wasLive: false) }
        pending.setChange(object.state.isStored ? .updated : .inserted, of: object)
        objectDidChange(object)
    }

    private func markDeleted(_ object: NSManagedObject) {
        object.keepFormerState { $0.keepExistence(wasLive: true) }
        pending.setChange(.deleted, of: object)
        objectDidChange(object)
    }

    func objectDidChange(_ object: NSManagedObject) {
        guard !object.state.isGone else { return }
        if object.change == .none { pending.setChange(.updated, of: object) }
        pending.noteChange(of: object)
        if object.state.markUnprepared() { activeSave?.needsPreparing(object) }
        events.touch(object)
    }

    /// Applies delete rules, registers undo, and tells observers, until those make no further change.
    package func processChanges() {
        checkQueue()
        // Notice stores that were added or removed, so that results controllers update without a new fetch.
        if events.hasTrackers { _ = currentStores() }
        finishEdits()
        guard events.canPost else { return }
        for _ in 0..<Self.roundLimit {
            guard events.hasChangesToPost else { return }
            events.post {
                hooks?.objectsDidChange($0)
            } then: {
                finishEdits()
            }
        }
    }

    private func finishEdits() {
        if !unpropagated.isEmpty, hooks?.propagatesDeletesAtEndOfEvent != false { propagateDeletes() }
        events.dueWatchers.tell()
        // Posts are held in the middle of an edit, which must stay one undo action.
        if !events.isPostingHeld { journal?.register() }
    }

    /// Ends a `perform` block, or a turn of the main queue.
    func endEvent() {
        endUndoEvent()
        if pending.count == 0 { readFailures.dropThoseOfOutages() }
        events.releaseLastResult()
        upstream.eventDidEnd()
    }
}
