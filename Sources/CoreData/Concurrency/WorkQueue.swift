import Dispatch
import Foundation
import Synchronization

/// The serial queue of a context or a coordinator, which can be re-entered by the thread that is on it.
final class WorkQueue: Sendable {
    static let main: WorkQueue = {
        DispatchQueue.main.setSpecific(key: mainKey, value: true)
        return WorkQueue(DispatchQueue.main)
    }()

    private static let mainKey: DispatchSpecificKey<Bool> = DispatchSpecificKey()

    private let queue: DispatchQueue
    private let loanCount: Atomic<Int> = Atomic(0)

    private init(_ queue: DispatchQueue) { self.queue = queue }

    convenience init(label: String) { self.init(DispatchQueue(label: label)) }

    var isCurrent: Bool {
        ThreadState.current.queues.contains { $0 === self } || (self === Self.main && Self.isOnMain)
    }

    /// After an `await`, the main actor need not be on the main thread.
    private static var isOnMain: Bool { DispatchQueue.getSpecific(key: mainKey) == true || Thread.isMainThread }

    func sync<Result>(_ body: () throws -> Result) rethrows -> Result {
        if isCurrent { return try entered(body) }
        let held = Self.held
        return try queue.sync { try entered(holding: held, body) }
    }

    /// As `sync`, and on the same thread as that, but through an `Errand`.
    func sync<Result>(forMerge: Bool, lending lent: [WorkQueue], _ body: () throws -> Result) rethrows -> Result {
        if isCurrent { return try entered(body) }
        if self === Self.main { return try runAsErrand(forMerge: forMerge, lending: lent, body, rescue: { throw $0 }) }
        return try Errand.borrow(self, forMerge: forMerge, lending: lent) { try entered(body) }
    }

    /// Whether a merge has the queue from a thread that is in the middle of its own work on it.
    var isLent: Bool { loanCount.load(ordering: .relaxed) > 0 }

    func whileLent(_ body: () -> Void) {
        loanCount.add(1, ordering: .relaxed)
        body()
        loanCount.subtract(1, ordering: .relaxed)
    }

    private func runAsErrand<Result>(
        forMerge: Bool, lending lent: [WorkQueue], _ body: () throws -> Result, rescue: (any Error) throws -> Result
    ) rethrows -> Result {
        let held = Self.held
        var outcome: Swift.Result<Result, any Error> = .failure(CancellationError())
        Errand.run(on: self, forMerge: forMerge, lending: lent) {
            outcome = Swift.Result { try entered(holding: Self.held + held, body) }
        }
        switch outcome {
        case .success(let result): return result
        case .failure(let error): return try rescue(error)
        }
    }

    /// The caller's queues wait for a body, so it may re-enter them, even when it runs on another thread.
    private static var held: [WorkQueue] { ThreadState.current.queues + (main.isCurrent ? [main] : []) }

    func async(_ body: @escaping () -> Void) {
        let work = Handover(body)
        queue.async { self.entered(work.value) }
    }

    /// Suspends until the queue has run the body. `rescue` lets the caller's own closure do the rethrowing.
    nonisolated(nonsending) func run<Result>(
        _ body: @escaping () throws -> Result, rescue: (any Error) throws -> Result
    ) async rethrows -> Result {
        let outcome: Handover<Swift.Result<Result, any Error>> = await withCheckedContinuation { continuation in
            async { continuation.resume(returning: Handover(Swift.Result(catching: body))) }
        }
        switch outcome.value {
        case .success(let result): return result
        case .failure(let error): return try rescue(error)
        }
    }

    private func entered<Result>(holding held: [WorkQueue]? = nil, _ body: () throws -> Result) rethrows -> Result {
        let state = ThreadState.current
        let outer = state.queues
        state.queues = (held ?? outer) + [self]
        defer { state.queues = outer }
        return try body()
    }
}

/// Passes a value to another queue. Unchecked because the sender does not use it again.
private struct Handover<Value>: @unchecked Sendable {
    let value: Value

    init(_ value: Value) { self.value = value }
}
