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

/// Fetches managed objects, keeps one instance of each, and tracks their changes until you save or discard them.
///
/// A context reads from and saves to either a persistent store coordinator or a parent context. Objects that it has
/// already read do not show another context's save until it merges that save or refreshes them.
///
/// ```swift
/// let context = container.newBackgroundContext()
/// try await context.perform {
///     let book = Book(context: context)
///     book.title = "Emma"
///     try context.save()
/// }
/// ```
///
/// Use a context and its objects only on the context's queue: inside `perform` or `performAndWait`, or directly on the
/// main queue for a main-queue context. The class is `@unchecked Sendable` only so that you can pass it to those
/// blocks. With `COREDATA_CONCURRENCY_DEBUG=1` in the environment, fetching or saving on the wrong queue stops the
/// program.
///
/// When `save()` throws, the changes stay pending, so you can correct them or call `rollback()`. The usual codes are:
///
/// - A validation error. Several come as one `NSValidationMultipleErrorsError`, listed under `NSDetailedErrorsKey`.
/// - `NSManagedObjectMergeError`: another writer has changed or deleted an object. See `NSMergePolicy`.
/// - `NSManagedObjectConstraintMergeError`: the save would break a uniqueness constraint.
/// - `NSFileWriteNoPermissionError`: the store is read-only.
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

    /// The queue that the context belongs to. Any thread may read it.
    open private(set) var concurrencyType: NSManagedObjectContextConcurrencyType

    /// The context that this one fetches through and saves into. Set it once, before the context is used.
    open var parent: NSManagedObjectContext? {
        get { storedParent }
        set { storedParent = newValue }
    }

    // `didSet` is on a private property because Swift skips it when an initializer sets the property directly, as an
    // app's initializer in an extension would do with a public one.
    private var storedParent: NSManagedObjectContext? {
        didSet { if oldValue !== parent { parentDidChange(from: oldValue) } }
    }

    /// Set it once, before the context is used. A child has its parent's.
    open var persistentStoreCoordinator: NSPersistentStoreCoordinator? {
        get { storedCoordinator }
        set { storedCoordinator = newValue }
    }

    private var storedCoordinator: NSPersistentStoreCoordinator? {
        didSet { if oldValue !== persistentStoreCoordinator { coordinatorDidChange(from: oldValue) } }
    }

    /// A label for debugging. It may be read and set from any thread.
    open var name: String? {
        get { graph.queue.name }
        set { graph.queue.name = newValue }
    }

    /// The app's own notes on the context, which are never saved. Use it on the context's queue.
    open private(set) lazy var userInfo: NSMutableDictionary = NSMutableDictionary()

    /// Whether unchanged objects stay in memory when nothing else refers to them.
    open var retainsRegisteredObjects: Bool {
        get { graph.retained != nil }
        set { _ = exchange(&graph.retained, with: newValue ? RetainedObjects(graph.identityMap.objects) : nil) }
    }

    /// Whether delete rules are applied at the end of each event. When false they wait for the save.
    open var propagatesDeletesAtEndOfEvent: Bool = true

    /// Whether a fault whose row is gone becomes a deleted object. When false, saves fail until a rollback.
    open var shouldDeleteInaccessibleFaults: Bool = true

    /// For how many seconds a fault may use the values that a fetch brought along. Negative, as at first, is for ever.
    open var stalenessInterval: TimeInterval = -1 {
        didSet {
            guard oldValue < 0, stalenessInterval >= 0 else { return }
            for object in graph.identityMap.objects where object.state.isFault && object.state.hasRow {
                object.startAging()
            }
        }
    }

    /// An `NSMergePolicy`, which says what a save does about conflicts. At first it fails.
    open var mergePolicy: Any = NSMergePolicy.error

    /// Records the context's changes as one step per event. Nil by default, and nothing is recorded then.
    open var undoManager: UndoManager? {
        get { graph.journal?.manager }
        set { graph.startJournal(for: newValue) }
    }

    /// Goes into the persistent history with each save and batch request of this context. A child that has none
    /// runs its batch requests under its root's.
    open var transactionAuthor: String? {
        get { authorName.withLock { $0 } }
        set { authorName.withLock { $0 = newValue } }
    }

    /// The objects and their changes, to which nearly every method here forwards.
    package final let graph: ObjectGraph
    /// Tells a model context what was saved, at less cost than a notification.
    package final var onSave: ((SavedIDs) -> Void)?
    final let notifier: ContextNotifier = ContextNotifier()
    /// How many `perform` blocks are running, each of which will process the pending changes when it ends.
    final var performDepth: Int = 0
    final let mergesAutomatically: Atomic<Bool> = Atomic(false)
    /// The children that have `automaticallyMergesChangesFromParent` set.
    final let mergingChildren: WeakSet<NSManagedObjectContext> = WeakSet()
    private let children: WeakSet<NSManagedObjectContext> = WeakSet()
    private let authorName: Lock<String?> = Lock(nil)

    /// Makes a context, which needs a `persistentStoreCoordinator` or a `parent` before it is used.
    public init(concurrencyType: NSManagedObjectContextConcurrencyType) {
        self.concurrencyType = concurrencyType
        let kind: ContextQueue.Kind =
            switch concurrencyType {
            case .confinementConcurrencyType: .confined
            case .privateQueueConcurrencyType: .private
            case .mainQueueConcurrencyType: .main
            }
        graph = ObjectGraph(queue: ContextQueue(kind))
        super.init()
        graph.hooks = self
        graph.upstream = StoreUpstream(for: graph)
    }

    /// Makes a context on the main queue or on one of its own, as `init(concurrencyType:)` does.
    public convenience init(_ type: ConcurrencyType) { self.init(concurrencyType: type.rawValue) }

    /// A context with no queue, for one thread at a time. Deprecated on Apple's platforms.
    public override convenience init() { self.init(concurrencyType: .confinementConcurrencyType) }

    deinit {
        parent?.children.remove(ObjectIdentifier(self))
        mergeGroup?.remove(ObjectIdentifier(self))
    }

    /// Queues the block, and processes pending changes after it.
    open func perform(_ block: @escaping () -> Void) {
        graph.queue.async { self.runEvent(block) }
    }

    /// Runs the block on the context's queue and waits for it. It may be nested.
    open func performAndWait(_ block: () -> Void) {
        wait(for: block)
    }

    /// The object if the context has it already. It never goes to the store.
    open func registeredObject(for objectID: NSManagedObjectID) -> NSManagedObject? {
        graph.registeredObject(for: objectID)
    }

    /// The object, as a fault if the context does not have it. If there is no such object, the fault acts as deleted.
    open func object(with objectID: NSManagedObjectID) -> NSManagedObject { graph.object(with: objectID) }

    /// The object with its values loaded.
    ///
    /// - Throws: `NSManagedObjectReferentialIntegrityError` when there is no such object.
    open func existingObject(with objectID: NSManagedObjectID) throws -> NSManagedObject {
        do {
            return try graph.existingObject(with: objectID)
        } catch {
            // An object whose deletion was merged counts as registered until the next save.
            guard let deleted = graph.mergedDeletions.objects.first(where: { $0.objectID == objectID }) else {
                throw error
            }
            return deleted
        }
    }

    /// Gives new objects the IDs that they will have once saved.
    open func obtainPermanentIDs(for objects: [NSManagedObject]) throws {
        try graph.upstream.reserveKeys(for: objects)
    }

    /// Says which of the coordinator's stores a new object is saved to.
    ///
    /// Without it, the object goes to the store of the objects that it is linked to, or else to the first writable one
    /// that has its entity. An object with a permanent ID has its store already, and cannot be moved.
    open func assign(_ object: Any, to store: NSPersistentStore) {
        guard let object = object as? NSManagedObject, object.graph === graph else {
            fatalError("Only an object of this context can be assigned to a store.")
        }
        graph.assign(object, to: store)
    }

    /// Whether saves are merged, each in a block queued on this context: those of the coordinator's other contexts,
    /// or for a child, what its parent saves, merges or gets from another child.
    open var automaticallyMergesChangesFromParent: Bool {
        get { mergesAutomatically.load(ordering: .relaxed) }
        set {
            mergesAutomatically.store(newValue, ordering: .relaxed)
            if newValue { mergeGroup?.insert(self) } else { mergeGroup?.remove(ObjectIdentifier(self)) }
        }
    }

    /// Brings the context up to date with another's did-save or object-ID notification. It may be called from any
    /// thread. It waits for the context's queue, unless it is called on an ancestor's, or waiting would be a deadlock.
    ///
    /// Updated objects are refreshed under their unsaved changes, and deleted ones leave the context.
    open func mergeChanges(fromContextDidSave notification: Notification) { merge(notification) }

    /// Merges changes that no context of these coordinators saved, such as those of a batch request.
    ///
    /// The inserted, updated and deleted keys each hold a collection of object IDs, their URIs, or objects.
    open class func mergeChanges(
        fromRemoteContextSave changeNotificationData: [AnyHashable: Any], into contexts: [NSManagedObjectContext]
    ) {
        // A child reads its parent's unsaved objects, so those must be up to date first.
        for context in contexts.sorted(by: { $0.ancestors.count < $1.ancestors.count }) {
            let saved = SavedIDs(changeNotificationData, coordinator: context.persistentStoreCoordinator)
            context.performNowOrLater { context.merge(saved, isFromFamily: false, mayLackNullifications: true) }
        }
    }

    /// The generation that the context reads, or nil when it is not pinned. Another context can be pinned to it.
    ///
    /// A child has its root's.
    open var queryGenerationToken: NSQueryGenerationToken? { currentGeneration }

    /// Makes fetches and faults see one state of the stores, until the context saves, merges or is reset. Nil unpins it.
    ///
    /// Objects that are loaded already keep their values until they are refreshed.
    ///
    /// - Throws: An error for a child context, a token of another coordinator, an incremental store, or a store
    ///   whose writers a pinned reader would block.
    open func setQueryGenerationFrom(_ token: NSQueryGenerationToken?) throws { try pin(to: token) }

    /// Called when a fault's row is gone. With true the object acts as deleted, and with false saves fail until a
    /// rollback. By default it gives `shouldDeleteInaccessibleFaults`. The property is always nil.
    open func shouldHandleInaccessibleFault(
        _ fault: NSManagedObject, for oid: NSManagedObjectID, triggeredByProperty property: NSPropertyDescription?
    ) -> Bool {
        shouldDeleteInaccessibleFaults
    }

    /// Reports a change of one of the context's objects, as `didChangeValue(forKey:)` does. Setters do not call it.
    open func observeValue(
        forKeyPath keyPath: String?, of object: Any?, change: [String: Any]?, context: UnsafeMutableRawPointer?
    ) {
        guard let object = object as? NSManagedObject, object.graph === graph, let keyPath else { return }
        object.willChangeValue(forKey: keyPath)
        object.didChangeValue(forKey: keyPath)
    }

    /// Archives the context's kind of queue and its name, and none of its objects.
    open func encode(with coder: NSCoder) {
        coder.encode(Int(concurrencyType.rawValue), forKey: "concurrencyType")
        coder.encode(name, forKey: "name")
    }

    /// Whether any object is inserted, updated or deleted. It takes constant time.
    open var hasChanges: Bool { graph.hasChanges }

    /// The objects that the next save inserts.
    open var insertedObjects: Set<NSManagedObject> { graph.pending.objects(.inserted) }

    /// The stored objects that have been changed, even to the values that they had.
    open var updatedObjects: Set<NSManagedObject> { graph.pending.objects(.updated) }

    /// The stored objects that the next save deletes, and until then those whose deletion has been merged.
    open var deletedObjects: Set<NSManagedObject> {
        graph.pending.objects(.deleted).union(graph.mergedDeletions.objects)
    }

    /// All objects of the context that are in memory, faults included. Each read makes a new set.
    open var registeredObjects: Set<NSManagedObject> { Set(graph.identityMap.objects + graph.mergedDeletions.objects) }

    /// Adds a new object to the context, or takes back the deletion of one of its own.
    open func insert(_ object: NSManagedObject) { graph.insert(object) }

    /// Marks an object for deletion by the next save. Its delete rules are applied when changes are processed.
    open func delete(_ object: NSManagedObject) { graph.delete(object) }

    /// Makes the next save check the object for another writer's changes, even if this context has not changed it.
    open func detectConflicts(for object: NSManagedObject) { graph.lock(object) }

    /// Writes all changes, in one transaction for each store. A child passes them to its parent, which has yet to save them.
    ///
    /// - Throws: A validation, conflict or store error. Nothing is written then, and the changes stay pending.
    open func save() throws {
        let operation = try SaveOperation(graph, validates: validatesOnSave)
        // Inside `awakeFromInsert`, observers have to hear of the changes before they hear of the save.
        try graph.events.holdingPosts(false) { try notifier.duringSave(operation.run) }
        graph.mergedDeletions = MergedDeletions()
    }

    /// Takes back the undo manager's last step, even one that was saved. The result is an unsaved change.
    open func undo() { undoManager?.undo() }

    /// Does again what `undo()` took back.
    open func redo() { undoManager?.redo() }

    /// Drops all unsaved changes. Objects go back to their values as last fetched or saved.
    open func rollback() { graph.rollback() }

    /// Forgets all objects and unsaved changes. Objects that are still referred to lose their values.
    open func reset() { graph.reset() }

    /// Reloads an object's stored values, putting its unsaved changes back on top or dropping them.
    open func refresh(_ object: NSManagedObject, mergeChanges flag: Bool) {
        graph.refresh(object, keepingChanges: flag)
        graph.events.dueWatchers.tell()
    }

    /// Turns the unchanged objects into faults, and reloads the others under their changes.
    open func refreshAllObjects() {
        graph.events.dueWatchers.holding {
            for object in graph.identityMap.objects { refresh(object, mergeChanges: object.hasChanges) }
        }
        graph.events.dueWatchers.tell()
    }

    /// Applies delete rules and posts the objects-did-change notification. It runs by itself after each `perform`
    /// block, before a save, and before a fetch outside such a block.
    open func processPendingChanges() {
        graph.checkQueue()
        MergeOperation(graph: graph).adoptConflictOutcomes()
        graph.processChanges()
    }

    /// The objects, IDs, dictionaries or count that the request asks for. All but dictionaries reflect unsaved changes.
    open func fetch<T>(_ request: NSFetchRequest<T>) throws -> [T] {
        try fetching(request.settings) { try $0.results() }
    }

    /// Lets the compiler choose a result type where the caller leaves it open, as Objective-C's method does.
    @_disfavoredOverload
    public final func count(for request: NSFetchRequest<any NSFetchRequestResult>, _: Void = ()) throws -> Int {
        try count(for: request)
    }

    /// The number of results that `fetch` would give, without making objects.
    open func count<T>(for request: NSFetchRequest<T>) throws -> Int {
        try fetching(request.settings) { try $0.count() }
    }

    /// Runs a batch request in the store, starts an asynchronous fetch, or runs a fetch request.
    ///
    /// - Throws: An error that names the cause. A batch has then written nothing.
    @discardableResult
    open func execute(_ request: NSPersistentStoreRequest) throws -> NSPersistentStoreResult {
        guard let executable = request as? any ExecutableRequest else {
            throw ErrorCode.unsupportedRequestType.error("No store can execute a \(type(of: request)).")
        }
        return try executable.run(in: self)
    }

    /// A migration's context overrides it.
    var validatesOnSave: Bool { true }

    /// Nearest first.
    final var ancestors: [NSManagedObjectContext] { parent.map { [$0] + $0.ancestors } ?? [] }

    final var root: NSManagedObjectContext { parent?.root ?? self }

    /// Observers hear of a `perform` block's changes when it ends or saves, and not of half its work at each fetch.
    private func fetching<Result>(_ settings: FetchSettings, _ body: (Fetch) throws -> Result) throws -> Result {
        try graph.events.holdingPosts(performDepth > 0 || graph.events.isPostingHeld) {
            try graph.withFetch(settings, body)
        }
    }

    private func parentDidChange(from former: NSManagedObjectContext?) {
        guard !sequence(first: self, next: \.parent).dropFirst().contains(where: { $0 === self }) else {
            fatalError("A context cannot be its own ancestor.")
        }
        former?.children.remove(ObjectIdentifier(self))
        (former?.mergingChildren ?? persistentStoreCoordinator?.mergingContexts)?.remove(ObjectIdentifier(self))
        parent?.children.insert(self)
        graph.queue.parent = parent?.graph.queue
        graph.upstream = parent.map { ParentUpstream(for: graph, parent: $0.graph) } ?? StoreUpstream(for: graph)
        if graph.runtime != nil { reset() }
        persistentStoreCoordinator = parent?.persistentStoreCoordinator
        if automaticallyMergesChangesFromParent { mergeGroup?.insert(self) }
    }

    private func coordinatorDidChange(from former: NSPersistentStoreCoordinator?) {
        guard parent == nil || parent?.persistentStoreCoordinator === persistentStoreCoordinator else {
            fatalError("A child context uses its parent's coordinator, and cannot be given another.")
        }
        former?.mergingContexts.remove(ObjectIdentifier(self))
        if graph.runtime != nil { reset() }
        graph.runtime = try? persistentStoreCoordinator?.runtime.get()
        if automaticallyMergesChangesFromParent { mergeGroup?.insert(self) }
        for child in children.all { child.persistentStoreCoordinator = persistentStoreCoordinator }
    }
}
