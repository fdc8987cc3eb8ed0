import CoreData
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

/// A save that deletes in one store and inserts in another.
struct MovingSaveTests {
    /// What the files hold just before a commit is what a crash there would leave.
    @Test(arguments: [[1, 0], [0, 0], [1, 1], [1, 2, 0], [2, 0, 1]])
    func noCommitLeavesAnObjectInNoStore(destinations: [Int]) throws {
        let group = try StoreGroup([], model: ModelBuilder.items.unique("name").build())
        let names = destinations.indices.map { "item \($0)" }
        let urls = destinations.indices.map { group.directory.file("Store\($0)") }
        let moments: Lock<[Set<String>]?> = Lock(nil)
        let trace: @Sendable (String) -> Void = { statement in
            guard statement == "COMMIT", moments.withLock({ $0 != nil }) else { return }
            let stored = urls.flatMap { (try? plainSQL($0, "SELECT ZNAME FROM ZITEM")) ?? [] }
            moments.withLock { $0?.append(Set(stored)) }
        }
        for url in urls { try group.add(.sqlite, url.lastPathComponent, options: ["OpenCoreDataTraceOption": trace]) }
        try group.change { context in
            for (index, name) in names.enumerated() { context.add("Item", name, to: group[index]) }
        }
        try group.change { context in
            for (index, destination) in destinations.enumerated() where destination != index {
                context.delete(try context.one("Item", names[index]))
                context.add("Item", names[index], to: group[destination])
            }
            moments.withLock { $0 = [] }
        }
        let seen = try #require(moments.withLock { $0.take() })
        #expect(seen.count >= destinations.count && seen.allSatisfy { $0 == Set(names) })
        #expect(
            try group.contents()
                == urls.indices.map { store in zip(names, destinations).filter { $1 == store }.map(\.0) })
    }

    @Test(arguments: StoreGroup.all) func anObjectCanReplaceOneWithItsUniqueValue(kinds: StoreGroup.Kinds) throws {
        try StoreGroup.run(kinds, .items.unique("name")) { group, context in
            try group.addItems()
            try context.all("Item").forEach(context.delete)
            context.add("Item", "a", to: group[0])
            context.add("Item", "b", to: group[1])
            try context.save()
            #expect(try group.contents() == [["a"], ["b"]])
        }
    }

    @Test func aMemberCanOutliveAnOwnerWithoutAnInverse() throws {
        let model = ModelBuilder.items.link(.init("Owner", "items", .many), to: "Item")
        try StoreGroup.run([.sqlite, .sqlite], model) { group, context in
            let items = (0..<2).map { context.add("Item", "item \($0)", to: group[$0]) }
            let old = (0..<2).map { context.add("Owner", "old", ["items": NSSet(array: [items[$0]])], to: group[$0]) }
            try context.save()
            old.forEach(context.delete)
            for side in 0..<2 { context.add("Owner", "new", ["items": NSSet(array: [items[side]])], to: group[side]) }
            try context.save()
            context.reset()
            #expect(
                try context.all("Owner").map { [$0.label] + $0.labels("items") } == [
                    ["new", "item 0"], ["new", "item 1"],
                ])
        }
    }

    @Test(arguments: StoreGroup.all, ["a", "b"])
    func aConflictOverADeletionStillStopsEveryStore(kinds: StoreGroup.Kinds, edited: String) throws {
        try StoreGroup.run(kinds, .items) { group, context in
            try group.addItems()
            for (name, destination) in [("a", 1), ("b", 0)] {
                let item = try context.one("Item", name)
                context.add("Item", item.label + " moved", to: group[destination])
                context.delete(item)
            }
            try group.change { try $0.one("Item", edited)["rank"] = 9 }
            #expect(try context.failedSave().code == NSManagedObjectMergeError)
            #expect(try group.contents() == [["a", "c"], ["b", "d"]])
        }
    }
}

extension ModelBuilder {
    fileprivate func unique(_ key: String) -> ModelBuilder { entity("Item") { $0.uniquenessConstraints = [[key]] } }
}
