import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The objects of one context, with their unsaved changes. It loads them, keeps one instance of each, applies delete
/// rules, and takes changes back.
///
/// It reaches outwards in two ways only: to its `Upstream` for rows, and to its context through `ContextHooks`.
/// Between calls these hold, and `checkInvariants()` tests them:
///
/// - Each object that is not gone is in the identity map, under its key.
/// - An object has a change exactly if `pending` lists it as changed.
/// - Where both ends of an unsaved link are loaded, they agree.
///
/// Unchecked because it is used on its queue alone. Other threads read `queue`, `subscribers` and `upstream`, and the
/// last is set before the context is shared.
package final class ObjectGraph: @unchecked Sendable {
    /// How often changes may cause further changes, in observers or in `willSave`, before that counts as a loop.
    static let roundLimit: Int = 1000

    let queue: ContextQueue
    let identityMap: IdentityMap = IdentityMap()
    let pending: PendingChanges = PendingChanges()
    let events: ChangeEvents
    /// The child graphs that have objects, or descendants with objects, and so must hear of new keys and versions.
    let subscribers: WeakSet<ObjectGraph> = WeakSet()
    /// Nil only once the context is released, which an object's accessor on another thread may outlast.
    weak var hooks: (any ContextHooks)?
    /// Nil without a coordinator, or with an invalid model.
    var runtime: ModelRuntime? {
        didSet { lastEntity = nil }
    }
    /// Objects are mostly made in runs of one class, and the model's table of classes needs a lock.
    private var lastEntity: (type: NSManagedObject.Type, entity: EntityRuntime)?
    /// The stores that the stored objects came from. See `currentStores()`.
    var attachedStores: StoreList?
    var journal: UndoJournal?
    /// Nil unless unchanged objects are to stay in memory.
    var retained: RetainedObjects?
    var departures: DepartureLog = DepartureLog()
    var mergedDeletions: MergedDeletions = MergedDeletions()
    var readFailures: ReadFailures = ReadFailures()
    /// Why the objects cannot be trusted, as when their store was removed. Saves throw it until a reset.
    var lastingError: (any Error)?
    /// Deleted objects whose delete rules have yet to be applied.
    var unpropagated: [NSManagedObject] = []
    var refreshesOutdatedObjects: Bool = false
    var isPropagating: Bool = false
    var activeSave: (any ActiveSave)?
    /// Counts the saves, merges and resets, after each of which rows that were read before may be out of date.
    private(set) var revision: Int = 0
    private var source: (any Upstream)?

    /// Set `hooks` and `upstream` before using it.
    init(queue: ContextQueue) {
        self.queue = queue
        events = ChangeEvents(queue: queue)
        identityMap.graph = self
        events.graph = self
    }

    deinit {
        // Inverse relationships are reference cycles.
        for object in identityMap.objects { object.detach() }
    }

    var upstream: any Upstream {
        get {
            guard let source else { preconditionFailure("A graph is given its upstream when it is made.") }
            return source
        }
        set { source = newValue }
    }

    /// Whether any object is inserted, updated or deleted.
    package var hasChanges: Bool { pending.count > 0 }

    var isSaving: Bool { activeSave != nil }

    var requiredRuntime: ModelRuntime {
        do {
            return try usableRuntime()
        } catch {
            fatalError(error.localizedDescription)
        }
    }

    func entity(for type: NSManagedObject.Type) -> EntityRuntime {
        if let lastEntity, lastEntity.type == type { return lastEntity.entity }
        let entity = requiredRuntime.entity(for: type)
        if runtime != nil { lastEntity = (type, entity) }
        return entity
    }

    /// Nil unless it describes the entity that was last asked for.
    func lastEntity(describedBy description: NSEntityDescription) -> EntityRuntime? {
        lastEntity?.entity.description === description ? lastEntity?.entity : nil
    }

    func usableRuntime() throws -> ModelRuntime { try runtime ?? requiredHooks().modelRuntime() }

    func requiredHooks() throws -> any ContextHooks {
        guard let hooks else { throw ErrorCode.general.error("The context was released while it was being used.") }
        return hooks
    }

    /// Moves on to the stores' newest state.
    func advanceRevision() {
        revision += 1
        upstream.advanceGeneration()
    }

    @inline(__always)
    func checkQueue() {
        if ContextQueue.checksUse { queue.requireCurrent(for: "The context") }
    }
}

/// A save in progress, as the graph sees it.
protocol ActiveSave: AnyObject {
    /// The object has changed since its last `willSave`, and needs another.
    func needsPreparing(_ object: NSManagedObject)
}
