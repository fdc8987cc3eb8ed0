import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct GroupFetchTests {
    private final class Follower: NSObject, NSFetchedResultsControllerDelegate {
        private(set) var changeCount: Int = 0

        func controllerDidChangeContent(_ controller: NSFetchedResultsController<any NSFetchRequestResult>) {
            changeCount += 1
        }
    }

    @Test(arguments: StoreGroup.all) func windowsSpanTheStores(kinds: StoreGroup.Kinds) throws {
        try StoreGroup.run(kinds) { group, context throws in
            var random = SeededGenerator(seed: 4)
            let owners = (0..<4).map { context.add("Owner", "o\($0)", to: group[$0 % 2]) }
            let items = (0..<14).shuffled(using: &random).map {
                context.add("Item", "i\($0)", ["rank": $0, "owner": random.pick(owners)])
            }
            func check() throws {
                func rank(_ item: NSManagedObject) -> Int { item["rank"] as? Int ?? -1 }
                func place(_ item: NSManagedObject) -> (String, Int) { (item.labels("owner")[0], -rank(item)) }
                let expected = items.filter { rank($0) > 1 }.sorted { place($0) < place($1) }
                for (offset, limit) in [(0, 0), (0, 3), (2, 5), (9, 0), (10, 9), (20, 1), (1, Int.max)] {
                    let request = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
                    request.predicate = NSPredicate(format: "rank > 1")
                    request.sortDescriptors = [
                        NSSortDescriptor(key: "owner.name", ascending: true),
                        NSSortDescriptor(key: "rank", ascending: false),
                    ]
                    (request.fetchOffset, request.fetchLimit) = (offset, limit)
                    let window = expected.dropFirst(offset).prefix(limit == 0 ? .max : limit)
                    #expect(try context.fetch(request).labels == window.labels)
                    #expect(try context.count(for: request) == window.count)
                    request.resultType = .managedObjectIDResultType
                    #expect(try context.fetch(request) as? [NSManagedObjectID] == window.map(\.objectID))
                }
            }
            try check()
            try context.save()
            try check()
            (items[0]["rank"], items[1]["rank"], owners[1]["name"]) = (40, -2, "z")
            try check()
        }
    }

    @Test(arguments: StoreGroup.all) func dictionariesAreReducedOverAllStores(kinds: StoreGroup.Kinds) throws {
        try StoreGroup.run(kinds) { group, context throws in
            try group.addItems()
            try group.change { $0.add("Item", "a", ["rank": 10], to: group[1]) }
            let totals = try ["sum:", "average:", "median:", "max:", "count:"].map {
                try context.aggregate($0, of: "rank") as? Double
            }
            #expect(totals == [20, 4, 3, 10, 5])
            let request = NSFetchRequest<NSDictionary>(entityName: "Item")
            (request.resultType, request.propertiesToFetch) = (.dictionaryResultType, ["name"])
            request.sortDescriptors = [NSSortDescriptor(key: "name", ascending: true)]
            (request.fetchOffset, request.fetchLimit) = (1, 2)
            #expect(try context.fetch(request).map { $0["name"] as? String } == ["a", "b"])
            request.returnsDistinctResults = true
            #expect(try context.fetch(request).map { $0["name"] as? String } == ["b", "c"])

            let sum = NSExpressionDescription()
            (sum.name, sum.expression) = ("sum", NSExpression(format: "sum:(rank)"))
            (request.propertiesToFetch, request.propertiesToGroupBy) = (["name", sum], ["name"])
            (request.fetchOffset, request.returnsDistinctResults) = (0, false)
            request.havingPredicate = NSPredicate(format: "sum:(rank) > 2")
            #expect(try context.fetch(request).map { $0["sum"] as? Int } == [11, 3])
        }
    }

    @Test(arguments: StoreGroup.all) func equalPrimaryKeysAreDifferentObjects(kinds: StoreGroup.Kinds) throws {
        try StoreGroup.run(kinds) { group, context throws in
            let owners = [0, 1].map { context.add("Owner", "o\($0)", to: group[$0]) }
            let items = [0, 1].map { context.add("Item", "i\($0)", ["owner": owners[$0]]) }
            try context.save()
            #expect(items[0].objectID != items[1].objectID)
            try group.withContext { other throws in
                for index in [0, 1] {
                    let (id, uri) = (items[index].objectID, items[index].objectID.uriRepresentation())
                    #expect(id.persistentStore === group[index] && uri.host == group[index].identifier)
                    #expect(group[index] is JSONStore || uri.path == "/Item/p1")
                    #expect(group.coordinator.managedObjectID(forURIRepresentation: uri) == id)
                    #expect(other.object(with: id).labels("owner") == ["o\(index)"])
                    let owner = other.object(with: owners[index].objectID)
                    #expect(owner.labels("items") == ["i\(index)"])
                    #expect(try other.all("Item", where: "owner == %@", owner).labels == ["i\(index)"])
                    #expect(try other.all("Item", where: "NOT SELF IN %@", [id]).labels == ["i\(1 - index)"])
                    #expect(try other.all("Owner", where: "ANY items == %@", id).labels == ["o\(index)"])
                }
            }
        }
    }

    @Test(arguments: StoreGroup.all) func affectedStoresCoverUnsavedObjects(kinds: StoreGroup.Kinds) throws {
        try StoreGroup.run(kinds) { group, context throws in
            try group.addItems()
            context.add("Item", "e")
            context.add("Item", "f", ["owner": context.add("Owner", "o", to: group[1])])
            try context.one("Item", "b")["name"] = "B"
            #expect(try context.names(in: [group[0]]) == ["a", "c", "e"])
            #expect(try context.names(in: [group[1]]) == ["B", "d", "f"])
            #expect(try context.names(in: []).isEmpty && context.names(in: [group[1], group[0]]).count == 6)
            try context.withChild { child throws in
                child.add("Item", "g", ["owner": try child.one("Owner", "o")])
                #expect(try child.names(in: [group[1]]) == ["B", "d", "f", "g"])
                #expect(try child.names(in: [group[0]]) == ["a", "c", "e"])
            }
            let unrelated = try StoreGroup([.inMemory], model: ModelBuilder.items.build())
            #expect(try cocoaError { try context.names(in: [unrelated[0]]) }.code == NSPersistentStoreOperationError)
        }
    }

    @Test(arguments: StoreGroup.all) func aResultsControllerKeepsToItsStores(kinds: StoreGroup.Kinds) throws {
        try StoreGroup.run(kinds) { group, context throws in
            try group.addItems()
            let delegate = Follower()
            let controllers = try [nil, [group[1]]].map { stores in
                let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
                request.sortDescriptors = [NSSortDescriptor(key: "name", ascending: true)]
                request.affectedStores = stores
                let controller = NSFetchedResultsController(
                    fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: nil, cacheName: nil)
                controller.delegate = delegate
                try controller.performFetch()
                return controller
            }
            context.add("Item", "e")
            context.add("Item", "f", to: group[1])
            try context.one("Item", "a")["name"] = "z"
            for step in [context.processPendingChanges, context.save] {
                try step()
                let names = controllers.map { $0.fetchedObjects?.labels }
                #expect(names == [["b", "c", "d", "e", "f", "z"], ["b", "d", "f"]] && delegate.changeCount > 0)
            }
        }
    }

    @Test func aLoneStoreCanBeLeftOut() throws {
        try StoreGroup.run([.sqlite]) { group, context throws in
            try context.batchInsert([["name": "a"]])
            let request = NSBatchDeleteRequest(fetchRequest: NSFetchRequest(entityName: "Item"))
            request.affectedStores = []
            try context.execute(request)
            #expect(try context.names(in: []).isEmpty && context.names(in: [group[0]]) == ["a"])
        }
    }

    @Test(arguments: StoreGroup.all) func anAsynchronousFetchHasAffectedStores(kinds: StoreGroup.Kinds) async throws {
        let group = try StoreGroup(kinds, model: ModelBuilder.items.build())
        try group.addItems()
        let names: [String]? = try await withCheckedThrowingContinuation { continuation in
            let request = NSAsynchronousFetchRequest(fetchRequest: NSFetchRequest<NSManagedObject>(entityName: "Item"))
            {
                continuation.resume(returning: $0.finalResult?.labels.sorted())
            }
            request.affectedStores = [group[1]]
            do {
                try group.withContext { try $0.execute(request) }
            } catch {
                continuation.resume(throwing: error)
            }
        }
        #expect(names == ["b", "d"] && group.coordinator.persistentStores.count == 2)
    }

    @Test func externalFilesComeFromTheirOwnStore() throws {
        let model = ModelBuilder().attribute("Item", "data", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
        try StoreGroup.run([.sqlite, .sqlite], model) { group, context throws in
            let values = [0, 1].map { Data(repeating: $0, count: 2_000_000) }
            try group.change {
                for index in [0, 1] { $0.add("Item", "\(index)", ["data": values[index]], to: group[index]) }
            }
            let request = NSFetchRequest<NSDictionary>(entityName: "Item")
            request.resultType = .dictionaryResultType
            #expect(try context.all("Item").map { $0["data"] as? Data } == values)
            #expect(try context.fetch(request).map { $0["data"] as? Data } == values)
        }
    }

    @Test(arguments: StoreGroup.builtIn) func aGenerationPinsEveryStore(kinds: StoreGroup.Kinds) throws {
        try StoreGroup.run(kinds) { group, context throws in
            try context.setQueryGenerationFrom(.current)
            #expect(try context.names(in: [group[0]]).isEmpty)
            try group.addItems()
            #expect(try context.all("Item").isEmpty && context.withChild { try $0.all("Item").isEmpty })
            context.reset()
            #expect(try context.all("Item").labels == ["a", "b", "c", "d"])
        }
    }

    @Test func historyIsKeptByEachStore() throws {
        try StoreGroup.run([]) { group, context throws in
            for name in ["A", "B"] { try group.add(.sqlite, name, options: Peer.tracking) }
            try group.addItems()
            let token = group.coordinator.currentPersistentHistoryToken(fromStores: [group[0]])
            let ids = try context.history().flatMap { $0.changes ?? [] }.map(\.changedObjectID)
            #expect(try Set(ids) == Set(context.all("Item").map(\.objectID)))
            let request = NSPersistentHistoryChangeRequest.fetchHistory(after: token)
            request.affectedStores = [group[1]]
            let copy = try #require(request.copy() as? NSPersistentHistoryChangeRequest)
            let changed: [NSManagedObjectID] = try context.result(copy, as: .objectIDs)
            #expect(changed.map(context.object).labels.sorted() == ["b", "d"])

            let deletion = NSPersistentHistoryChangeRequest.deleteHistory(before: .distantFuture)
            deletion.affectedStores = [group[1]]
            try context.execute(deletion)
            #expect(try context.history().map(\.storeID) == [group[0].identifier])
        }
    }
}
