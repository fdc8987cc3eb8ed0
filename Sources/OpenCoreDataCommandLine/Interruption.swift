import Foundation
import OpenCoreDataFoundation
import Synchronization

/// Ctrl-C, or another request to end, as an error, so that work can be undone on the way out.
package struct Interruption: Error {
    private static let signals: [Int32] = [SIGINT, SIGTERM, SIGHUP]
    private static let received: Atomic<Int32> = Atomic(0)
    private static let watch: Lock<(depth: Int, former: [sigaction])> = Lock((0, []))

    private let number: Int32

    /// Runs work that calls `check()` often. A second signal of one kind ends the program at once.
    package static func watching<Result>(_ work: () throws -> Result) rethrows -> Result {
        watch.withLock {
            if $0.depth == 0 { $0.former = signals.map(intercept) }
            $0.depth += 1
        }
        defer {
            watch.withLock {
                $0.depth -= 1
                guard $0.depth == 0 else { return }
                for (number, var action) in zip(signals, $0.former) { sigaction(number, &action, nil) }
            }
        }
        return try work()
    }

    package static func check() throws(Interruption) {
        let number = received.load(ordering: .relaxed)
        if number != 0 { throw Interruption(number: number) }
    }

    /// Ends by the signal itself, so that a shell stops its script too.
    func endProgram() -> Never {
        raise(number)
        exit(128 + number)
    }

    /// Returns the signal's former action. One that is ignored, as under `nohup`, stays so.
    private static func intercept(_ number: Int32) -> sigaction {
        // A handler must not be the first to touch a lazy variable.
        received.store(0, ordering: .relaxed)
        var (action, former) = (sigaction(), sigaction())
        action.__sigaction_handler.sa_handler = { Interruption.received.store($0, ordering: .relaxed) }
        action.sa_flags = SA_RESTART | Int32(truncatingIfNeeded: SA_RESETHAND)
        sigaction(number, nil, &former)
        let handler = unsafeBitCast(former.__sigaction_handler.sa_handler, to: Int.self)
        if handler != unsafeBitCast(SIG_IGN, to: Int.self) { sigaction(number, &action, nil) }
        return former
    }
}
