import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import Synchronization

/// The keys of the stores-did-change notification. Each holds an array of stores.
public let NSAddedPersistentStoresKey: String = "added"
public let NSRemovedPersistentStoresKey: String = "removed"

extension Notification.Name {
    public static let NSPersistentStoreCoordinatorStoresDidChange: Notification.Name = .init(
        "NSPersistentStoreCoordinatorStoresDidChangeNotification")
    /// Posted by the store, before it is closed.
    public static let NSPersistentStoreCoordinatorWillRemoveStore: Notification.Name = .init(
        "NSPersistentStoreCoordinatorWillRemoveStoreNotification")
}

/// Joins a model to the store that its contexts read and write. It holds one store at a time.
///
/// It may be used from any thread: the model is frozen, and the rest is behind locks.
open class NSPersistentStoreCoordinator: NSObject, @unchecked Sendable {
    /// It can no longer be edited.
    public let managedObjectModel: NSManagedObjectModel

    /// An invalid model is reported when a store is added.
    final let runtime: Result<ModelRuntime, any Error>
    final let mergingContexts: MergingContexts = MergingContexts()
    private let queue: WorkQueue = WorkQueue(label: "NSPersistentStoreCoordinator")
    private let state: Mutex<(store: NSPersistentStore?, name: String?)> = Mutex((nil, nil))

    public init(managedObjectModel model: NSManagedObjectModel) {
        managedObjectModel = model
        runtime = Result { try ModelRuntime.of(model) }
    }

    /// A label for debugging.
    open var name: String? {
        get { state.withLock { $0.name } }
        set { state.withLock { $0.name = newValue } }
    }

    open var persistentStores: [NSPersistentStore] { store.map { [$0] } ?? [] }

    final var store: NSPersistentStore? { state.withLock { $0.store } }

    /// Opens a store, creating it if there is none at the URL.
    ///
    /// - Throws: An error that names the file and the cause. The file is then left as it was.
    @discardableResult
    open func addPersistentStore(
        ofType storeType: String, configurationName configuration: String?, at storeURL: URL?,
        options: [AnyHashable: Any]? = nil
    ) throws -> NSPersistentStore {
        let request = try StoreRequest(type: storeType, configuration: configuration, url: storeURL, options: options)
        let added = try queue.sync {
            if let store {
                throw ErrorCode.featureUnsupported.error(
                    "The coordinator already has the store \(store.url?.path ?? ""), and holds one at a time. "
                        + "Remove that one first, or use another coordinator.")
            }
            let added = try NSPersistentStore(request, schema: runtime.get().schema, coordinator: self)
            state.withLock { $0.store = added }
            return added
        }
        postStoresDidChange([NSAddedPersistentStoresKey: [added]])
        return added
    }

    @discardableResult
    public func addPersistentStore(
        type: NSPersistentStore.StoreType, configuration: String? = nil, at storeURL: URL,
        options: [AnyHashable: Any]? = nil
    ) throws -> NSPersistentStore {
        try addPersistentStore(ofType: type.rawValue, configurationName: configuration, at: storeURL, options: options)
    }

    /// Opens a store and calls the block: before returning, unless the description asks for asynchronous adding.
    open func addPersistentStore(
        with storeDescription: NSPersistentStoreDescription,
        completionHandler block: @escaping (NSPersistentStoreDescription, (any Error)?) -> Void
    ) {
        let settings = storeDescription.copyDescription()
        let add = {
            do {
                try self.addPersistentStore(
                    ofType: settings.type, configurationName: settings.configuration, at: settings.url,
                    options: settings.options)
            } catch {
                return block(storeDescription, error)
            }
            block(storeDescription, nil)
        }
        // Not on the coordinator's own queue, which the block would hold up.
        if settings.shouldAddStoreAsynchronously { WorkQueue(label: "NSPersistentStore").async(add) } else { add() }
    }

    /// Closes a store. Its objects become invalid in every context.
    open func remove(_ store: NSPersistentStore) throws {
        try queue.sync {
            guard self.store === store else {
                throw ErrorCode.storeOperation.error("The store \(store.url?.path ?? "") is not in this coordinator.")
            }
            NotificationCenter.default.post(name: .NSPersistentStoreCoordinatorWillRemoveStore, object: store)
            state.withLock { $0.store = nil }
            store.close()
        }
        postStoresDidChange([NSRemovedPersistentStoresKey: [store]])
    }

    open func persistentStore(for url: URL) -> NSPersistentStore? {
        guard let store, let own = store.url else { return nil }
        let isSameFile =
            own.isFileURL && url.isFileURL && own.resolvingSymlinksInPath() == url.resolvingSymlinksInPath()
        return isSameFile || own == url ? store : nil
    }

    open func url(for store: NSPersistentStore) -> URL { store.url ?? URL(fileURLWithPath: "/dev/null") }

    open func metadata(for store: NSPersistentStore) -> [String: Any] { store.metadata }

    /// The metadata is written by the next save of any context.
    open func setMetadata(_ metadata: [String: Any]?, for store: NSPersistentStore) { store.metadata = metadata }

    /// The ID that a URI names, or nil when the URI is not one of this coordinator's store and model.
    open func managedObjectID(forURIRepresentation url: URL) -> NSManagedObjectID? {
        let parts = url.path.split(separator: "/").map(String.init)
        guard url.scheme == NSManagedObjectID.scheme, parts.count == 2, let runtime = try? runtime.get(),
            let entity = runtime.schema.entity(named: parts[0])
        else { return nil }
        let isTemporary = parts[1].hasPrefix(NSManagedObjectID.temporaryPrefix)
        let prefix = isTemporary ? NSManagedObjectID.temporaryPrefix : "p"
        let origin = store?.origin
        guard parts[1].hasPrefix(prefix), let number = Int64(parts[1].dropFirst(prefix.count)),
            (1...ObjectKey.numberLimit).contains(number),
            isTemporary || url.host?.caseInsensitiveCompare(origin?.identifier ?? "/") == .orderedSame
        else { return nil }
        let key = ObjectKey(entity: entity.index, number: isTemporary ? -number : number)
        return NSManagedObjectID(key: key, runtime: runtime.entities[entity.index], origin: origin)
    }

    /// Queues the block on the coordinator's queue.
    public func perform(_ block: @escaping () -> Void) { queue.async(block) }

    /// Runs the block on the coordinator's queue without blocking the caller's thread.
    public nonisolated(nonsending) func perform<T>(_ block: @escaping () throws -> T) async rethrows -> T {
        try await queue.run(block, rescue: { throw $0 })
    }

    /// Runs the block on the coordinator's queue and waits for it. It may be nested.
    public func performAndWait<T>(_ block: () throws -> T) rethrows -> T { try queue.sync(block) }

    private func postStoresDidChange(_ userInfo: [String: [NSPersistentStore]]) {
        NotificationCenter.default.post(
            name: .NSPersistentStoreCoordinatorStoresDidChange, object: self, userInfo: userInfo)
    }
}
