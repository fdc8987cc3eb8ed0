import Foundation
import OpenCoreDataFoundation

/// The queue of one context or coordinator: its blocks run one at a time, and a thread that is on it may re-enter it.
///
/// It knows its owner's name and parent, which `WaitGraph` needs to resolve a deadlock or to report it. All main-queue
/// contexts share one `SerialQueue`, so a thread that is on one of them is on all.
final class ContextQueue: Sendable {
    enum Kind: String {
        case main = "main-queue context"
        case `private` = "private-queue context"
        /// The app keeps threads apart by itself, so there is no queue to check for.
        case confined = "context"
        case coordinator
        case task = "background task"
    }

    private struct State {
        var name: String?
        var parent: ContextQueue?
        /// Used only in a root context's queue: the `WorkerLimit` that its descendants at each depth share.
        var limits: [Int: WorkerLimit] = [:]
    }

    /// Whether using a context or its objects off the queue stops the program.
    static let checksUse: Bool = {
        let process = ProcessInfo.processInfo
        let argument = process.arguments.drop { $0 != "-com.apple.CoreData.ConcurrencyDebug" }.dropFirst().first
        return (argument ?? process.environment["COREDATA_CONCURRENCY_DEBUG"]).flatMap { Int($0) } ?? 0 > 0
    }()

    let kind: Kind
    let serial: SerialQueue
    private let state: Lock<State> = Lock(State())

    init(_ kind: Kind) {
        self.kind = kind
        serial = kind == .main ? .main : SerialQueue(runningOn: DispatchQueue(label: kind.rawValue))
    }

    var name: String? {
        get { state.withLock { $0.name } }
        set { state.withLock { $0.name = newValue } }
    }

    var parent: ContextQueue? {
        get { state.withLock { $0.parent } }
        set { state.withLock { $0.parent = newValue } }
    }

    /// Nearest first.
    var ancestors: [ContextQueue] { parent.map { Array(sequence(first: $0, next: \.parent)) } ?? [] }

    var description: String { "the \(kind.rawValue) \(name.map { "\"\($0)\"" } ?? "with no name")" }

    var isCurrent: Bool {
        kind == .main ? SerialQueue.isOnMain : LogicalThread.current.entered.contains { $0 === self }
    }

    /// Whether the caller has only borrowed the queue, from a thread that is in the middle of its own work on it.
    var isLent: Bool { WaitGraph.lock.withLock { _ in serial.holders.count > 1 } }

    func requireCurrent(for subject: @autoclosure () -> String) {
        guard kind != .confined, !isCurrent else { return }
        fatalError(
            "\(subject()) was used off the queue of \(description). Use it inside that context's perform or "
                + "performAndWait.")
    }

    // MARK: Waiting

    /// - Parameter asAncestor: Pass true on behalf of a descendant, which may be in use without a block of its own.
    func sync<Result>(asAncestor: Bool = false, _ body: () throws -> Result) rethrows -> Result {
        let result = try wait(for: body, as: asAncestor ? ancestorKind : kindOfRequest(or: .plain)) { throw $0 }
        guard let result else { preconditionFailure("Only a withdrawable request goes without a result.") }
        return result
    }

    /// Runs the body and waits for it. Returns false, without running it, if that would be a deadlock.
    func syncIfPossible(_ body: () -> Void) -> Bool {
        wait(for: body, as: kindOfRequest(or: .withdrawable)) { _ in } != nil
    }

    private var ancestorKind: QueueRequest.Kind { .ancestor(depth: ancestors.count) }

    private func kindOfRequest(or other: QueueRequest.Kind) -> QueueRequest.Kind {
        let above = LogicalThread.current.entered.flatMap(\.ancestors)
        if above.contains(where: { $0 === self }) { return ancestorKind }
        // This context is no ancestor, but a main-queue ancestor shares its serial queue, so that queue may be borrowed
        // too. The depth `.max` ranks the request behind those for real ancestors when a cycle is broken.
        return above.contains { $0.serial === serial } ? .ancestor(depth: .max) : other
    }

    /// Nil if the request was withdrawn. `rescue` lets the caller's own closure rethrow an error from the main thread.
    private func wait<Result>(
        for body: () throws -> Result, as kind: @autoclosure () -> QueueRequest.Kind,
        rescue: (any Error) throws -> Result
    ) rethrows -> Result? {
        let thread = LogicalThread.current
        if isCurrent { return .some(try thread.entering(self, body)) }
        guard !serial.isMain else {
            switch runOnMain(body, for: QueueRequest(by: thread, for: self, kind: kind())) {
            case .success(let result): return .some(result)
            case .failure(let error): return .some(try rescue(error))
            case nil: return nil
            }
        }
        guard takeIfIdle(for: thread) || WaitGraph.wait(for: QueueRequest(by: thread, for: self, kind: kind())) else {
            return nil
        }
        defer { WaitGraph.release(serial) }
        return .some(try thread.entering(self, body))
    }

    private func takeIfIdle(for thread: LogicalThread) -> Bool {
        WaitGraph.lock.withLock { _ in
            guard serial.isIdle else { return false }
            serial.push(thread)
            return true
        }
    }

    private func runOnMain<Value>(_ body: () throws -> Value, for request: QueueRequest) -> Result<Value, any Error>? {
        withoutActuallyEscaping(body) { body in
            var outcome: Result<Value, any Error>?
            request.mainWork = { [thread = request.thread] in outcome = Result { try thread.entering(self, body) } }
            _ = WaitGraph.wait(for: request)
            // Dispatch may hold the request for longer than the body exists.
            request.mainWork = nil
            return outcome
        }
    }

    // MARK: Queueing

    func async(_ body: @escaping () -> Void) {
        guard !serial.isMain else {
            let work = Handover(body)
            return DispatchQueue.main.async { LogicalThread.current.entering(self, work.value) }
        }
        let ancestors = ancestors
        let limit = ancestors.last?.workerLimit(atDepth: ancestors.count)
        WaitGraph.lock.withLock { _ in serial.add(SerialQueue.Block(queue: self, work: body), limit: limit) }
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

    private func workerLimit(atDepth depth: Int) -> WorkerLimit {
        state.withLock { state in
            let limit = state.limits[depth] ?? WorkerLimit()
            state.limits[depth] = limit
            return limit
        }
    }
}

/// Passes a value to another queue. Unchecked because the sender does not use it again.
private struct Handover<Value>: @unchecked Sendable {
    let value: Value

    init(_ value: Value) { self.value = value }
}
