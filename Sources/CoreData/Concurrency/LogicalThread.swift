/// One chain of synchronous calls, which is what holds queues and waits for them.
///
/// It is usually a thread. But when a background thread waits for a block on the main queue, the main thread runs that
/// block as a part of the background thread's chain. The block may then re-enter the queues that its caller holds.
///
/// Unchecked because `entered` is used by one thread at a time, and `WaitGraph.lock` guards the rest.
final class LogicalThread: @unchecked Sendable {
    private final class Slot {
        var thread: LogicalThread = LogicalThread()
    }

    private static let slot: ThreadLocal<Slot> = ThreadLocal { Slot() }

    static var current: LogicalThread { slot.current.thread }

    /// The queues whose blocks it is inside, outermost first.
    private(set) var entered: [ContextQueue] = []
    /// What it is blocked on.
    var request: QueueRequest?
    /// The threads that are using queues of this one. It may not go on until all have finished.
    var borrowers: [LogicalThread] = []

    func entering<Result>(_ queue: ContextQueue, _ body: () throws -> Result) rethrows -> Result {
        entered.append(queue)
        defer { entered.removeLast() }
        return try body()
    }

    /// Runs a part of this chain on the calling thread.
    func continueHere(_ body: () -> Void) {
        let slot = Self.slot.current
        let own = exchange(&slot.thread, with: self)
        body()
        slot.thread = own
    }
}
