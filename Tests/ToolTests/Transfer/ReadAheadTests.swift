import Foundation
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

@Suite struct ReadAheadTests {
    private struct Failure: Error, Equatable {
        let place: Int
    }

    @Test func theProducersErrorFollowsAllThatCameBeforeIt() async throws {
        try await onOwnThread {
            var seen: [Int] = []
            let numbers: ReadAhead<Int>.Producer = { yield in
                try (0..<100).forEach(yield)
                throw Failure(place: 100)
            }
            #expect(throws: Failure(place: 100)) { try ReadAhead.forEach(from: numbers) { seen.append($0) } }
            #expect(seen == Array(0..<100))
        }
    }

    @Test func theCallersErrorWinsAndEndsTheProducer() async throws {
        try await onOwnThread {
            let ended = DispatchSemaphore(value: 0)
            let endless: ReadAhead<Int>.Producer = { yield in
                defer { ended.signal() }
                try (0...).forEach(yield)
            }
            #expect(throws: Failure(place: 3)) {
                try ReadAhead.forEach(from: endless) { if $0 == 3 { throw Failure(place: $0) } }
            }
            ended.wait()
        }
    }
}
