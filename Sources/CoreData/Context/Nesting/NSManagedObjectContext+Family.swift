import Foundation

extension NSManagedObjectContext {
    /// Nearest first.
    final var ancestors: some Sequence<NSManagedObjectContext> { sequence(first: self, next: \.parent).dropFirst() }

    final var root: NSManagedObjectContext { parent?.root ?? self }

    final var descendants: [NSManagedObjectContext] { children.all.flatMap { [$0] + $0.descendants } }

    /// Runs the body with the queues of all ancestors held, so that their changes and keys stand still.
    ///
    /// Queues are only ever taken upwards, from child to parent, so the contexts of a family cannot deadlock.
    final func holdingAncestors<Result>(_ body: () throws -> Result) rethrows -> Result {
        try holdingAncestors(byErrand: isInQueuedMerge, body)
    }

    /// Waits for the context's queue. A thread that holds an ancestor lends it meanwhile to the merges that need it.
    final func enterQueue<Result>(byErrand: Bool = false, _ body: () throws -> Result) rethrows -> Result {
        let lent = parent == nil ? [] : ancestors.map(\.queue).filter(\.isCurrent)
        return try byErrand || !lent.isEmpty ? queue.sync(lending: lent, body) : queue.sync(body)
    }

    /// Queues a merge that the app did not ask for just then, and so cannot know not to wait for.
    final func queueMerge(_ merge: @escaping () -> Void) {
        perform {
            self.isInQueuedMerge = true
            defer { self.isInQueuedMerge = false }
            merge()
        }
    }

    private func holdingAncestors<Result>(byErrand: Bool, _ body: () throws -> Result) rethrows -> Result {
        guard let parent, !isHoldingAncestors else { return try body() }
        checkQueue()
        let isOwnEvent = !parent.queue.isCurrent
        return try parent.enterQueue(byErrand: byErrand) {
            try parent.holdingAncestors(byErrand: byErrand) {
                defer { if isOwnEvent { parent.endUndoEvent() } }
                parent.processPendingChanges()
                parent.adoptReservedKeys()
                catchUp()
                isHoldingAncestors = true
                defer { isHoldingAncestors = false }
                return try body()
            }
        }
    }

    /// Waits for the block, unless this thread holds an ancestor, which the context may be waiting for.
    final func performWithoutWaitingDownwards(_ block: @escaping () -> Void) {
        if !queue.isCurrent, ancestors.contains(where: \.queue.isCurrent) {
            queueMerge(block)
        } else {
            performAndWait(block)
        }
    }

    final func moveToParent(from former: NSManagedObjectContext?) {
        guard former !== parent else { return }
        guard !ancestors.contains(where: { $0 === self }) else { fatalError("A context cannot be its own ancestor.") }
        former?.children.remove(self)
        parent?.children.add(self)
        if runtime != nil { reset() }
        persistentStoreCoordinator = parent?.persistentStoreCoordinator
    }
}
