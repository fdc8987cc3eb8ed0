import CoreData
import Testing

@Suite struct FetchCostTests {
    @Test func aFetchBringsItsRowsAndEachOtherFaultCostsOneQuery() throws {
        try FetchFixture.run(NSSQLiteStoreType) { store in
            var items: [NSManagedObject] = []
            try #expect(store.stack.queryCount { items = try store.fetch() } == 1)
            #expect(items.allSatisfy { $0.isFault })
            #expect(store.stack.queryCount { _ = items.map(\.graphSerial) } == 0)
            #expect(store.stack.queryCount { _ = items.map { $0.value(forKeyPath: "shelf.name") } } == 3)
            #expect(store.stack.queryCount { _ = items.map { $0.graphDestinations("tags").map(\.graphSerial) } } == 12)
        }
    }

    @Test func withoutPropertyValuesEachObjectLoadsAlone() throws {
        try FetchFixture.run(NSSQLiteStoreType) { store in
            try #expect(store.stack.queryCount { _ = try store.serials { $0.includesPropertyValues = false } } == 13)
            try #expect(store.fetch { $0.returnsObjectsAsFaults = false }.allSatisfy { !$0.isFault })
        }
    }

    @Test(arguments: [(batchSize: 0, queries: 1 + 3), (batchSize: 6, queries: 1 + 2 * 2 + 2)])
    func prefetchingCostsOneQueryForEachStep(batchSize: Int, queries: Int) throws {
        try FetchFixture.run(NSSQLiteStoreType) { store in
            let count = try store.stack.queryCount {
                let items = try store.fetch {
                    ($0.relationshipKeyPathsForPrefetching, $0.fetchBatchSize) = (["shelf.topics", "tags"], batchSize)
                    $0.includesPropertyValues = false
                }
                for item in items {
                    #expect(item.value(forKeyPath: "shelf.topics.@count") as? Int == 0)
                    #expect(item.graphDestinations("tags").map(\.graphSerial) == [item.graphSerial % 2])
                }
            }
            #expect(count == queries)
        }
    }

    @Test func aBatchLoadsWhenOneOfItsObjectsIsRead() throws {
        try FetchFixture.run(NSSQLiteStoreType) { store in
            var items: [NSManagedObject] = []
            try #expect(store.stack.queryCount { items = try store.fetch { $0.fetchBatchSize = 5 } } == 1)
            #expect(store.stack.queryCount { _ = items[5..<10].reversed().map(\.graphSerial) } == 1)
            #expect(store.stack.queryCount { _ = items.map(\.graphSerial) } == 2)
            #expect(items.map(\.graphSerial) == Array(1...12))
        }
    }

    @Test(arguments: GraphStack.types) func countsAndIDsMakeNoObjects(type: String) throws {
        try FetchFixture.run(type) { store in
            store.context.retainsRegisteredObjects = true
            let request = NSFetchRequest<NSManagedObjectID>(entityName: "Item")
            request.resultType = .managedObjectIDResultType
            try #expect(store.context.fetch(request).count == 12 && store.context.count(for: request) == 12)
            #expect(store.context.registeredObjects.isEmpty)
        }
    }

    /// Testing a bystander would overflow, so a look-up that does not throw has tested none.
    @Test(arguments: GraphStack.types) func findOrCreateTestsOnlyTheObjectsWithItsKey(type: String) throws {
        try FetchFixture.run(type) { store in
            for serial in 100..<200 { store.insert("Item", ["serial": serial, "name": "bystander", "big": Int.max]) }
            #expect(FetchFixture.failure { try store.serials(where: "big + 1 > 0 AND serial < 0") }.contains("64-bit"))
            let shelf = try #require(store.fetch("Shelf").first)
            for serial in 200..<220 {
                try #expect(store.serials(where: "big + 1 > 0 AND serial == %@", serial) == [])
                let item = store.insert("Item", ["serial": serial, "name": "New \(serial)", "big": 0, "shelf": shelf])
                try #expect(store.serials(where: "big + 1 > 0 AND serial IN %@", [serial, -1]) == [serial])
                try #expect(store.serials(where: "big + 1 > 0 AND name ==[c] %@", "NEW \(serial)") == [serial])
                try #expect(store.serials(where: "big + 1 > 0 AND SELF == %@", item) == [serial])
                try #expect(store.serials(where: "big + 1 > 0 AND shelf == %@", shelf) == Array(200...serial))
            }
        }
    }
}
