import OpenCoreDataFoundation
import OpenCoreDataStorage

/// Which state of the stores a context reads.
final class GenerationPin {
    /// Nil while the context reads the newest state. Never `NSQueryGenerationToken.current`.
    fileprivate var token: NSQueryGenerationToken?

    var isPinned: Bool { token != nil }

    /// Nil when the context is not pinned.
    func snapshot(of store: NSPersistentStore) throws -> StoreSnapshot? { try token?.snapshot(of: store.pinnable) }

    /// Moves on to the stores' newest state, after a save, a merge or a reset.
    func advance() { token = token?.successor() }
}

extension NSPersistentStore {
    fileprivate var pinnable: any Store {
        get throws {
            if let backing { return backing }
            throw ErrorCode.featureUnsupported.error("The incremental store \(label) has no query generations.")
        }
    }
}

extension NSManagedObjectContext {
    /// The generation that the context reads, or nil when it is not pinned. Another context can be pinned to it.
    ///
    /// A child has its root's.
    public var queryGenerationToken: NSQueryGenerationToken? {
        checkQueue()
        if let parent { return parent.performAndWait { parent.queryGenerationToken } }
        // A store that cannot be pinned now is tried again at the next read, which reports the failure.
        for store in persistentStoreCoordinator?.persistentStores ?? [] {
            _ = try? generation.snapshot(of: store)
        }
        return generation.token
    }

    /// Makes fetches and faults see one state of the stores, until the context saves, merges or is reset. Nil unpins it.
    ///
    /// Objects that are loaded already keep their values until they are refreshed.
    ///
    /// - Throws: An error for a child context, a token of another coordinator, an incremental store, or a store
    ///   whose writers a pinned reader would block.
    public func setQueryGenerationFrom(_ token: NSQueryGenerationToken?) throws {
        checkQueue()
        guard let token else { return generation.token = nil }
        guard parent == nil else {
            throw ErrorCode.general.error("A child context reads its parent's generation. Pin the topmost context.")
        }
        guard let coordinator = persistentStoreCoordinator else {
            throw ErrorCode.general.error("A context needs a coordinator before it can be pinned to a generation.")
        }
        if token === NSQueryGenerationToken.current {
            // Only to find a refusal now: the generation is that of the first read.
            for store in coordinator.persistentStores { _ = try store.pinnable.snapshot() }
            generation.token = NSQueryGenerationToken(coordinator: coordinator)
        } else if token.coordinator === coordinator {
            generation.token = token
        } else {
            throw ErrorCode.general.error("The query generation token belongs to another coordinator.")
        }
    }
}
