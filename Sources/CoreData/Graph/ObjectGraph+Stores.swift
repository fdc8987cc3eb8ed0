import OpenCoreDataFoundation
import OpenCoreDataStorage

/// Following the coordinator's stores, which may be added and removed at any time.
extension ObjectGraph {
    /// The stores as they are now. The objects of one that was removed become invalid here, since a later store may
    /// give their keys to others.
    func currentStores() -> StoreList? {
        checkQueue()
        let stores = hooks?.stores
        guard stores !== attachedStores else { return stores }
        let former = attachedStores?.entries.map(\.origin) ?? []
        attachedStores = stores
        let removed = former.filter { stores?.contains($0) != true }
        if !removed.isEmpty { dropObjects(of: Set(removed.map(\.tag)), areAll: removed.count == former.count) }
        events.tellTrackers { $0.noteReset() }
        return stores
    }

    func requiredStores() throws -> StoreList {
        _ = try usableRuntime()
        guard let stores = currentStores() else {
            throw ErrorCode.storeOperation.error("The coordinator has no persistent store. Load or add one first.")
        }
        return stores
    }

    /// Says which store a new object is saved to.
    package func assign(_ object: NSManagedObject, to store: NSPersistentStore) {
        upstream.withStableKeys {
            guard currentStores()?.stores.contains(store) == true else {
                fatalError("The store \(store.label) is not in the context's coordinator.")
            }
            let (id, origin) = (object.objectID, store.origin)
            guard id.isTemporaryID || id.origin === origin else {
                fatalError("This \(object.runtime.entity.name) has a permanent ID in another store.")
            }
            if id.isTemporaryID, object.state.isStored { upstream.assign(object, to: store) }
            object.runtime.identityLock.withLock { _ in object.origin = origin }
        }
    }

    private func dropObjects(of tags: Set<Int>, areAll: Bool) {
        // An ancestor may have saved a new object to one of those stores, while its key is still temporary here.
        let dropsTemporaryKeys = areAll || upstream.isBehind
        let stale = identityMap.objects.filter {
            $0.state.isStored && $0.key.tag.map(tags.contains) ?? dropsTemporaryKeys
        }
        let hasObjectsForThem = pending.changed.contains { object in
            (pending.reservedKeys[object.key].tag ?? object.origin?.tag).map(tags.contains) ?? false
        }
        if hasObjectsForThem || stale.contains(where: \.hasChanges) {
            failSaves(
                with: ErrorCode.storeOperation.error(
                    "The store was removed while the context had unsaved changes to it."))
        }
        invalidate(stale)
        journal?.discard()
        events.noteInvalidation(of: stale)
    }
}
