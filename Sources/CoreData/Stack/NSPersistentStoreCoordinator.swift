// swift-format-ignore-file: AmbiguousTrailingClosureOverload

import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// In a stores-did-change notification, an array of the stores that were added.
public let NSAddedPersistentStoresKey: String = "added"
/// In a stores-did-change notification, an array of the stores that were removed.
public let NSRemovedPersistentStoresKey: String = "removed"
/// Present after `migratePersistentStore`, with the old store, the new one, and an array in which each object's old ID
/// is followed by its new one.
public let NSUUIDChangedPersistentStoresKey: String = "uuidChanged"

extension Notification.Name {
    /// Only an iCloud store posts this on Apple's platforms, so it is never posted here.
    public static let NSPersistentStoreCoordinatorStoresWillChange: Notification.Name = .init(
        "NSPersistentStoreCoordinatorStoresWillChangeNotification")
    /// Posted by a coordinator once it has added, removed or moved a store, on the thread that did so.
    public static let NSPersistentStoreCoordinatorStoresDidChange: Notification.Name = .init(
        "NSPersistentStoreCoordinatorStoresDidChangeNotification")
    /// Posted by the store, before it is closed.
    public static let NSPersistentStoreCoordinatorWillRemoveStore: Notification.Name = .init(
        "NSPersistentStoreCoordinatorWillRemoveStoreNotification")
}

/// Opens the persistent stores of one managed object model, and presents them to its contexts as a single store.
///
/// `NSPersistentContainer` makes a coordinator for you. Use one directly to build a stack by hand, or to copy, move or
/// destroy a store. Unlike a container, it migrates a store only if the options ask for that.
///
/// ```swift
/// let coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
/// try coordinator.addPersistentStore(type: .sqlite, at: url)
/// let context = NSManagedObjectContext(.privateQueue)
/// context.persistentStoreCoordinator = coordinator
/// ```
///
/// Any thread may call a coordinator, without `perform`. It is `@unchecked Sendable` because its model can no longer be
/// edited, and locks protect the rest of its state.
///
/// A store that fails to open is left as it was, and the error names the file and the cause. The usual codes are:
///
/// - `NSPersistentStoreIncompatibleVersionHashError`: the store was written with another version of the model.
/// - `NSPersistentStoreTimeoutError`: another writer held the store's lock for longer than the timeout.
/// - `NSPersistentStoreOpenError`: the coordinator already has this store, or a copy of it.
/// - `NSFileReadCorruptFileError`: the file is not a Core Data store, is damaged, or needs an encryption key.
open class NSPersistentStoreCoordinator: NSObject, @unchecked Sendable {
    /// It can no longer be edited.
    open private(set) var managedObjectModel: NSManagedObjectModel

    /// An invalid model is reported when a store is added.
    final let runtime: Result<ModelRuntime, any Error>
    /// The root contexts that have `automaticallyMergesChangesFromParent` set.
    final let mergingContexts: WeakSet<NSManagedObjectContext> = WeakSet()
    private static let storeClasses: Lock<[String: AnyClass]> = Lock([:])
    private let queue: ContextQueue = ContextQueue(.coordinator)
    private let storeList: Lock<StoreList?> = Lock(nil)

    /// Freezes the model. If that is invalid, adding a store throws the reason.
    public init(managedObjectModel model: NSManagedObjectModel) {
        managedObjectModel = model
        runtime = Result { try ModelRuntime.of(model) }
    }

    /// A placeholder with an empty model, as tests pass to mocks.
    public override convenience init() { self.init(managedObjectModel: NSManagedObjectModel()) }

    /// A label for debugging.
    open var name: String? {
        get { queue.name }
        set { queue.name = newValue }
    }

    /// In the order in which they were added.
    open var persistentStores: [NSPersistentStore] { stores?.stores ?? [] }

    /// Nil when there are none.
    final var stores: StoreList? { storeList.withLock { $0 } }

    /// Opens a store, creating it if there is none at the URL, and migrating it if the options say so.
    ///
    /// - Throws: An error that names the file and the cause. The file is then left as it was.
    @discardableResult
    open func addPersistentStore(
        ofType storeType: String, configurationName configuration: String?, at storeURL: URL?,
        options: [AnyHashable: Any]? = nil
    ) throws -> NSPersistentStore {
        var request = try StoreRequest(type: storeType, configuration: configuration, url: storeURL, options: options)
        if request.isDurable {
            try request.refuseSuspectModel(managedObjectModel)
            request = request.remembering(managedObjectModel.lineage(stagedBy: request.stagedManager))
        }
        let added: NSPersistentStore
        do {
            added = try queue.sync { try add(request) }
        } catch let error as NSError
            where error.code == NSPersistentStoreIncompatibleVersionHashError && request.mayMigrate
        {
            // Not on the coordinator's queue, since policies and stages are the app's code and may take long.
            try AutomaticMigration(request: request, model: managedObjectModel).run()
            added = try queue.sync { try add(request) }
        }
        postStoresDidChange([NSAddedPersistentStoresKey: [added]])
        return added
    }

    /// Calls `addPersistentStore(ofType:configurationName:at:options:)`, which is the one to override.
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
        if settings.shouldAddStoreAsynchronously { ContextQueue(.task).async(add) } else { add() }
    }

    /// Closes a store. Its objects become invalid in every context.
    open func remove(_ store: NSPersistentStore) throws {
        try queue.sync {
            guard persistentStores.contains(store) else {
                throw ErrorCode.storeOperation.error("The store \(store.label) is not in this coordinator.")
            }
            NotificationCenter.default.post(name: .NSPersistentStoreCoordinatorWillRemoveStore, object: store)
            store.willRemove(from: self)
            try setStores(persistentStores.filter { $0 !== store })
            store.close()
        }
        postStoresDidChange([NSRemovedPersistentStoresKey: [store]])
    }

    /// The first store at this URL. Symbolic links are followed.
    open func persistentStore(for url: URL) -> NSPersistentStore? { persistentStores.first { $0.isAt(url) } }

    /// A store that was added without a URL has a made-up one, of the scheme `memory`.
    open func url(for store: NSPersistentStore) -> URL { store.url ?? URL(fileURLWithPath: "/dev/null") }

    /// The store's `metadata`, with the changes that wait for a save.
    open func metadata(for store: NSPersistentStore) -> [String: Any] { store.metadata }

    /// The metadata is written by the next save of any context.
    open func setMetadata(_ metadata: [String: Any]?, for store: NSPersistentStore) {
        queue.sync {
            store.metadata = metadata
            if store.backing == nil { store.noteUnsaved(metadata ?? [:]) }
        }
    }

    /// The ID that a URI names, or nil when the URI is not one of this coordinator's stores and model.
    open func managedObjectID(forURIRepresentation url: URL) -> NSManagedObjectID? {
        guard let model = try? runtime.get() else { return nil }
        return NSManagedObjectID(uri: url, model: model, origins: stores?.entries.map(\.origin) ?? [])
    }

    /// The ID that the text of a URI names, or nil.
    public func managedObjectID(for string: String) -> NSManagedObjectID? {
        URL(string: string).flatMap(managedObjectID(forURIRepresentation:))
    }

    /// Runs a batch or a history request as the context's `execute(_:)` does, on that context's queue.
    ///
    /// - Returns: The request's `NSPersistentStoreResult`, or for a fetch the array of its results.
    @discardableResult
    open func execute(_ request: NSPersistentStoreRequest, with context: NSManagedObjectContext) throws -> Any {
        guard context.persistentStoreCoordinator === self else {
            throw ErrorCode.general.error("The context that is to run the request has another coordinator.")
        }
        return try context.performAndWait {
            guard let executable = request as? any ExecutableRequest else { return try context.execute(request) }
            return try executable.storeResult(in: context)
        }
    }

    /// Reads a store's metadata without a model, and without changing the file.
    open class func metadataForPersistentStore(
        ofType storeType: String, at url: URL, options: [AnyHashable: Any]? = nil
    ) throws -> [String: Any] {
        try StoreRequest(type: storeType, url: url, options: options).metadata()
    }

    /// Writes a store's metadata at once. Core Data's own keys cannot be removed.
    open class func setMetadata(
        _ metadata: [String: Any]?, forPersistentStoreOfType storeType: String, at url: URL,
        options: [AnyHashable: Any]? = nil
    ) throws {
        try StoreRequest(type: storeType, url: url, options: options).setMetadata(metadata)
    }

    /// The model that a SQLite store carries.
    open class func cachedModelForPersistentStore(at url: URL, options: [AnyHashable: Any]? = nil) throws
        -> NSManagedObjectModel
    {
        try StoreRequest(type: NSSQLiteStoreType, url: url, options: options).cachedModel()
    }

    /// Deletes a store's data with its log and external files, and removes it from this coordinator if it is there.
    ///
    /// As on Apple's platforms, empty files keep the names of the store and its log, and the caller may delete them.
    ///
    /// - Throws: An error that names the cause. The coordinator then still has the store.
    open func destroyPersistentStore(at url: URL, ofType storeType: String, options: [AnyHashable: Any]? = nil) throws {
        try destroy(at: url, ofType: storeType, options: options)
    }

    /// Makes the destination a complete copy of the source, with its log and external files. The source may be in use.
    ///
    /// If this coordinator has the destination open, that store is removed; add it again to see the copy. Others who
    /// have it open can no longer save, and must open it again too.
    ///
    /// The copy has the source's permissions and `NSSQLiteEncryptionKeyOption`, unless its options give another key or
    /// `NSNull()`. With one URL for both, the store gets the destination's key, or none, in place and wholly or not at
    /// all. It must not be open elsewhere then.
    ///
    /// - Throws: An error that names the cause, such as a missing external file. The destination is then as it was, and
    ///   the coordinator still has it.
    open func replacePersistentStore(
        at destinationURL: URL, destinationOptions: [AnyHashable: Any]? = nil, withPersistentStoreFrom sourceURL: URL,
        sourceOptions: [AnyHashable: Any]? = nil, ofType storeType: String
    ) throws {
        try replace(at: destinationURL, destinationOptions, from: sourceURL, sourceOptions, ofType: storeType)
    }

    /// Copies a store's saved objects and the app's metadata to another place or type, and puts the copy in its place
    /// in this coordinator. The old store's files stay. A store that is at the URL already keeps its own objects too.
    ///
    /// Meanwhile this coordinator's saves to the store throw, and those of others wait, and then go to the old store.
    /// The copy has the store's permissions and key, unless the options give another key or `NSNull()`.
    ///
    /// - Throws: An error that names the cause. The coordinator then still has the old store.
    @discardableResult
    open func migratePersistentStore(
        _ store: NSPersistentStore, to url: URL, options: [AnyHashable: Any]? = nil, withType storeType: String
    ) throws -> NSPersistentStore {
        try move(store, to: url, options: options, as: storeType)
    }

    /// Makes a store go on at another URL, to which its files have been moved or copied. Its objects stay valid.
    ///
    /// - Returns: False, with the cause on standard error, if the same store is not there.
    @discardableResult
    open func setURL(_ url: URL, for store: NSPersistentStore) -> Bool {
        queue.sync {
            guard persistentStores.contains(store) else { return false }
            let moved: Void? = Log.failure {
                let old = try store.reopen(at: url, schema: runtime.get().schema)
                try setStores(persistentStores)
                old?.close()
            }
            return moved != nil
        }
    }

    /// A migration here defers nothing, even with `NSPersistentStoreDeferredLightweightMigrationOptionKey`. So all is finished already.
    open func finishDeferredLightweightMigration() throws {}

    /// See `finishDeferredLightweightMigration()`.
    open func finishDeferredLightweightMigrationTask() throws {}

    /// The present end of these stores' history, or for nil of all. Nil when none has history, or one cannot be read.
    open func currentPersistentHistoryToken(fromStores stores: [Any]?) -> NSPersistentHistoryToken? {
        endOfHistory(in: stores)
    }

    /// SQLite, in-memory and the types that were registered, each with the address of its class.
    open class var registeredStoreTypes: [String: NSValue] {
        let builtIn: [String: AnyClass] = [
            NSSQLiteStoreType: NSPersistentStore.self, NSInMemoryStoreType: NSPersistentStore.self,
        ]
        return storeClasses.withLock { $0 }.merging(builtIn) { custom, _ in custom }
            .mapValues { NSNumber(value: UInt(bitPattern: ObjectIdentifier($0))) }
    }

    /// Makes every coordinator open stores of this type with a subclass of `NSIncrementalStore`. Nil takes that back.
    open class func registerStoreClass(_ storeClass: AnyClass?, forStoreType storeType: String) {
        guard ![NSSQLiteStoreType, NSInMemoryStoreType, NSPostgreSQLStoreType].contains(storeType) else {
            fatalError("The store type \"\(storeType)\" is built in. Register the class under a name of its own.")
        }
        storeClasses.withLock { $0[storeType] = storeClass }
    }

    /// The same as `registerStoreClass(_:forStoreType:)`.
    public class func registerStoreClass(_ storeClass: AnyClass?, type: NSPersistentStore.StoreType) {
        registerStoreClass(storeClass, forStoreType: type.rawValue)
    }

    static func storeClass(forType type: String) -> AnyClass? { storeClasses.withLock { $0[type] } }

    /// Queues the block on the coordinator's queue.
    open func perform(_ block: @escaping () -> Void) { queue.async(block) }

    /// Runs the block on the coordinator's queue without blocking the caller's thread.
    public nonisolated(nonsending) func perform<T>(_ block: @escaping () throws -> T) async rethrows -> T {
        try await queue.run(block, rescue: { throw $0 })
    }

    /// Runs the block on the coordinator's queue and waits for it. It may be nested.
    open func performAndWait(_ block: () -> Void) { queue.sync(block) }

    /// Runs the block on the coordinator's queue and gives back its result or its error. It may be nested.
    public func performAndWait<T>(_ block: () throws -> T) rethrows -> T { try queue.sync(block) }

    private func add(_ request: StoreRequest) throws -> NSPersistentStore {
        let taken = Set(stores?.entries.map(\.member.tag) ?? [])
        guard let tag = (0..<ObjectKey.tagLimit).first(where: { !taken.contains($0) }) else {
            throw ErrorCode.storeOpen.error("A coordinator holds at most \(ObjectKey.tagLimit) stores.")
        }
        let schema = try runtime.get().schema
        let (name, url) = (request.configuration, request.url ?? Self.placeholderURL())
        let store =
            request.customClass?.init(_coordinator: self, _configuration: name, _url: url, _options: request.options)
            ?? NSPersistentStore(
                persistentStoreCoordinator: self, configurationName: name, at: url, options: request.options)
        do {
            try store.open(request, schema: schema, tag: tag)
            // IDs and history tokens could not tell the two apart.
            if let other = stores?.entries.first(where: { $0.origin.isNamed(store.origin.identifier) }) {
                throw ErrorCode.storeOpen.error(
                    "The store \(store.label) has the identifier of \(other.store.label), which the coordinator has "
                        + "already. A store cannot be added twice, or beside a copy of itself.")
            }
        } catch {
            store.close()
            throw error
        }
        try setStores(persistentStores + [store])
        store.didAdd(to: self)
        return store
    }

    private static func placeholderURL() -> URL {
        guard let url = URL(string: "memory://\(UUID().uuidString)") else { preconditionFailure("A UUID is a host.") }
        return url
    }

    /// Changes the order of the stores.
    final func move(_ store: NSPersistentStore, to position: Int) throws {
        var stores = persistentStores.filter { $0 !== store }
        stores.insert(store, at: min(position, stores.count))
        try setStores(stores)
    }

    private func setStores(_ stores: [NSPersistentStore]) throws {
        let list = StoreList(stores, schema: try runtime.get().schema)
        storeList.withLock { $0 = list }
    }

    final func postStoresDidChange(_ userInfo: [String: [Any]]) {
        NotificationCenter.default.post(
            name: .NSPersistentStoreCoordinatorStoresDidChange, object: self, userInfo: userInfo)
    }
}
