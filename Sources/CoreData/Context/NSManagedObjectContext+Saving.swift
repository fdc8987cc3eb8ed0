import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    final func saveChanges() throws {
        guard !isSaving else {
            throw ErrorCode.recursiveSave.error("save() was called while the same context was being saved.")
        }
        event.isSaveComing = true
        defer { (event.isSaveComing, event.announced) = (false, nil) }
        processPendingChanges()
        let hasNewMetadata =
            currentStores()?.entries.contains { $0.store.unsavedMetadata != nil } == true && parent == nil
        try settleDoubtfulSave()
        try throwKeptError()
        guard hasChanges || hasNewMetadata else {
            return post(
                .NSManagedObjectContextDidSave, [.insertedObjects: [], .updatedObjects: [], .deletedObjects: []])
        }
        let stores = try requiredStores()
        let saved: [NotificationKey: [NSManagedObject]]
        do {
            isSaving = true
            defer { isSaving = false }
            saved = try write(to: stores)
        } catch {
            doubtfulSave = CommitDoubt.carried(by: error)
            throw error
        }
        advanceRevision()
        let (deleted, tokens) = (saved[.deletedObjects] ?? [], tokensOfSave)
        for key in [NotificationKey.insertedObjects, .updatedObjects, .deletedObjects] {
            for object in saved[key] ?? [] { object.didSave() }
        }
        post(.NSManagedObjectContextDidSave, saved, beside: tokens)
        // Were the set the last to hold them, the objects would be freed in its order, which scatters the heap.
        event.announced = nil
        unregister(deleted)
        let ids = saved.mapValues { objects in
            objects.map { object in
                object.key.isTemporary
                    ? objectID(for: object.key)
                    : NSManagedObjectID(key: object.key, runtime: object.runtime, origin: stores.origin(of: object.key))
            }
        }
        publish(
            SavedIDs(
                inserted: ids[.insertedObjects] ?? [], updated: ids[.updatedObjects] ?? [],
                deleted: ids[.deletedObjects] ?? [], areInsertsDistinct: true))
        if trackersHaveNews { processPendingChanges() }
    }

    /// The changes are still pending, so they must not be sent again if they were written after all.
    private func settleDoubtfulSave() throws {
        guard let doubt = doubtfulSave else { return }
        if try doubt.wasCommitted() {
            lastingError = ErrorCode.save.error("The save that lost its connection was written after all.")
        }
        doubtfulSave = nil
    }

    /// Runs `willSave`, the will-save notification and validation, until none of them changes anything more.
    private func prepareObjects(isFirstAttempt: Bool) throws {
        pending.unprepared =
            isFirstAttempt ? pending.changed : pending.changed.filter { $0.flags.contains(.unprepared) }
        defer { pending.unprepared = [] }
        var needsValidation = pending.count > 0
        var hasPosted = !isFirstAttempt
        for _ in 0..<Self.roundLimit {
            propagateDeletes()
            processPendingChanges()
            if !pending.unprepared.isEmpty {
                var round = exchange(&pending.unprepared, with: [])
                round.removeAll { !$0.hasChanges }
                for object in round {
                    object.flags.remove(.unprepared)
                    object.willSave()
                }
                if !round.isEmpty { needsValidation = true }
            } else if !hasPosted {
                hasPosted = true
                NotificationCenter.default.post(name: .NSManagedObjectContextWillSave, object: self)
            } else if withoutUndo(reconcileInverses) {
                continue
            } else if needsValidation {
                needsValidation = false
                if validatesOnSave { try validateObjects() }
            } else {
                return
            }
        }
        let names = Set(pending.unprepared.map(\.runtime.entity.name)).sorted().joined(separator: ", ")
        throw ErrorCode.recursiveSave.error(
            "Objects of \(names) were still changing after \(Self.roundLimit) rounds of willSave and validation. "
                + "Set a value there only when it differs, or use a primitive accessor.")
    }

    private func validateObjects() throws {
        var failures: [any Error] = []
        for object in pending.changed {
            do {
                switch object.change {
                case .inserted: try object.validateForInsert()
                case .updated: try object.validateForUpdate()
                case .deleted where !object.isInaccessible: try object.validateForDelete()
                case .deleted, .none: break
                }
            } catch {
                failures.append(error)
            }
        }
        // A value that could not be loaded is the cause of whatever validation found.
        try throwKeptError()
        try NSError.throwValidation(failures)
    }

    /// Prepares and writes, and does both again whenever the merge policy has dealt with a conflict.
    private func write(to stores: StoreList) throws -> [NotificationKey: [NSManagedObject]] {
        var firstWritten: Set<ObjectIdentifier>?
        for attempt in 0..<Self.roundLimit {
            try prepareObjects(isFirstAttempt: attempt == 0)
            try throwKeptError()
            savedPositions = [:]
            for object in pending.changed where object.isLive { try object.encodeTransformables() }
            let saved: [NotificationKey: [NSManagedObject]]? = try holdingAncestors {
                if adoptResolutions() { return nil }
                do {
                    let assignment = try parent.map { try ChildSave(from: self, into: $0).run() } ?? send(to: stores)
                    defer { parent?.processPendingChanges() }
                    return commit(assignment, in: stores)
                } catch let conflict as SaveConflict {
                    let edited = firstWritten ?? Set(pending.checked.map(ObjectIdentifier.init))
                    firstWritten = edited
                    try withoutUndo { try holdingObservers { try resolve(conflict, edited: edited) } }
                    return nil
                } catch let split as SplitWrite {
                    // Saving again would write that part twice.
                    keep(split.error)
                    throw split.error
                }
            }
            if let saved { return saved }
        }
        throw ErrorCode.mergeConflict.error("The save still met conflicts after \(Self.roundLimit) attempts.")
    }

    private func send(to stores: StoreList) throws -> KeyAssignment {
        guard let backing = stores.direct else { return try RoutedSave(self, to: stores).run() }
        let store = stores.entries[0].store
        let written = pending.changed.lazy.filter { $0.isLive || $0.flags.contains(.stored) }
        try store.requireWritable(written.map(\.runtime.entity))
        var changes = pending.changeSet()
        let metadata = store.unsavedMetadata
        changes.metadata = metadata?.value
        changes.author = author
        guard changes.hasObjectChanges || metadata != nil else { return KeyAssignment() }
        let assignment = try backing.save(changes)
        store.didSave(metadata)
        savedPositions[backing.identifier] = assignment.transactionNumber
        return assignment
    }

    /// Makes the objects clean, and says what was saved.
    private func commit(_ assignment: KeyAssignment, in stores: StoreList) -> [NotificationKey: [NSManagedObject]] {
        var (inserted, updated): ([NSManagedObject], [NSManagedObject]) = ([], [])
        var (removed, unsaved): ([NSManagedObject], [NSManagedObject]) = ([], [])
        for object in pending.changed {
            switch object.change {
            case .inserted: inserted.append(object)
            case .updated: updated.append(object)
            case .deleted where object.flags.contains(.stored): removed.append(object)
            case .deleted, .none: unsaved.append(object)
            }
        }
        // Versions are the store's, so a save into a parent leaves them.
        // A custom store need not count a check, or go on from a returning object's version, and to be ahead of it
        // would hide the next conflict.
        func isCustom(_ object: NSManagedObject) -> Bool {
            stores.direct == nil
                && pending.reservedKeys[object.key].tag.flatMap { stores[tag: $0] }?.store is NSIncrementalStore
        }
        for object in inserted where object.row.version > 0 && isCustom(object) { object.row.version = 0 }
        let checked = pending.merelyWatched.filter { !isCustom($0) }
        let written = parent == nil ? inserted + updated.filter(\.hasChangesToWrite) + checked : []
        let reserved = pending.reservedKeys
        let hasChildren = !children.all.isEmpty
        let resolution = hasChildren ? resolution { assignment[reserved[$0.key]] } : nil
        pending.removeAll()
        readFailures = ReadFailures()
        if hasChildren || TemporaryKey.areInUse {
            var renewal = Renewal()
            for object in inserted { renewal.assign(assignment[reserved[object.key]], to: object.key) }
            if hasChildren {
                renewal.steps = written.map { (assignment[reserved[$0.key]], $0.row.version..<$0.row.version + 1) }
            }
            renewal.resolution = resolution
            announce(renewal)
        }
        for object in written { object.row.version += 1 }
        registry.reserve(inserted.count { $0.key.isTemporary })
        for object in [inserted, updated].joined() {
            if !reserved.isEmpty { reserved.apply(to: &object.row) }
            assignment.apply(to: &object.row)
            if parent != nil { noteTemporaryLinks(in: object.row) }
            object.commitChanges()
        }
        for object in inserted {
            object.flags.insert(.stored)
            // An object whose deletion was undone has come back under its key.
            if object.key == object.row.key, !object.key.isTemporary, object.origin != nil { continue }
            // A temporary ID that was handed out goes on finding its object, also as a URI.
            let (former, key) = (object.key, object.row.key)
            if object.assume(key, origin: stores.origin(of: key)), former != key {
                registry.addAlias(former, for: object)
            }
        }
        tellTrackers { $0.noteNewKeys(of: inserted) }
        tellTrackers { $0.noteSave() }
        unregister(unsaved)
        // They keep their context and their links for `didSave` and the notification, but take no more changes.
        for object in removed { object.flags.insert(.gone) }
        deletionCount += removed.count
        return [.insertedObjects: inserted, .updatedObjects: updated, .deletedObjects: removed]
    }
}
