import Foundation

/// Runs blocking work on a new thread, which leaves the few threads of the task pool to other tests.
package func onOwnThread(stackSize: Int = 8 << 20, _ body: @escaping @Sendable () throws -> Void) async throws {
    try await withCheckedThrowingContinuation { (continuation: CheckedContinuation<Void, any Error>) in
        let worker = Thread { continuation.resume(with: Result(catching: body)) }
        worker.stackSize = stackSize
        worker.start()
    }
}
