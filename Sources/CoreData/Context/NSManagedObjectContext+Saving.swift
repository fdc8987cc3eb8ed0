import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    final func saveChanges() throws {
        guard !isSaving else {
            throw ErrorCode.recursiveSave.error("save() was called while the same context was being saved.")
        }
        processPendingChanges()
        let hasNewMetadata = currentStore()?.unsavedMetadata != nil
        try throwKeptError()
        guard hasChanges || hasNewMetadata else { return }
        let store = try requiredStore()
        let saved: [NotificationKey: [NSManagedObject]]
        do {
            isSaving = true
            defer { isSaving = false }
            try prepareObjects()
            try throwKeptError()
            let written = pending.changed.lazy.filter { $0.isLive || $0.flags.contains(.stored) }
            try store.requireWritable(written.map(\.runtime.entity))
            saved = commit(try write(to: store), origin: store.origin)
        }
        let deleted = saved[.deletedObjects] ?? []
        for key in [NotificationKey.insertedObjects, .updatedObjects, .deletedObjects] {
            for object in saved[key] ?? [] { object.didSave() }
        }
        post(.NSManagedObjectContextDidSave, saved)
        unregister(deleted)
    }

    private func throwKeptError() throws {
        guard let error = keptError else { return }
        let cause = error as NSError
        throw DescribedError(
            domain: cause.domain, code: cause.code,
            userInfo: [
                NSLocalizedDescriptionKey:
                    "The context cannot save until it is reset, because of an earlier error. \(cause.localizedDescription)",
                NSUnderlyingErrorKey: cause,
            ])
    }

    /// Runs `willSave`, the will-save notification and validation, until none of them changes anything more.
    private func prepareObjects() throws {
        pending.unprepared = pending.changed
        defer { pending.unprepared = [] }
        var unvalidated: [NSManagedObject] = []
        var hasPosted = false
        for _ in 0..<Self.roundLimit {
            propagateDeletes()
            processPendingChanges()
            if !pending.unprepared.isEmpty {
                let round = pending.unprepared.filter(\.hasChanges)
                pending.unprepared = []
                for object in round {
                    object.flags.remove(.unprepared)
                    object.willSave()
                }
                unvalidated += round
            } else if !hasPosted {
                hasPosted = true
                NotificationCenter.default.post(name: .NSManagedObjectContextWillSave, object: self)
            } else if !unvalidated.isEmpty {
                unvalidated = []
                try validateObjects()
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

    private func write(to store: NSPersistentStore) throws -> KeyAssignment {
        for object in pending.changed where object.isLive { try object.encodeTransformables() }
        while true {
            var changes = pending.changeSet()
            let metadata = store.unsavedMetadata
            changes.metadata = metadata?.value
            guard changes.hasObjectChanges || metadata != nil else { return KeyAssignment() }
            do {
                let assignment = try store.backing.save(changes)
                if let metadata { store.didSave(metadata) }
                return assignment
            } catch SaveConflict.versions(let keys) {
                try adoptVersions(of: keys.compactMap(registeredObject), from: store.backing)
            } catch SaveConflict.uniqueness(let entity, let properties) {
                throw ErrorCode.constraintConflict.error(
                    "Two objects of \(entity.name) would have the same "
                        + "\(properties.map(\.name).joined(separator: " and ")), which must be unique.")
            }
        }
    }

    /// Another writer that changed only to-many relationships is no conflict. Each retry follows another's save.
    private func adoptVersions(of objects: [NSManagedObject], from store: any Store) throws {
        var conflicts: [NSManagedObject] = []
        for object in objects {
            let committed = object.snapshot ?? object.row
            guard let stored = try store.rows(for: [object.key]).first, stored.version != committed.version,
                try hasSameValues(stored, as: committed, in: store),
                try object.change != .deleted || !hasUnseenMembers(object, in: store)
            else {
                conflicts.append(object)
                continue
            }
            object.row.version = stored.version
            object.snapshot?.version = stored.version
        }
        guard conflicts.isEmpty, !objects.isEmpty else {
            let names = Set(conflicts.map(\.runtime.entity.name)).sorted().joined(separator: ", ")
            throw ErrorCode.mergeConflict.error(
                "\(conflicts.count) of the changed objects (\(names)) were changed or deleted in the store since they "
                    + "were read. Refresh them and save again, or roll back and refresh them.",
                userInfo: [NSAffectedObjectsErrorKey: conflicts])
        }
    }

    /// What this context saved may have been rounded by the store, or have gone to a file.
    private func hasSameValues(_ stored: Row, as committed: Row, in store: any Store) throws -> Bool {
        try stored.changedSlots(since: committed).allSatisfy { slot in
            guard case .external(let name) = stored[slot], case .bytes(let data) = committed[slot] else {
                return stored[slot] == store.storedForm(of: committed[slot])
            }
            return try store.externalData(named: name) == data
        }
    }

    /// Whether another writer gave a deleted object members that its delete rules have not been applied to.
    private func hasUnseenMembers(_ object: NSManagedObject, in store: any Store) throws -> Bool {
        try object.runtime.entity.relationships.contains { relationship in
            guard relationship.kind == .toMany, relationship.isStored,
                relationship.relationship?.deleteRule != .noAction
            else { return false }
            let seen = Set(object.loadedToMany(for: relationship).committedMembers.map(\.key.number))
            return try store.members(of: relationship, owners: [object.key]).joined()
                .contains { !seen.contains($0.key.number) }
        }
    }

    /// Makes the objects clean, and says what was saved.
    private func commit(_ assignment: KeyAssignment, origin: StoreOrigin) -> [NotificationKey: [NSManagedObject]] {
        let (inserted, updated, deleted) = (
            pending.objects(.inserted), pending.objects(.updated), pending.objects(.deleted)
        )
        let reserved = pending.reservedKeys
        pending.removeAll()
        registry.reserve(inserted.count)
        for object in inserted + updated {
            if !object.flags.contains(.stored) || object.hasChangesToWrite { object.row.version += 1 }
            if !reserved.isEmpty { reserved.apply(to: &object.row) }
            assignment.apply(to: &object.row)
            object.commitChanges()
        }
        for object in inserted {
            // A temporary ID that was handed out goes on finding its object.
            if object.runtime.identityLock.withLock({ _ in object.cachedID == nil }) { registry[object.identity] = nil }
            object.assume(object.row.key, origin: origin)
            object.flags.insert(.stored)
            registry[object.identity] = object
        }
        let removed = deleted.filter { $0.flags.contains(.stored) }
        unregister(deleted.filter { !$0.flags.contains(.stored) })
        // They keep their context and their links for `didSave` and the notification, but take no more changes.
        for object in removed { object.flags.insert(.gone) }
        deletionCount += removed.count
        return [.insertedObjects: inserted, .updatedObjects: updated, .deletedObjects: removed]
    }
}
