import CoreData
import OpenCoreDataTestSupport
import Testing

/// Where several stores, custom stores, history and derived attributes meet.
@Suite struct MixedFeatureTests {
    private static let tracking: [String: any Sendable] = [NSPersistentHistoryTrackingKey: true]

    private func twoHistories(_ body: (StoreGroup, NSManagedObjectContext) throws -> Void) throws {
        try StoreGroup.run([]) { group, context throws in
            for name in ["A", "B"] { try group.add(.sqlite, name, options: Self.tracking) }
            try body(group, context)
        }
    }

    @Test func prunedHistoryOfTheOtherStoreExpiresTheToken() throws {
        try twoHistories { group, context throws in
            try group.change { $0.add("Item", "a", to: group[0]) }
            let token = try #require(try context.history().last?.token)
            for name in ["b1", "b2", "b3"] { try group.change { $0.add("Item", name, to: group[1]) } }
            try context.execute(
                NSPersistentHistoryChangeRequest.deleteHistory(
                    before: group.coordinator.currentPersistentHistoryToken(fromStores: nil)))
            #expect(try cocoaError { try context.history(after: token) }.code == 134301)
        }
    }

    @Test func aTokenFromADateFetchDoesNotReplay() throws {
        try twoHistories { group, context throws in
            for name in ["b1", "b2", "b3"] { try group.change { $0.add("Item", name, to: group[1]) } }
            let date = Date()
            try group.change { $0.add("Item", "a", to: group[0]) }
            let later: [NSPersistentHistoryTransaction] = try context.result(
                .fetchHistory(after: date), as: .transactionsOnly)
            let token = try #require(later.last?.token)
            #expect(try context.history(after: token).count == 0)
        }
    }

    @Test func tokensOfOneFetchRise() throws {
        try twoHistories { group, context throws in
            try group.change { $0.add("Item", "a", to: group[0]) }
            try group.change { $0.add("Item", "b", to: group[1]) }
            let all = try context.history()
            #expect(all[0].token < all[1].token)
            let request = NSPersistentHistoryChangeRequest.fetchHistory(after: Date.distantPast)
            request.fetchRequest = NSPersistentHistoryTransaction.fetchRequest
            request.fetchRequest?.predicate = NSPredicate(format: "token > %@", argumentArray: [all[0].token])
            #expect(try context.numbers(request).count == 1)
        }
    }

    @Test func pruningBesideAReadOnlySeed() throws {
        try StoreGroup.run([]) { group, context throws in
            try group.coordinator.remove(group.add(.sqlite, "Seed"))
            try group.add(
                .sqlite, "Seed", options: [NSReadOnlyPersistentStoreOption: true, NSPersistentHistoryTrackingKey: true])
            try group.add(.sqlite, "User", options: Self.tracking)
            try group.change { $0.add("Item", "a") }
            try context.execute(NSPersistentHistoryChangeRequest.deleteHistory(before: .distantFuture))
            #expect(try context.history().isEmpty)
        }
    }

    @Test func metadataOfAReadOnlySeedDoesNotBlockSaves() throws {
        try StoreGroup.run([]) { group, context throws in
            try group.coordinator.remove(group.add(.sqlite, "Seed"))
            let seed = try group.add(.sqlite, "Seed", options: [NSReadOnlyPersistentStoreOption: true])
            try group.add(.sqlite, "User")
            group.coordinator.setMetadata(group.coordinator.metadata(for: seed), for: seed)
            context.add("Item", "a")
            #expect(try context.failedSave().code == 513)
            context.reset()
            try group.change { $0.add("Item", "b") }
            #expect(try group.contents() == [[], ["b"]])
        }
    }

    @Test(arguments: [NSPersistentStore.StoreType.sqlite, JSONStore.storeType], ["watch", "undo"])
    func aSaveAfterACheckOrAnUndoStillConflicts(kind: NSPersistentStore.StoreType, way: String) throws {
        try StoreGroup.run([kind]) { group, context throws in
            context.undoManager = UndoManager()
            let item = context.add("Item", "a", ["rank": 0])
            try context.save()
            if way == "watch" {
                context.detectConflicts(for: item)
                context.add("Item", "other")
                try context.save()
            } else {
                context.undoManager?.removeAllActions()
                context.delete(item)
                try context.save()
                context.undo()
                try context.save()
            }
            try group.change { try $0.one("Item", "a")["rank"] = 100 }
            item["rank"] = (item["rank"] as? Int ?? -1) + 1
            expectError(NSManagedObjectMergeError) { try context.save() }
            #expect(try group.withContext { try $0.one("Item", "a")["rank"] as? Int } == 100)
        }
    }

    @Test func checkingAVersionLeavesNow() throws {
        try StoreGroup.run([.sqlite], ModelBuilder.items.derived("Item", "at", .date, from: "now()")) {
            group, context throws in
            let item = context.add("Item", "a")
            try context.save()
            context.refresh(item, mergeChanges: false)
            let before = item["at"] as? Date
            context.detectConflicts(for: item)
            context.add("Item", "b")
            try context.save()
            context.refresh(item, mergeChanges: false)
            #expect(item["at"] as? Date == before)
        }
    }

    @Test func batchDeleteByIDWithOnlyASubentityConfigured() throws {
        for count in 1...2 {
            let model = ModelBuilder.items.entity("Special", parent: "Item").entity("Other").build()
            model.setEntities([try #require(model.entitiesByName["Special"])], forConfigurationName: "S")
            let group = try StoreGroup([], model: model)
            for index in 0..<count { try group.add(.sqlite, "S\(index)", configuration: "S") }
            try group.withContext { context in
                let object = context.add("Special", "a")
                try context.save()
                #expect(throws: Never.self, "\(count) stores") {
                    try context.execute(NSBatchDeleteRequest(objectIDs: [object.objectID]))
                }
            }
        }
    }

    @Test func aConstraintIsLeftToTheIncrementalStore() throws {
        try StoreGroup.run(
            [.sqlite, JSONStore.storeType], ModelBuilder.items.entity("Item") { $0.uniquenessConstraints = [["name"]] }
        ) { group, context throws in
            context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
            for store in [group[0], group[0], group[1], group[1]] { context.add("Item", "x", to: store) }
            try context.save()
            #expect(try group.contents() == [["x"], ["x", "x"]])
        }
    }

    @Test(arguments: [0, 1, 2, 3]) func constraintsDerivedValuesHistoryAndUndoAgree(policy: Int) throws {
        let model = ModelBuilder.owners(rule: .cascadeDeleteRule)
            .add(
                .composite("place", [.element("town", .string), .element("x", .integer64)]) {
                    $0.preservesValueInHistoryOnDeletion = true
                }
            )
            .derived("Owner", "total", .integer64, from: "items.place.x.@sum").derived(
                "Item", "ownerName", .string, from: "owner.name"
            )
            .entity("Item") { $0.uniquenessConstraints = [["place.town"]] }
        try StoreGroup.run([], model) { group, context throws in
            for name in ["A", "B"] { try group.add(.sqlite, name, options: Self.tracking) }
            context.mergePolicy =
                [NSMergePolicy.mergeByPropertyObjectTrump, .mergeByPropertyStoreTrump, .overwrite, .rollback][policy]
            context.undoManager = UndoManager()
            try context.setQueryGenerationFrom(.current)
            #expect(try context.all("Item").isEmpty)
            let child = NSManagedObjectContext(.privateQueue)
            child.parent = context
            try child.performAndWait {
                let owner = child.add("Owner", "o", to: group[1])
                child.add("Item", "a", ["owner": owner, "place": ["town": "Ely", "x": 1]])
                try child.save()
            }
            try context.save()
            try group.change {
                $0.add("Item", "b", ["owner": try $0.one("Owner", "o"), "place": ["town": "Rye", "x": 10]])
            }
            try child.performAndWait {
                child.add("Item", "c", ["owner": try child.one("Owner", "o"), "place": ["town": "Rye", "x": 100]])
                try child.save()
            }
            try context.save()
            func state() throws -> String {
                try group.withContext { context in
                    "\(try group.contents()) \(try context.all("Owner").map { $0["total"] ?? "nil" }) \(try context.all("Item").map { $0["ownerName"] ?? "nil" })"
                }
            }
            let before = try state()
            context.undoManager?.removeAllActions()
            context.delete(try context.one("Owner", "o"))
            try context.save()
            #expect(try group.contents() == [[], []])
            #expect(try context.history().last?.changes?.compactMap(\.tombstone).count == 2)
            context.undo()
            try context.save()
            #expect(try state() == before)
            try context.batchUpdate(["place.x": 7])
            #expect(try group.withContext { try $0.one("Owner", "o")["total"] as? Int } == 14)
        }
    }

    @Test func anEarlierIDWorksInAPredicate() throws {
        for kind in [.sqlite, JSONStore.storeType] as StoreGroup.Kinds {
            try StoreGroup.run([kind]) { group, context throws in
                let owner = context.add("Owner", "o")
                context.add("Item", "a", ["owner": owner])
                let id = owner.objectID
                try context.save()
                #expect(try context.all("Item", where: "owner == %@", id).labels == ["a"], "\(kind)")
            }
        }
    }
}
