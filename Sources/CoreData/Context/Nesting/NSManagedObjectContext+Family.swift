import Foundation

extension NSManagedObjectContext {
    /// Nearest first.
    final var ancestors: some Sequence<NSManagedObjectContext> { sequence(first: self, next: \.parent).dropFirst() }

    final var root: NSManagedObjectContext { parent?.root ?? self }

    final var descendants: [NSManagedObjectContext] { children.all.flatMap { [$0] + $0.descendants } }

    /// Runs the body with the queues of all ancestors held, so that their changes and keys stand still.
    ///
    /// The library takes queues only upwards, from child to parent. For an app that waits downwards, see `Errand`.
    final func holdingAncestors<Result>(_ body: () throws -> Result) rethrows -> Result {
        try holdingAncestors(forMerge: isInQueuedMerge, body)
    }

    /// Waits for the context's queue. A thread that holds an ancestor lends it meanwhile to the merges that need it.
    final func enterQueue<Result>(forMerge: Bool = false, _ body: () throws -> Result) rethrows -> Result {
        let lent = parent == nil ? [] : ancestors.map(\.queue).filter(\.isCurrent)
        guard forMerge || !lent.isEmpty else { return try queue.sync(body) }
        return try queue.sync(forMerge: forMerge, lending: lent, body)
    }

    private func holdingAncestors<Result>(forMerge: Bool, _ body: () throws -> Result) rethrows -> Result {
        guard let parent else { return try body() }
        // When this context is lent to a merge, it is the lender that holds the ancestors, and must lend those too.
        if isHoldingAncestors, !forMerge || parent.queue.isCurrent { return try body() }
        checkQueue()
        let isOutermost = !parent.queue.isCurrent
        return try parent.enterQueue(forMerge: forMerge) {
            try parent.holdingAncestors(forMerge: forMerge) {
                // A lender's event goes on after the merge.
                defer { if isOutermost, !parent.queue.isLent { parent.endUndoEvent() } }
                parent.processPendingChanges()
                parent.adoptReservedKeys()
                catchUp()
                let wasHolding = exchange(&isHoldingAncestors, with: true)
                defer { isHoldingAncestors = wasHolding }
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
