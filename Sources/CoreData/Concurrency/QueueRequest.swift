import Foundation

/// A blocked thread's claim on a queue.
///
/// Unchecked because `WaitGraph.lock` guards its state, and only the main thread takes `mainWork`.
final class QueueRequest: @unchecked Sendable {
    /// What may be done about the request if it turns out to be part of a deadlock.
    enum Kind {
        /// It is for an ancestor of a context that the thread is using, and may borrow that queue. A root's depth is 0.
        case ancestor(depth: Int)
        /// The caller can do its work later instead.
        case withdrawable
        case plain
    }

    enum Outcome {
        case granted, withdrawn
    }

    let thread: LogicalThread
    let queue: ContextQueue
    let kind: Kind
    /// Signalled when there is an `outcome` or a `loan`.
    let wakeUp: DispatchSemaphore = DispatchSemaphore(value: 0)
    /// For the main queue, the work that the main thread does on the requester's behalf. `outcome` is set afterwards.
    var mainWork: (() -> Void)?
    /// Whether Dispatch has been asked to run `mainWork`.
    var isOnDispatch: Bool = false
    /// The number of blocks that must have started before it is this request's turn.
    var turn: Int = 0
    var outcome: Outcome?
    /// If the blocked thread is the main thread, another's request whose `mainWork` it has to run meanwhile.
    var loan: QueueRequest?

    init(by thread: LogicalThread, for queue: ContextQueue, kind: Kind) {
        (self.thread, self.queue, self.kind) = (thread, queue, kind)
    }

    var ancestorDepth: Int? { if case .ancestor(let depth) = kind { depth } else { nil } }

    var isWithdrawable: Bool { if case .withdrawable = kind { true } else { false } }

    func finish(_ outcome: Outcome) {
        self.outcome = outcome
        wakeUp.signal()
    }
}
