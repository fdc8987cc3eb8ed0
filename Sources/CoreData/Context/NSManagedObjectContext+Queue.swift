// swift-format-ignore-file: AmbiguousTrailingClosureOverload

import Foundation
import OpenCoreDataFoundation

extension NSManagedObjectContext {
    /// When `perform(schedule:_:)` runs its block.
    public enum ScheduledTaskType: Hashable, Sendable {
        /// Runs at once when the caller is on the context's queue already.
        case immediate
        /// Always waits for the blocks that were queued before.
        case enqueued
    }

    /// Queues the block, and processes pending changes after it.
    public func perform(_ block: @escaping () -> Void) {
        queue.async { self.runEvent(block) }
    }

    /// Runs the block on the context's queue and waits for it. It may be nested.
    public func performAndWait(_ block: () -> Void) {
        wait(for: block)
    }

    /// Runs the block on the context's queue and gives back its result. It may be nested.
    @discardableResult
    public func performAndWait<T>(_ block: () -> T) -> T {
        wait(for: block)
    }

    /// Runs the block on the context's queue and gives back its result or its error. It may be nested.
    ///
    /// It gives way to the like method that many apps declare.
    @_disfavoredOverload
    public func performAndWait<T>(_ block: () throws -> T) rethrows -> T {
        try wait(for: block)
    }

    /// Runs the block on the context's queue without blocking the caller's thread, and processes pending changes
    /// after it.
    public nonisolated(nonsending) func perform<T>(
        schedule: ScheduledTaskType = .immediate, _ block: @escaping () throws -> T
    ) async rethrows -> T {
        if schedule == .immediate, queue.isCurrent { return try queue.sync { try runEvent(block) } }
        return try await queue.run({ try self.runEvent(block) }, rescue: { throw $0 })
    }

    /// Queues a merge that the app did not ask for just then, and so cannot know not to wait for.
    ///
    /// The processing that ends the event may need the ancestors too, so it counts as part of the merge.
    final func queueMerge(_ merge: @escaping () -> Void) {
        queue.async {
            self.isInQueuedMerge = true
            self.runEvent(merge)
            self.isInQueuedMerge = false
        }
    }

    /// On the queue already, the block is part of the caller's event.
    private func wait<T>(for block: () throws -> T) rethrows -> T {
        let isOutermost = !queue.isCurrent
        return try enterQueue { try entered(endingEvent: isOutermost, block) }
    }

    private func runEvent<T>(_ block: () throws -> T) rethrows -> T {
        try entered(endingEvent: !ThreadState.current.contexts.contains { $0 === self }) {
            defer { processPendingChanges() }
            return try block()
        }
    }

    private func entered<T>(endingEvent: Bool, _ block: () throws -> T) rethrows -> T {
        let state = ThreadState.current
        state.contexts.append(self)
        catchUp()
        defer {
            if endingEvent { endEvent() }
            state.contexts.removeLast()
        }
        return try block()
    }
}

extension NSFetchRequest {
    /// Fetches in the context whose `perform` block is running.
    public func execute() throws -> [ResultType] {
        guard let context = ThreadState.current.contexts.last else {
            throw ErrorCode.general.error("execute() needs a context. Call it inside perform or performAndWait.")
        }
        return try context.fetch(self)
    }
}
