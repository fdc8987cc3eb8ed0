import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    /// Says which of the coordinator's stores a new object is saved to.
    ///
    /// Without it, the object goes to the store of the objects that it is linked to, or else to the first writable one
    /// that has its entity. An object with a permanent ID has its store already, and cannot be moved.
    public func assign(_ object: Any, to store: NSPersistentStore) {
        guard let object = object as? NSManagedObject, object.context === self else {
            fatalError("Only an object of this context can be assigned to a store.")
        }
        holdingAncestors {
            guard currentStores()?.stores.contains(store) == true else {
                fatalError("The store \(store.label) is not in the context's coordinator.")
            }
            let (id, origin) = (object.objectID, store.origin)
            guard id.isTemporaryID || id.origin === origin else {
                fatalError("This \(object.runtime.entity.name) has a permanent ID in another store.")
            }
            if let parent, id.isTemporaryID, object.flags.contains(.stored) {
                parent.assign(parent.object(for: object.key), to: store)
            }
            object.runtime.identityLock.withLock { _ in object.origin = origin }
        }
    }

    /// Notices stores that were removed, whose keys may mean other objects in a later one.
    final func currentStores() -> StoreList? {
        checkQueue()
        let stores = persistentStoreCoordinator?.stores
        guard stores !== attachedStores else { return stores }
        let former = attachedStores?.entries.map(\.origin) ?? []
        attachedStores = stores
        let removed = former.filter { stores?.contains($0) != true }
        if !removed.isEmpty { dropObjects(of: Set(removed.map(\.tag)), areAll: removed.count == former.count) }
        tellTrackers { $0.noteReset() }
        return stores
    }

    final func requiredStores() throws -> StoreList {
        _ = try usableRuntime()
        guard let stores = currentStores() else {
            throw ErrorCode.storeOperation.error("The coordinator has no persistent store. Load or add one first.")
        }
        return stores
    }

    /// What the context reads. A save has to see the newest rows, whatever generation is pinned.
    final func reader(matchingChanges: Bool = true) throws -> any StoreReader {
        let stores = try requiredStores()
        if let parent {
            return ParentReader(stores: stores, child: self, parent: parent, matchesChanges: matchingChanges)
        }
        if let direct = stores.direct, !generation.isPinned { return direct }
        return try stores.reader(for: self, pinnedBy: isSaving ? nil : generation)
    }

    /// Moves on to the stores' newest state.
    final func advanceRevision() {
        revision += 1
        generation.advance()
    }

    private func dropObjects(of tags: Set<Int>, areAll: Bool) {
        // An ancestor's new object may have been saved to one of the stores since this context last heard of it.
        let doubtsTemporaryKeys = areAll || inbox.withLock { $0.size > 0 }
        let stale = registry.objects.filter {
            $0.flags.contains(.stored) && $0.key.tag.map(tags.contains) ?? doubtsTemporaryKeys
        }
        let isBoundForThem = pending.changed.contains { object in
            (pending.reservedKeys[object.key].tag ?? object.origin?.tag).map(tags.contains) ?? false
        }
        if isBoundForThem || stale.contains(where: \.hasChanges) {
            keep(ErrorCode.storeOperation.error("The store was removed while the context had unsaved changes to it."))
        }
        invalidate(stale)
        journal?.discard()
        event.invalidated += stale
    }
}
