import OpenCoreDataTestSupport
import Synchronization
import Testing

@testable import CoreData

@Suite struct QueuePartTests {
    @Test func aFIFOKeepsItsOrderWhileItIsFilledAndEmptied() {
        var (fifo, taken) = (FIFO<Int>(), [Int]())
        for number in 0..<10 {
            fifo.append(number)
            if number % 3 == 2, let first = fifo.popFirst() { taken.append(first) }
        }
        #expect(fifo.count == 7)
        while let first = fifo.popFirst() { taken.append(first) }
        #expect(taken == Array(0..<10) && fifo.isEmpty)
    }

    @Test func aWeakSetListsItsLivingMembersInOrder() {
        let (set, kept) = (WeakSet<NSObject>(), (0..<20).map { _ in NSObject() })
        set.insert(NSObject())
        for member in kept + kept.reversed() { set.insert(member) }
        set.remove(ObjectIdentifier(kept[0]))
        #expect(set.all == Array(kept.dropFirst()))
    }

    @Test func eachThreadHasItsOwnState() async throws {
        let local = ThreadLocal { NSMutableArray() }
        for _ in 0..<2 {
            try await onOwnThread {
                local.current.add(1)
                #expect(local.current.count == 1)
            }
        }
    }

    @Test func aWaiterGoesBetweenTheBlocksBeforeAndAfterIt() async throws {
        try await onOwnThread {
            let queue = ContextQueue(.private)
            let order = Mutex<[Int]>([])
            for number in 0..<90 {
                let note: @Sendable () -> Void = { order.withLock { $0.append(number) } }
                if number % 3 == 2 { queue.sync(note) } else { queue.async(note) }
            }
            #expect(order.withLock { $0 } == Array(0..<90))
        }
    }

    @Test func workForTheMainQueueRunsThere() async throws {
        try await onOwnThread {
            let (main, other) = (ContextQueue(.main), ContextQueue(.private))
            let seen = other.sync { main.sync { [SerialQueue.isOnMain, other.isCurrent] } }
            #expect(seen == [true, true])
            #expect(!main.isCurrent && !other.isCurrent)
        }
    }
}
