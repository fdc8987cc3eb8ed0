import Foundation

/// A request for a queue, made so that a thread can lend the queues that it holds while it waits for another.
///
/// A child needs its parent's queue to merge, and the parent may wait for the child just then. With plain dispatch each
/// would wait for the other. So an errand is granted by its target in its turn, or, if it is a merge's, sooner by the
/// thread that holds the target. An app's block always waits its turn, since it must not run inside another.
///
/// Unchecked because `board` guards `stage` and `untaken`, and only the thread that took the errand uses `work`.
final class Errand: @unchecked Sendable {
    private enum Stage {
        case sent
        /// Whoever has the target stands still.
        case granted
        /// The sender has its own queues back, so its work may start.
        case accepted
        case over
    }

    private static let board: NSCondition = NSCondition()
    private nonisolated(unsafe) static var untaken: [Errand] = []

    private let target: WorkQueue
    private let isForMerge: Bool
    /// Nil when the sender does the work itself.
    private var work: (() -> Void)?
    private var stage: Stage = .sent

    private init(to target: WorkQueue, isForMerge: Bool, work: (() -> Void)? = nil) {
        self.target = target
        self.isForMerge = isForMerge
        self.work = work
        Self.board.withLock {
            Self.untaken.append(self)
            Self.board.broadcast()
        }
        target.async { Self.board.withLock { Self.take { $0 === self } }?.grant(lending: []) }
    }

    /// Runs the body on this thread, while whoever has the target stands still.
    ///
    /// - Parameter held: Queues of this thread that merges may use until then, from child to ancestor.
    static func borrow<Result>(
        _ target: WorkQueue, forMerge: Bool, lending held: [WorkQueue], _ body: () throws -> Result
    ) rethrows -> Result {
        let errand = Errand(to: target, isForMerge: forMerge)
        errand.wait(for: .granted, lending: held)
        defer { errand.advance(to: .over) }
        return try body()
    }

    /// As `borrow`, but the body runs on the thread that has the target.
    static func run(on target: WorkQueue, forMerge: Bool, lending held: [WorkQueue], _ body: () -> Void) {
        withoutActuallyEscaping(body) { body in
            let errand = Errand(to: target, isForMerge: forMerge, work: body)
            errand.wait(for: .granted, lending: held)
            errand.advance(to: .accepted)
            errand.wait(for: .over, lending: [])
        }
    }

    private static func take(where isWanted: (Errand) -> Bool) -> Errand? {
        untaken.firstIndex(where: isWanted).map { untaken.remove(at: $0) }
    }

    private func grant(lending held: [WorkQueue]) {
        advance(to: .granted)
        guard work != nil else {
            // The borrower may need the target's ancestors next, so those are lent on.
            return wait(for: .over, lending: Array(held.reversed().prefix { $0 !== target }.reversed()))
        }
        // The sender stops lending when it accepts, so a merge that was let in now might never get its ancestors.
        wait(for: .accepted, lending: [])
        work?()
        // The sender's closure must not outlive its call.
        work = nil
        advance(to: .over)
    }

    private func wait(for wanted: Stage, lending held: [WorkQueue]) {
        func isDue(_ other: Errand) -> Bool { other.isForMerge && held.contains { $0 === other.target } }
        func next() -> Errand? {
            while stage != wanted {
                if let other = Self.take(where: isDue) { return other }
                Self.board.wait()
            }
            return nil
        }
        while let other = Self.board.withLock(next) { other.target.whileLent { other.grant(lending: held) } }
    }

    private func advance(to next: Stage) {
        Self.board.withLock {
            stage = next
            Self.board.broadcast()
        }
    }
}
