import Foundation

/// A request for a queue, which a thread that holds the queue can also grant while it waits for another.
///
/// A child needs its parent's queue to merge, and the parent may wait for the child just then. With plain dispatch each
/// would wait for the other.
///
/// Unchecked because `board` guards all state.
final class Errand: @unchecked Sendable {
    private enum Stage {
        case sent, granted, over
    }

    private static let board: NSCondition = NSCondition()
    private nonisolated(unsafe) static var untaken: [Errand] = []

    private let target: WorkQueue
    private var work: (() -> Void)?
    private var stage: Stage = .sent

    private init(to target: WorkQueue, work: (() -> Void)? = nil) {
        self.target = target
        self.work = work
        Self.board.withLock {
            Self.untaken.append(self)
            Self.board.broadcast()
        }
        target.async { Self.board.withLock { Self.take { $0 === self } }?.grant(lending: []) }
    }

    /// Runs the body on this thread, while whoever has the target stands still.
    ///
    /// - Parameter held: Queues of this thread that others may use until then, from child to ancestor.
    static func borrow<Result>(_ target: WorkQueue, lending held: [WorkQueue], _ body: () throws -> Result) rethrows
        -> Result
    {
        let errand = Errand(to: target)
        errand.wait(for: .granted, lending: held)
        defer { errand.advance(to: .over) }
        return try body()
    }

    /// Runs the body on the thread that has the target, and waits for it.
    static func run(on target: WorkQueue, _ body: () -> Void) {
        withoutActuallyEscaping(body) { Errand(to: target, work: $0).wait(for: .over, lending: []) }
    }

    private static func take(where isWanted: (Errand) -> Bool) -> Errand? {
        untaken.firstIndex(where: isWanted).map { untaken.remove(at: $0) }
    }

    /// The borrower may need the target's ancestors next, so those are lent on.
    private func grant(lending held: [WorkQueue]) {
        guard work == nil else {
            work?()
            work = nil
            return advance(to: .over)
        }
        advance(to: .granted)
        wait(for: .over, lending: Array(held.reversed().prefix { $0 !== target }.reversed()))
    }

    private func wait(for wanted: Stage, lending held: [WorkQueue]) {
        func next() -> Errand? {
            while stage != wanted {
                if let other = Self.take(where: { other in held.contains { $0 === other.target } }) { return other }
                Self.board.wait()
            }
            return nil
        }
        while let other = Self.board.withLock(next) { other.grant(lending: held) }
    }

    private func advance(to next: Stage) {
        Self.board.withLock {
            stage = next
            Self.board.broadcast()
        }
    }
}
