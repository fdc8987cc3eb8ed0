import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresLimitTests {
    @Test func theLargestAndSmallestDecimalsAreReadBack() throws {
        let decimals: [Decimal] = [
            -Decimal.greatestFiniteMagnitude, Decimal(sign: .plus, exponent: -128, significand: 1),
            Decimal(sign: .plus, exponent: 127, significand: 1001)
                - Decimal(sign: .plus, exponent: 127, significand: 1),
            .greatestFiniteMagnitude,
        ]
        try #require(decimals.allSatisfy { !$0.isNaN })
        try StoreKind.postgres.run(.items.attribute("Item", "amount", .decimal)) { scene in
            for (rank, decimal) in decimals.enumerated() {
                scene.context.add("Item", "a", ["amount": decimal, "rank": rank])
            }
            try scene.reopen()
            let found = try scene.context.all("Item", by: "rank").map { $0["amount"] as? NSDecimalNumber }
            #expect(found.map { $0?.decimalValue.description } == decimals.map(\.description))
        }
    }

    @Test func aTimeoutThatIsNoNumberWaitsForNothing() throws {
        let url = try TestServer.newURL()
        try Peer(url, [:]).save("a")
        let peer = try Peer(url, [NSPersistentStoreTimeoutOption: Double.nan])
        #expect(try peer.context.performAndWait { try peer.context.all("Item").labels } == ["a"])
    }

    @Test func anEndlessTimeoutWaitsForAConnection() async throws {
        try await onOwnThread {
            let peer = try Peer(
                TestServer.newURL(),
                [NSPostgreSQLMaximumConnectionsOption: 1, NSPersistentStoreTimeoutOption: Double.infinity])
            let pinned = NSManagedObjectContext(.privateQueue)
            pinned.persistentStoreCoordinator = peer.coordinator
            try pinned.performAndWait {
                try pinned.setQueryGenerationFrom(.current)
                #expect(try pinned.all("Item").isEmpty)
            }
            Thread.detachNewThread {
                Thread.sleep(forTimeInterval: 0.3)
                #expect(throws: Never.self) { try pinned.performAndWait { try pinned.setQueryGenerationFrom(nil) } }
            }
            try peer.save("a")
            #expect(try peer.context.performAndWait { try peer.context.all("Item").labels } == ["a"])
        }
    }
}
