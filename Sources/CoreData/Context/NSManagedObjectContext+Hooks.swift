import Foundation
import OpenCoreDataFoundation
import OpenCoreDataStorage

/// What the graph and the operations ask of their context. The overridable methods and the settings are the class's own.
extension NSManagedObjectContext: ContextHooks {
    final var author: Author { Author(name: transactionAuthor ?? root.transactionAuthor, contextName: name) }

    final var stores: StoreList? { persistentStoreCoordinator?.stores }

    final func modelRuntime() throws -> ModelRuntime {
        guard let coordinator = persistentStoreCoordinator else {
            throw ErrorCode.general.error("The context has no persistent store coordinator. Set one before using it.")
        }
        return try coordinator.runtime.get()
    }

    final func fetchObjects(_ settings: FetchSettings) throws -> [NSManagedObject] {
        try graph.withFetch(settings) { try $0.objects() }
    }

    /// A custom store is always given the root context.
    final func client(of store: NSPersistentStore) throws -> any CustomStoreClient {
        try IncrementalClient(store, context: root)
    }

    final func resolve(conflicts: [NSObject]) throws {
        guard let policy = mergePolicy as? NSMergePolicy else {
            throw ErrorCode.general.error(
                "The context's mergePolicy is of type \(type(of: mergePolicy)), not NSMergePolicy.")
        }
        try policy.resolve(mergeConflicts: conflicts)
    }

    // MARK: Notifications

    final func objectsDidChange(_ changes: ObjectChanges) { notifier.postChanges(changes, of: self) }

    /// The children that merge by themselves have seen those changes, and have to lose them too.
    final func willDiscardChanges() {
        guard graph.hasChanges, !mergingChildren.isEmpty else { return }
        let changed = graph.pending.changed
        let ids = SavedIDs(
            updated: changed.filter(\.state.isStored).map(\.objectID),
            deleted: changed.filter { !$0.state.isStored }.map(\.objectID))
        pass(ids, to: mergingChildren, isFromFamily: true)
    }

    final func didReset(invalidating ids: [NSManagedObjectID]) {
        NotificationCenter.default.post(
            name: .NSManagedObjectContextObjectsDidChange, object: self, userInfo: [NSInvalidatedAllObjectsKey: ids])
    }

    final func willSave() { NotificationCenter.default.post(name: .NSManagedObjectContextWillSave, object: self) }

    final func didSave(_ changes: ObjectChanges, transactions: [String: Int64]) {
        var tokens: [AnyHashable: Any] = [:]
        // Apple has no constant for this key.
        if !transactions.isEmpty, let stores = stores?.stores {
            tokens["newChangeToken"] = NSPersistentHistoryToken(positions: transactions, in: stores)
        }
        if !changes.isEmpty, storeUpstream?.isPinned == true {
            tokens[NSManagedObjectContextQueryGenerationKey] = queryGenerationToken
        }
        notifier.postSave(changes, tokens: tokens, of: self)
    }

    final func didSave(_ ids: SavedIDs) {
        onSave?(ids)
        NotificationCenter.default.post(
            name: .NSManagedObjectContextDidSaveObjectIDs, object: self, userInfo: ids.userInfo)
        if let mergeGroup { pass(ids, to: mergeGroup, isFromFamily: parent != nil) }
        pass(ids, to: mergingChildren, isFromFamily: true)
    }
}
