import Foundation
import OpenCoreDataFoundation

/// Who holds each queue and who waits for it. It keeps one rule: **a thread never waits for a thread that is waiting
/// for it.**
///
/// A thread records what it wants before it blocks, and then follows the chain of blocked holders. The last thread to
/// block closes any cycle, so none goes unseen. There are four cases:
///
/// 1. No cycle. The thread waits its turn.
/// 2. The cycle has a request for an ancestor. Say that a parent's block calls `child.performAndWait`, while the
///    child is fetching and so needs the parent. The child borrows the parent's queue. That is safe, because the
///    parent's holder is blocked, and stays so until the borrower has finished. Of several such requests the one
///    for the topmost ancestor wins, since that context is not in the middle of reading from another.
/// 3. The cycle has a request that can be withdrawn, as when two contexts merge each other's saves. It is withdrawn.
/// 4. Otherwise the app has made the cycle, as when two unrelated contexts call `performAndWait` on each other.
///    The program stops and names them.
///
/// The app's own locks, semaphores and `DispatchQueue.sync` are outside the rule.
enum WaitGraph {
    /// Guards the state of every queue, request and logical thread. No code of the app's runs under it.
    static let lock: Lock<Void> = Lock(())

    /// Dispatch's pool has 255 threads, which the app's own work shares.
    private static let crowdSize: Int = 64
    /// Unsafe only in name, since `lock` guards it.
    private nonisolated(unsafe) static var blocked: [QueueRequest] = []

    /// Whether so many threads are blocked that Dispatch may have none left to give. Expects the lock to be held.
    static var mayFillThreadPool: Bool { blocked.count >= crowdSize }

    /// Blocks until the thread holds the queue, or for the main queue until its work has run there.
    ///
    /// - Returns: False if the request was withdrawn.
    static func wait(for request: QueueRequest) -> Bool {
        let (thread, isOnMain) = (request.thread, SerialQueue.isOnMain)
        let isHoldingMain = lock.withLock { _ in
            let isHoldingMain = isOnMain && recordAsHolderOfMain(thread)
            thread.request = request
            blocked.append(request)
            request.queue.serial.add(request)
            // Once `crowdSize` threads are blocked, Dispatch may never start the workers that earlier waiters need. So
            // advance their queues again, which gives those workers threads of their own.
            for waiter in blocked.count == crowdSize ? blocked : [request] { waiter.queue.serial.advance() }
            breakCycles(through: thread)
            return isHoldingMain
        }
        defer { if isHoldingMain { release(.main) } }
        while true {
            request.wakeUp.wait()
            let (loan, outcome) = lock.withLock { _ in (request.loan.take(), request.outcome) }
            if let loan { runMainWork(of: loan) } else { return outcome == .granted }
        }
    }

    static func release(_ queue: SerialQueue) {
        lock.withLock { _ in
            guard let lender = queue.pop() else { return queue.advance() }
            // The lender's own request counts again, and the queue's other waiters are now waiting for the lender.
            lender.request?.queue.serial.advance()
            breakCycles(through: lender)
        }
    }

    /// Makes the requester the queue's holder, as a borrower if it has one already. Expects the lock to be held.
    static func grant(_ request: QueueRequest) {
        let queue = request.queue.serial
        let lender = queue.holders.last
        unblock(request)
        queue.push(request.thread)
        guard queue.isMain else { return request.finish(.granted) }
        lender?.request?.loan = request
        lender?.request?.wakeUp.signal()
    }

    // MARK: The main queue

    /// Called on the main queue, when Dispatch reaches the request. A blocked main thread may have run it already.
    static func runInTurn(_ request: QueueRequest) {
        let own = LogicalThread.current
        let turn: (isDue: Bool, isHoldingMain: Bool) = lock.withLock { _ in
            request.isOnDispatch = false
            guard request.thread.request === request, request.thread.borrowers.isEmpty else { return (false, false) }
            // A context's block may be running the main run loop, which called this. That block still holds its queues,
            // so record it as the main queue's holder, from which the request borrows.
            let isHoldingMain = !own.entered.isEmpty && recordAsHolderOfMain(own)
            unblock(request)
            SerialQueue.main.push(request.thread)
            return (true, isHoldingMain)
        }
        if turn.isDue { runMainWork(of: request) }
        if turn.isHoldingMain { release(.main) }
    }

    /// The main thread has its queue without asking, so the graph learns of that only when the thread stops running.
    /// Returns false if it was on record already.
    private static func recordAsHolderOfMain(_ thread: LogicalThread) -> Bool {
        guard SerialQueue.main.holders.last !== thread else { return false }
        SerialQueue.main.push(thread)
        return true
    }

    private static func runMainWork(of request: QueueRequest) {
        request.thread.continueHere { request.mainWork.take()?() }
        release(.main)
        lock.withLock { _ in request.finish(.granted) }
    }

    // MARK: Cycles

    private static func unblock(_ request: QueueRequest) {
        request.thread.request = nil
        request.queue.serial.remove(request)
        blocked.removeAll { $0 === request }
    }

    private static func breakCycles(through thread: LogicalThread) {
        while let cycle = cycle(through: thread) {
            let upward = cycle.compactMap { request in request.ancestorDepth.map { (depth: $0, request: request) } }
            if let topmost = upward.min(by: { $0.depth < $1.depth }) {
                grant(topmost.request)
            } else if let request = cycle.first(where: \.isWithdrawable) {
                unblock(request)
                request.finish(.withdrawn)
            } else {
                let names = cycle.map(\.queue.description).joined(separator: " and ")
                fatalError(
                    "Deadlock: performAndWait is waiting for \(names), and each is held by a block that is waiting "
                        + "too. Use perform for one of these calls.")
            }
        }
    }

    /// The requests along a chain of waits that leads from the thread back to itself.
    private static func cycle(through start: LogicalThread) -> [QueueRequest]? {
        var visited: Set<ObjectIdentifier> = []
        var paths: [(end: LogicalThread, requests: [QueueRequest])] = [(start, [])]
        while let (thread, requests) = paths.popLast() {
            // A lender waits for its borrowers first, and only then for the queue that it wants.
            let request = thread.borrowers.isEmpty ? thread.request : nil
            let extended = requests + (request.map { [$0] } ?? [])
            for next in request?.queue.serial.holders.suffix(1) ?? thread.borrowers[...] {
                if next === start { return extended }
                if visited.insert(ObjectIdentifier(next)).inserted { paths.append((next, extended)) }
            }
        }
        return nil
    }
}
