import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The upstream of a child context: its parent's graph, with that graph's unsaved changes.
///
/// A child reads and saves only inside `withStableKeys`, where it holds the queues of all its ancestors. The library
/// takes queues in that direction alone. What an ancestor has to say goes into the child's inbox.
///
/// Temporary keys are unique in the process, so they mean the same at every level.
final class ParentUpstream: Upstream {
    private struct Inbox {
        var updates: [AncestorUpdate] = []
        var size: Int = 0
        /// Whether a block has been queued to empty it.
        var isDue: Bool = false
        var isSubscribed: Bool = false
    }

    /// With more than this waiting, an idle child is woken so that its inbox does not grow for ever.
    private static let inboxLimit: Int = 10_000

    let parent: ObjectGraph
    private unowned let graph: ObjectGraph
    /// The graph's identifier, kept for `deinit`, where the unowned `graph` can no longer be read.
    private let identifier: ObjectIdentifier
    private let inbox: Lock<Inbox> = Lock(Inbox())
    /// Taken from the inbox, and merged when changes are next processed.
    private var outcomes: [ConflictOutcome] = []
    /// The objects whose saved links may have temporary keys.
    private var temporaryLinkOwners: Set<ObjectKey> = []
    /// The thread that is inside `withStableKeys`, for which a nested call has nothing to do.
    private var holder: LogicalThread?

    init(for graph: ObjectGraph, parent: ObjectGraph) {
        (self.graph, self.parent, identifier) = (graph, parent, ObjectIdentifier(graph))
        if !graph.subscribers.isEmpty { subscribe() }
    }

    deinit { parent.subscribers.remove(identifier) }

    // MARK: Reading

    var unsavedChanges: [PendingChanges] { [parent.pending] + parent.upstream.unsavedChanges }

    var hasUnsavedRows: Bool { true }

    var isPinned: Bool { parent.upstream.isPinned }

    func reader(matchingChanges: Bool) throws -> any StoreReader {
        ParentReader(stores: try graph.requiredStores(), upstream: self, matchesChanges: matchingChanges)
    }

    /// The root's generation is the whole family's.
    func advanceGeneration() {}

    /// Remembers a row whose links will have to be rewritten when their destinations get permanent keys.
    func noteTemporaryLinks(in row: Row) {
        if (0..<row.cellCount).contains(where: { row.object(at: $0)?.isTemporary == true }) {
            temporaryLinkOwners.insert(row.key)
        }
    }

    // MARK: Keys

    var isBehind: Bool { inbox.withLock { $0.size > 0 } }

    func withStableKeys<Result>(_ body: () throws -> Result) rethrows -> Result {
        // A thread that has borrowed this graph's queue does not hold the ancestors that the lender holds.
        let thread = LogicalThread.current
        if holder === thread { return try body() }
        graph.checkQueue()
        let isOutermost = !parent.queue.isCurrent
        return try parent.queue.sync(asAncestor: true) {
            try parent.upstream.withStableKeys {
                // If the queue is only borrowed, the lender's event goes on afterwards.
                defer { if isOutermost, parent.journal != nil, !parent.queue.isLent { parent.endUndoEvent() } }
                parent.hooks?.processPendingChanges()
                Self.adoptReservedKeys(in: parent)
                catchUp()
                let outer = exchange(&holder, with: thread)
                defer { holder = outer }
                return try body()
            }
        }
    }

    @discardableResult func catchUp() -> Bool {
        let (updates, wasSubscribed) = inbox.withLock { inbox in
            defer { inbox = Inbox(isSubscribed: inbox.isSubscribed) }
            return (inbox.updates, inbox.isSubscribed)
        }
        if !wasSubscribed { subscribe() }
        for update in updates {
            apply(update)
            guard let outcome = update.outcome else { continue }
            outcomes.append(outcome)
            graph.events.scheduleEnd()
        }
        return !updates.isEmpty || !wasSubscribed
    }

    func reserveKeys(for objects: [NSManagedObject]) throws {
        try withStableKeys {
            let (own, inherited) = try KeyReservation.classify(objects, in: graph)
            if !inherited.isEmpty {
                // The ancestor that has yet to save an object reserves its key, and tells the graphs below.
                try parent.upstream.reserveKeys(for: inherited.map { parent.object(for: $0.key) })
                for ancestor in sequence(first: parent, next: \.parentUpstream?.parent) {
                    Self.adoptReservedKeys(in: ancestor)
                }
                catchUp()
            }
            try KeyReservation(graph: graph).run(for: own)
        }
    }

    func assign(_ object: NSManagedObject, to store: NSPersistentStore) {
        parent.assign(parent.object(for: object.key), to: store)
    }

    private func apply(_ update: AncestorUpdate) {
        let keys = update.temporaryKeys.isEmpty ? [] : exchange(&temporaryLinkOwners, with: [])
        let owners = keys.compactMap(graph.registeredObject)
        update.apply(to: graph, linkOwners: owners)
        for object in owners { noteTemporaryLinks(in: object.snapshot ?? object.row) }
    }

    /// Descendants know reserved keys from the start, so the rows that they read must not have the temporary ones.
    private static func adoptReservedKeys(in ancestor: ObjectGraph) {
        let pending = ancestor.pending
        guard !pending.reservedKeys.isEmpty else { return }
        var update = AncestorUpdate()
        for object in pending.changed { update.assign(pending.reservedKeys[object.key], to: object.key) }
        pending.reservedKeys = KeyAssignment()
        if let upstream = ancestor.parentUpstream {
            upstream.apply(update)
        } else {
            update.apply(to: ancestor, linkOwners: [])
        }
    }

    // MARK: The inbox, which ancestors fill on their own threads

    func receive(_ update: AncestorUpdate) {
        inbox.withLock { inbox in
            inbox.updates.append(update)
            inbox.size += update.size
        }
    }

    /// Empties the inbox now if the caller is on the child's queue. Otherwise it queues a block to do so for a
    /// main-queue child, which may never call `perform`, and for a private one whose inbox has reached `inboxLimit`.
    func catchUpSoon() {
        let queue = graph.queue
        if queue.isCurrent {
            catchUp()
            return
        }
        let wakes = inbox.withLock { inbox in
            let isWanted = queue.kind == .main || (queue.kind == .private && inbox.size >= Self.inboxLimit)
            return isWanted && !exchange(&inbox.isDue, with: true)
        }
        if wakes { queue.async { [weak graph] in graph?.upstream.catchUp() } }
    }

    /// A child listens only while it may have objects, so a save costs nothing for children that are waiting or done.
    private func subscribe() {
        AncestorUpdate.subscriptionLock.withLock {
            inbox.withLock { $0.isSubscribed = true }
            parent.subscribers.insert(graph)
            parent.parentUpstream?.subscribe()
        }
    }

    func eventDidEnd() {
        guard holder == nil, graph.identityMap.isEmpty, !graph.events.hasTrackers, graph.journal == nil else { return }
        AncestorUpdate.subscriptionLock.withLock {
            guard graph.subscribers.isEmpty else { return }
            parent.subscribers.remove(identifier)
            inbox.withLock { $0 = Inbox() }
        }
    }

    // MARK: Saving

    /// A store's metadata is saved by a root.
    var hasUnsavedMetadata: Bool { false }

    /// Does nothing. The outcome of a save into a parent is always known, unlike that of a commit to a server.
    func confirmLastSave() {}

    /// Versions are the store's, so none goes up.
    func save(_ changes: PendingChanges) throws -> SaveResult {
        SaveResult(keys: try ChildSave(changes, into: parent).run())
    }

    func didCommit(_ saved: ObjectChanges) {
        for object in [saved.inserted, saved.updated].joined() { noteTemporaryLinks(in: object.row) }
        parent.hooks?.processPendingChanges()
    }

    func takeConflictOutcomes() -> [ConflictOutcome] {
        catchUp()
        return exchange(&outcomes, with: [])
    }

    func didDiscardChanges(forgettingObjects: Bool) {
        if forgettingObjects { (outcomes, temporaryLinkOwners) = ([], []) }
    }
}

extension ObjectGraph {
    /// Nil for a root.
    var parentUpstream: ParentUpstream? { upstream as? ParentUpstream }
}
