import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Synchronization

/// The queue that a context and its objects belong to.
public enum NSManagedObjectContextConcurrencyType: UInt, Sendable {
    /// The context is used directly, by one thread at a time. Deprecated on Apple's platforms.
    case confinementConcurrencyType = 0
    case privateQueueConcurrencyType = 1
    case mainQueueConcurrencyType = 2
}

/// A scratch pad of managed objects: it fetches them, keeps one instance of each, tracks their changes and saves them.
///
/// Use it on its own queue, through `perform`. It is `Sendable` so that it can be handed there; nothing else about it
/// is safe to call from two threads.
open class NSManagedObjectContext: NSObject, @unchecked Sendable {
    /// The queue of a new context, for `init(_:)`.
    public struct ConcurrencyType: RawRepresentable, Hashable, Sendable {
        /// The same choice, as `init(concurrencyType:)` takes it.
        public var rawValue: NSManagedObjectContextConcurrencyType

        /// Wraps a choice of queue.
        public init(rawValue: NSManagedObjectContextConcurrencyType) { self.rawValue = rawValue }

        /// The main queue, on which the context can also be used without `perform`.
        public static let mainQueue: ConcurrencyType = .init(rawValue: .mainQueueConcurrencyType)
        /// A serial queue of the context's own.
        public static let privateQueue: ConcurrencyType = .init(rawValue: .privateQueueConcurrencyType)
    }

    /// How often changes may cause further changes, in observers or in `willSave`, before that counts as a loop.
    static let roundLimit: Int = 1000

    /// The queue that the context belongs to. Any thread may read it.
    public let concurrencyType: NSManagedObjectContextConcurrencyType

    /// The context that this one fetches through and saves into. Set it once, before the context is used.
    open var parent: NSManagedObjectContext? {
        get { storedParent }
        set { storedParent = newValue }
    }

    // Observers are on private properties, since an initializer in an app's extension would bypass public ones.
    private var storedParent: NSManagedObjectContext? {
        didSet { moveToParent(from: oldValue) }
    }

    /// Set it once, before the context is used. A child has its parent's.
    open var persistentStoreCoordinator: NSPersistentStoreCoordinator? {
        get { storedCoordinator }
        set { storedCoordinator = newValue }
    }

    private var storedCoordinator: NSPersistentStoreCoordinator? {
        didSet {
            guard oldValue !== persistentStoreCoordinator else { return }
            guard parent == nil || parent?.persistentStoreCoordinator === persistentStoreCoordinator else {
                fatalError("A child context uses its parent's coordinator, and cannot be given another.")
            }
            oldValue?.mergingContexts.remove(self)
            if runtime != nil { reset() }
            runtime = try? persistentStoreCoordinator?.runtime.get()
            if automaticallyMergesChangesFromParent { persistentStoreCoordinator?.mergingContexts.add(self) }
            for child in children.all { child.persistentStoreCoordinator = persistentStoreCoordinator }
        }
    }

    /// A label for debugging. It may be read and set from any thread.
    open var name: String? {
        get { label.withLock { $0 } }
        set { label.withLock { $0 = newValue } }
    }

    /// The app's own notes on the context, which are never saved. Use it on the context's queue.
    public private(set) lazy var userInfo: NSMutableDictionary = NSMutableDictionary()

    /// Whether unchanged objects stay in memory when nothing else refers to them.
    open var retainsRegisteredObjects: Bool {
        get { retainsObjects }
        set { (retainsObjects, retained) = (newValue, newValue ? registry.objects : []) }
    }

    /// Whether delete rules are applied at the end of each event. When false they wait for the save.
    open var propagatesDeletesAtEndOfEvent: Bool = true

    /// Whether a fault whose row is gone becomes a deleted object. When false, saves fail until a rollback.
    open var shouldDeleteInaccessibleFaults: Bool = true

    /// For how many seconds a fault may use the values that a fetch brought along. Negative, as at first, is for ever.
    open var stalenessInterval: TimeInterval = -1 {
        didSet {
            guard oldValue < 0, stalenessInterval >= 0 else { return }
            for object in registry.objects where object.flags.contains([.fault, .hasRow]) { object.startAging() }
        }
    }

    /// An `NSMergePolicy`, which says what a save does about conflicts. At first it fails.
    open var mergePolicy: Any = NSMergePolicy.error

    /// Records the context's changes as one step per event. Nil by default, and nothing is recorded then.
    open var undoManager: UndoManager? {
        get { journal?.manager }
        set { startJournal(for: newValue) }
    }

    /// Goes into the persistent history with each save and batch request of this context. A child that has none
    /// runs its batch requests under its root's.
    open var transactionAuthor: String? {
        get { authorName.withLock { $0 } }
        set { authorName.withLock { $0 = newValue } }
    }

    final let queue: WorkQueue
    final let generation: GenerationPin = GenerationPin()
    final let mergesAutomatically: Atomic<Bool> = Atomic(false)
    final private(set) var runtime: ModelRuntime?
    final let registry: IdentityMap = IdentityMap()
    /// `retainsRegisteredObjects`, without the dynamic call.
    final private(set) var retainsObjects: Bool = false
    final var retained: [NSManagedObject] = []
    final let pending: PendingChanges = PendingChanges()
    /// The stores that the stored objects came from.
    final var attachedStores: StoreList?
    /// Why the objects cannot be trusted, as when their store was removed. Saves throw it until a reset.
    final var lastingError: (any Error)?
    final var readFailures: ReadFailures = ReadFailures()
    /// The last save, while it is not known whether it was written.
    final var doubtfulSave: CommitDoubt?
    /// Where the latest save is in the history of each store that has one, by the store's identifier.
    final var savedPositions: [String: Int64] = [:]
    /// Counts the times that objects went away, so that to-many relationships know when to look for them.
    final var deletionCount: Int = 0
    /// Counts the saves, merges and resets, after each of which rows that were read before may be out of date.
    final var revision: Int = 0
    final var event: Event = Event()
    final var isSaving: Bool = false
    /// False during a migration, which saves half-filled objects and validates them at its end.
    final var validatesOnSave: Bool = true
    final var journal: UndoJournal?
    final var trackers: [WeakTracker] = []
    /// The observers of objects that are in the middle of a change.
    final var dueWatchers: [Watchers] = []
    final var observerHolds: Int = 0
    final let children: WeakContexts = WeakContexts()
    final let inbox: Lock<Inbox> = Lock(Inbox())
    /// Taken from the inbox, and merged when changes are next processed.
    final var resolutions: [Resolution] = []
    /// Inside `holdingAncestors`, so that a nested call has nothing to do.
    final var isHoldingAncestors: Bool = false
    /// Inside `queueMerge`, where the ancestors' queues are asked for by an `Errand`.
    final var isInQueuedMerge: Bool = false
    /// In a child, the objects whose saved links may have temporary keys.
    final var temporaryLinkOwners: Set<ObjectKey> = []
    private let authorName: Lock<String?> = Lock(nil)
    private let label: Lock<String?> = Lock(nil)

    /// Makes a context, which needs a `persistentStoreCoordinator` or a `parent` before it is used.
    public init(concurrencyType: NSManagedObjectContextConcurrencyType) {
        self.concurrencyType = concurrencyType
        queue = concurrencyType == .mainQueueConcurrencyType ? .main : WorkQueue(label: "NSManagedObjectContext")
        super.init()
        registry.context = self
    }

    /// Makes a context on the main queue or on one of its own, as `init(concurrencyType:)` does.
    public convenience init(_ type: ConcurrencyType) { self.init(concurrencyType: type.rawValue) }

    deinit {
        parent?.children.remove(self)
        persistentStoreCoordinator?.mergingContexts.remove(self)
        // Inverse relationships are reference cycles.
        for object in registry.objects { object.detach() }
    }

    /// Whether any object is inserted, updated or deleted. It takes constant time.
    open var hasChanges: Bool { pending.count > 0 }

    /// The objects that the next save inserts. Each read makes a new set.
    open var insertedObjects: Set<NSManagedObject> { Set(pending.objects(.inserted)) }

    /// The stored objects that have been changed, even to the values that they had. Each read makes a new set.
    open var updatedObjects: Set<NSManagedObject> { Set(pending.objects(.updated)) }

    /// The stored objects that the next save deletes.
    open var deletedObjects: Set<NSManagedObject> {
        Set(pending.objects(.deleted).filter { $0.flags.contains(.stored) })
    }

    /// All objects of the context that are in memory, faults included. Each read makes a new set.
    open var registeredObjects: Set<NSManagedObject> { Set(registry.objects) }

    /// Adds a new object to the context, or takes back the deletion of one of its own.
    open func insert(_ object: NSManagedObject) { insertObject(object) }

    /// Marks an object for deletion by the next save. Its delete rules are applied when changes are processed.
    open func delete(_ object: NSManagedObject) { deleteObject(object) }

    /// Makes the next save check the object for another writer's changes, even if this context has not changed it.
    open func detectConflicts(for object: NSManagedObject) {
        guard object.context === self else { return }
        object.fireFault()
        pending.watched.append(object)
    }

    /// Writes all changes, in one transaction for each store. A child passes them to its parent, which has yet to save them.
    ///
    /// - Throws: A validation, conflict or store error. Nothing is written then, and the changes stay pending.
    open func save() throws { try saveChanges() }

    /// Takes back the undo manager's last step, even one that was saved. The result is an unsaved change.
    open func undo() { undoManager?.undo() }

    /// Does again what `undo()` took back.
    open func redo() { undoManager?.redo() }

    /// Drops all unsaved changes. Objects go back to their values as last fetched or saved.
    open func rollback() { discardChanges() }

    /// Forgets all objects and unsaved changes. Objects that are still referred to lose their values.
    open func reset() { forgetObjects() }

    /// Reloads an object's stored values, putting its unsaved changes back on top or dropping them.
    open func refresh(_ object: NSManagedObject, mergeChanges flag: Bool) {
        suspendingJournal { refreshObject(object, keepingChanges: flag) }
        tellWatchers()
    }

    /// Turns the unchanged objects into faults, and reloads the others under their changes.
    open func refreshAllObjects() {
        holdingObservers { for object in registry.objects { refresh(object, mergeChanges: object.hasChanges) } }
        tellWatchers()
    }

    /// Applies delete rules and posts the objects-did-change notification. It runs by itself after each `perform`
    /// block, and before a fetch or a save.
    open func processPendingChanges() { finishEvent() }

    /// The objects, IDs, dictionaries or count that the request asks for. All but dictionaries reflect unsaved changes.
    open func fetch<T>(_ request: NSFetchRequest<T>) throws -> [T] {
        try withFetch(request.settings) { try $0.results() }
    }

    /// The number of results that `fetch` would give, without making objects.
    open func count<T>(for request: NSFetchRequest<T>) throws -> Int {
        try withFetch(request.settings) { try $0.count() }
    }

    /// Runs a batch request in the store, starts an asynchronous fetch, or runs a fetch request.
    ///
    /// - Throws: An error that names the cause. A batch has then written nothing.
    @discardableResult
    open func execute(_ request: NSPersistentStoreRequest) throws -> NSPersistentStoreResult { try run(request) }

    final var author: Author { Author(name: transactionAuthor ?? root.transactionAuthor, contextName: name) }

    final var requiredRuntime: ModelRuntime {
        do {
            return try usableRuntime()
        } catch {
            fatalError(error.localizedDescription)
        }
    }

    final func usableRuntime() throws -> ModelRuntime {
        if let runtime { return runtime }
        guard let coordinator = persistentStoreCoordinator else {
            throw ErrorCode.general.error("The context has no persistent store coordinator. Set one before using it.")
        }
        return try coordinator.runtime.get()
    }
}
