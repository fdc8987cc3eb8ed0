import Foundation
import OpenCoreDataFoundation

/// Blocks a store's writes once the store is being moved. A write that came after the copy would be lost with the old
/// store.
///
/// Unchecked because the condition guards its state.
package final class WriteGate: @unchecked Sendable {
    private let condition: NSCondition = NSCondition()
    private var isOpen: Bool = true
    private var writerCount: Int = 0

    package init() {}

    /// - Throws: An error while the gate is closed.
    package func pass<Result>(_ write: () throws -> Result) throws -> Result {
        try condition.withLock {
            guard isOpen else {
                throw ErrorCode.storeOperation.error("The store is being moved or has been, so nothing was saved.")
            }
            writerCount += 1
        }
        defer {
            condition.withLock {
                writerCount -= 1
                condition.broadcast()
            }
        }
        return try write()
    }

    /// Refuses new writes, waits for those in progress, and runs `body`. If that throws, the gate opens again.
    package func close(then body: () throws -> Void) rethrows {
        condition.withLock {
            isOpen = false
            while writerCount > 0 { condition.wait() }
        }
        do {
            try body()
        } catch {
            condition.withLock { isOpen = true }
            throw error
        }
    }
}
