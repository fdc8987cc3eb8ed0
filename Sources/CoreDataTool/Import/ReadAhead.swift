import Foundation
import OpenCoreDataFoundation

/// Makes elements on a thread of its own, each while the caller works on the one before.
final class ReadAhead<Element: Sendable>: Sendable {
    typealias Producer = @Sendable (_ yield: (Element) throws -> Void) throws -> Void

    /// The next element, nil for the end, or the producer's error.
    private let next: Lock<Result<Element?, any Error>> = Lock(.success(nil))
    private let isStopped: Lock<Bool> = Lock(false)
    private let wanted: DispatchSemaphore = DispatchSemaphore(value: 0)
    private let ready: DispatchSemaphore = DispatchSemaphore(value: 0)

    private init() {}

    /// - Throws: The error of `body`, or else that of the producer once `body` has had all that came before it.
    static func forEach(from produce: @escaping Producer, _ body: (Element) throws -> Void) throws {
        let channel = ReadAhead()
        Thread.detachNewThread {
            let end = Result<Element?, any Error> {
                try produce { try channel.send(.success($0)) }
                return nil
            }
            try? channel.send(end)
        }
        defer { channel.stop() }
        while let element = try channel.receive() { try body(element) }
    }

    private func send(_ result: Result<Element?, any Error>) throws {
        guard !isStopped.withLock({ $0 }) else { throw CancellationError() }
        wanted.wait()
        // The previous element is freed on this thread, and only after the signal, so that the caller need not wait for that.
        let previous = next.withLock { exchange(&$0, with: result) }
        withExtendedLifetime(previous) { _ = ready.signal() }
    }

    private func receive() throws -> Element? {
        wanted.signal()
        ready.wait()
        return try next.withLock { $0 }.get()
    }

    private func stop() {
        isStopped.withLock { $0 = true }
        wanted.signal()
    }
}
