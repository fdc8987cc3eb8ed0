import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@testable import CoreData

/// Serialized, because one test deletes every cache of the process.
@Suite(.serialized) struct ResultCacheTests {
    private typealias Request = NSFetchRequest<NSManagedObject>
    private typealias Controller = NSFetchedResultsController<NSManagedObject>

    private static let original: [String] = ["1: a b", "2: c"]

    private let name: String = UUID().uuidString
    private let trace: StatementTrace = StatementTrace()

    @Test(arguments: [[:], ["journal_mode": "DELETE"], ["locking_mode": "EXCLUSIVE"]])
    func aSecondControllerRunsNoQueryUntilASave(pragmas: [String: String]) throws {
        try run(pragmas: pragmas) { peer, context in
            try #expect(queries { try fetch(in: context) }.count == 1)
            try context.withChild { child in
                try #expect(queries { try fetch(in: child) } == [])
                try #expect(fetch(in: child).layout == Self.original)
            }
            context.add("Item", "d", ["rank": 1])
            try context.save()
            try #expect(fetch(in: context).layout == ["1: a b d", "2: c"])
            try #expect(queries { try fetch(in: context) } == [])
        }
    }

    @Test func withoutABatchSizeTheRowsAreLoadedUnsorted() throws {
        try run { _, context in
            func fetchAll() throws -> Controller { try fetch(in: context) { $0.fetchBatchSize = 0 } }
            try #expect(queries(fetchAll).map { $0.contains("ORDER BY") } == [true])
            context.reset()
            let loads = try queries { try #expect(fetchAll().layout == Self.original) }
            #expect(loads.map { $0.contains("ORDER BY") } == [false])
        }
    }

    @Test(arguments: [0, 2]) func cachedResultsGoOnTracking(batchSize: Int) throws {
        try run { _, context in
            try fetch(in: context) { $0.fetchBatchSize = batchSize }
            let controller = try fetch(in: context) { $0.fetchBatchSize = batchSize }
            controller.alwaysTracksChanges = true
            try context.one("Item", "a")["rank"] = 3
            context.processPendingChanges()
            #expect(controller.layout == ["1: b", "2: c", "3: a"])
            context.rollback()
            try #expect(fetch(in: context) { $0.fetchBatchSize = batchSize }.layout == Self.original)
        }
    }

    @Test func deletingACacheMakesTheNextFetchRun() throws {
        try run { _, context in
            try fetch(in: context)
            for (deleted, count) in [("Another", 0), (name, 1), (nil, 1)] {
                Controller.deleteCache(withName: deleted)
                try #expect(queries { try fetch(in: context) }.count == count)
            }
        }
    }

    @Test(arguments: StoreKind.everyWay, [0, 2]) func followsEachWayOfWriting(kind: StoreKind, batchSize: Int) throws {
        try kind.run(.items) { scene in
            func layout() throws -> [String] { try fetch(in: scene.context) { $0.fetchBatchSize = batchSize }.layout }
            try #expect(layout() == [])
            try scene.elsewhere { try $0.batchInsert([["name": "a", "rank": 1], ["name": "b", "rank": 2]]) }
            try #expect(layout() == ["1: a", "2: b"])
            try scene.elsewhere { $0.add("Item", "c", ["rank": 0]) }
            try #expect(layout() == ["0: c", "1: a", "2: b"])
            try scene.elsewhere { try $0.batchUpdate(["rank": 3], where: "name == 'a'") }
            try #expect(layout() == ["0: c", "2: b", "3: a"])
            try scene.elsewhere { try $0.batchDelete("Item", where: "name == 'b'") }
            try #expect(layout() == ["0: c", "3: a"])
            scene.context.add("Item", "d", ["rank": 0])
            try scene.bring(to: .unsaved)
            try #expect(layout() == ["0: c d", "3: a"])
            scene.atEveryLevel { $0.reset() }
            try #expect(layout() == ["0: c", "3: a"])
        }
    }

    @Test(arguments: ["WAL", "DELETE"]) func followsOtherCoordinatorsAndPrograms(journalMode: String) throws {
        try run(pragmas: ["journal_mode": journalMode]) { peer, context in
            let other = try Peer(peer.url, trace.options(pragmas: ["journal_mode": journalMode]))
            try fetch(in: context)
            try other.save("d")
            try #expect(fetch(in: context).layout == [": d"] + Self.original)
            try plainSQL(peer.url, "UPDATE ZITEM SET ZRANK = 2 WHERE ZNAME = 'd'")
            try #expect(fetch(in: context).layout == ["1: a b", "2: c d"])
        }
    }

    @Test func followsADatabaseInMemory() throws {
        let peer = try Peer(URL(fileURLWithPath: "/dev/null"), trace.options())
        try peer.context.performAndWait {
            try fetch(in: peer.context)
            try #expect(queries { try fetch(in: peer.context) } == [])
            try peer.save("a")
            try #expect(fetch(in: peer.context).layout == [": a"])
        }
    }

    @Test func followsOtherStores() throws {
        try run { peer, context in
            let other = try Peer(peer.url.appendingPathExtension("other"), trace.options())
            try other.save("x")
            try fetch(in: context)
            try other.context.performAndWait { try #expect(fetch(in: other.context).layout == [": x"]) }

            try fetch(in: context)
            let added = try peer.coordinator.addPersistentStore(type: .sqlite, at: other.url)
            try #expect(fetch(in: context).layout == [": x"] + Self.original)
            try #expect(fetch(in: context) { $0.affectedStores = [added] }.layout == [": x"])
            try fetch(in: context)
            try other.save("y")
            try #expect(fetch(in: context).layout == [": x y"] + Self.original)
            try peer.coordinator.remove(added)
            try #expect(fetch(in: context).layout == Self.original)

            try peer.close()
            try peer.coordinator.replacePersistentStore(at: peer.url, withPersistentStoreFrom: other.url, type: .sqlite)
            try peer.coordinator.addPersistentStore(type: .sqlite, at: peer.url)
            try #expect(fetch(in: context).layout == [": x y"])
        }
    }

    @Test func followsAStoreThatIsRestoredWhileOpen() throws {
        try run { peer, context in
            let backup = peer.url.appendingPathExtension("backup")
            let other = NSPersistentStoreCoordinator(managedObjectModel: peer.coordinator.managedObjectModel)
            try other.replacePersistentStore(at: backup, withPersistentStoreFrom: peer.url, type: .sqlite)
            context.add("Item", "d", ["rank": 1])
            try context.save()
            try fetch(in: context)
            try other.replacePersistentStore(at: peer.url, withPersistentStoreFrom: backup, type: .sqlite)
            try #expect(fetch(in: context).layout == Self.original)
        }
    }

    /// The keys of the context's objects would stand for other objects.
    @Test func failsOnceAnotherStoreHasTakenTheFilesPlace() throws {
        try run { peer, context in
            let other = try Peer(peer.url.appendingPathExtension("other"), trace.options())
            try other.save("x")
            try fetch(in: context)
            try other.coordinator.replacePersistentStore(
                at: peer.url, withPersistentStoreFrom: other.url, type: .sqlite)
            #expect(try cocoaError { try fetch(in: context) }.code == NSPersistentStoreIncompatibleSchemaError)
        }
    }

    @Test func asksAnIncrementalStoreEachTime() throws {
        let group = try StoreGroup([], model: ModelBuilder.items.build())
        let store = try #require(try group.add(JSONStore.storeType, "Store") as? JSONStore)
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = group.coordinator
        try context.performAndWait {
            for _ in 0..<2 { try fetch(in: context, sections: nil) }
            #expect(store.requests.count == 2)
        }
    }

    @Test func noticesAChangedRequest() throws {
        let changes: [(change: (Request) -> Void, layout: [String])] = [
            ({ $0.predicate = NSPredicate(format: "name != 'b'") }, ["1: a", "2: c"]),
            ({ $0.sortDescriptors = [NSSortDescriptor(key: "name", ascending: false)] }, ["2: c", "1: b a"]),
            ({ $0.fetchLimit = 1 }, ["1: a"]),
            ({ $0.fetchOffset = 2 }, ["2: c"]),
            ({ $0.includesSubentities = false }, ["1: a b"]),
        ]
        try run(.items.entity("Book", parent: "Item")) { _, context in
            context.delete(try context.one("Item", "c"))
            context.add("Book", "c", ["rank": 2])
            try context.save()
            for (change, layout) in changes {
                try #expect(fetch(in: context).layout == Self.original)
                try #expect(fetch(in: context, change).layout == layout)
            }
            try fetch(in: context)
            try #expect(fetch(in: context, sections: "name").layout == ["a: a", "b: b", "c: c"])
            try #expect(fetch(in: context, sections: nil).layout == [": a b c"])
            try #expect(
                fetch(in: context, sections: nil) {
                    $0.entity = NSEntityDescription.entity(forEntityName: "Book", in: context)
                }.layout == [": c"])
        }
    }

    @Test func asksTheClockAndBlocksAgain() throws {
        try run(.items.attribute("Item", "date", .date)) { _, context in
            let past = NSPredicate(format: "date < now()")
            for _ in 0..<2 { try #expect(queries { try fetch(in: context) { $0.predicate = past } }.count == 1) }
            var wanted = "a"
            let block = NSPredicate { object, _ in (object as? NSManagedObject)?.label == wanted }
            try #expect(fetch(in: context) { $0.predicate = block }.layout == ["1: a"])
            wanted = "c"
            try #expect(fetch(in: context) { $0.predicate = block }.layout == ["2: c"])
        }
    }

    @Test func aPinnedContextNeitherReadsNorFillsIt() throws {
        try run { peer, context in
            let pinned = NSManagedObjectContext(.privateQueue)
            pinned.persistentStoreCoordinator = peer.coordinator
            func pinnedLayout() throws -> [String] {
                try pinned.performAndWait { try pinned.withChild { try fetch(in: $0).layout } }
            }
            try pinned.performAndWait { try pinned.setQueryGenerationFrom(.current) }
            try #expect(pinnedLayout() == Self.original)
            try peer.save("d")
            for _ in 0..<2 {
                try #expect(pinnedLayout() == Self.original)
                try #expect(fetch(in: context).layout == [": d"] + Self.original)
            }
        }
    }

    @Test func dropsWhatWasUsedLongestAgo() throws {
        try run { _, context in
            let basis = try context.graph.withFetch(Request(entityName: "Item").settings) {
                try #require(ResultBasis(of: $0, section: nil, isBatched: false))
            }
            let cache = ResultCache(countLimit: 2, sizeLimit: 80)
            func keep(_ name: String, keys: Int) -> [String] {
                let keys = Array(repeating: ObjectKey(entity: 0, number: 1), count: keys)
                cache.keep(ResultCache.Content(keys: keys, sections: nil), named: name, on: basis)
                return ["c", "b", "a"].filter { cache.content(named: $0, on: basis) != nil }
            }
            #expect([keep("a", keys: 1), keep("b", keys: 1), keep("c", keys: 1)] == [["a"], ["b", "a"], ["c", "a"]])
            #expect([keep("b", keys: 11), keep("b", keys: 10)] == [["c", "a"], ["b"]])
        }
    }

    /// Runs the body with the items of `original` in a traced store.
    private func run(
        _ model: ModelBuilder = .owners(), pragmas: [String: String] = [:],
        _ body: (Peer, NSManagedObjectContext) throws -> Void
    ) throws {
        try Peer.run(model, trace.options(pragmas: pragmas)) { peer, context in
            try context.batchInsert([["name": "c", "rank": 2], ["name": "b", "rank": 1], ["name": "a", "rank": 1]])
            try body(peer, context)
        }
    }

    @discardableResult
    private func fetch(
        in context: NSManagedObjectContext, sections: String? = "rank", _ configure: (Request) -> Void = { _ in }
    ) throws -> Controller {
        let request = Request(entityName: "Item")
        request.sortDescriptors = ["rank", "name"].map { NSSortDescriptor(key: $0, ascending: true) }
        request.fetchBatchSize = 2
        configure(request)
        let controller = Controller(
            fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: sections, cacheName: name)
        try controller.performFetch()
        return controller
    }

    private func queries<Result>(_ body: () throws -> Result) throws -> [String] {
        try trace.statements(startingWith: "SELECT") { _ = try body() }
    }
}

extension NSFetchedResultsController<NSManagedObject> {
    /// Each section's name, and those of its objects.
    fileprivate var layout: [String] {
        (sections ?? []).map { "\($0.name): \(($0.objects ?? []).labels.joined(separator: " "))" }
    }
}
