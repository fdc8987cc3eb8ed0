import Foundation
import OpenCoreDataTestSupport
import Synchronization
import Testing

@testable import OpenCoreDataSchema
@testable import OpenCoreDataStorage

/// Contexts share a row until one of them writes to it. The thread sanitizer must not take that for a race.
@Suite(.endsEventually) struct SharedRowTests {
    /// Its atomics are used with relaxed ordering, so that the sanitizer cannot see the two threads take turns.
    private final class Reader: @unchecked Sendable {
        var row: Row?
        let seen: Atomic<Int64> = Atomic(0)
        let isDropped: Atomic<Bool> = Atomic(false)
    }

    @Test func aRowChangesAfterAnotherThreadHasReadAndDroppedIt() async throws {
        try await onOwnThread {
            var row = Row(key: ObjectKey(entity: 0, number: 1), version: 1, cellCount: 1)
            row.setInteger(10, at: 0)
            let reader = Reader()
            reader.row = row
            Thread.detachNewThread {
                reader.seen.store(reader.row.map { $0.version + $0.integer(at: 0) } ?? 0, ordering: .relaxed)
                reader.row = nil
                reader.isDropped.store(true, ordering: .relaxed)
            }
            while !reader.isDropped.load(ordering: .relaxed) { usleep(1000) }
            row.version = 2
            row.setInteger(20, at: 0)
            #expect(row.version == 2 && row.integer(at: 0) == 20)
            #expect(reader.seen.load(ordering: .relaxed) == 11)
        }
    }
}
