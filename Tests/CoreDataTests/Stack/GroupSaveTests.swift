import CoreData
import OpenCoreDataCSQLite
import OpenCoreDataTestSupport
import Testing

@Suite struct GroupSaveTests {
    private static var unique: ModelBuilder { .owners().entity("Item") { $0.uniquenessConstraints = [["name"]] } }

    @Test(arguments: StoreGroup.all) func newObjectsFollowTheirLinks(kinds: StoreGroup.Kinds) throws {
        let model = ModelBuilder.owners().link(.init("Note", "subject", .one), to: "Item")
        try StoreGroup.run(kinds, model) { group, context throws in
            let note = context.add("Note", "n", to: group[1])
            try context.save()
            context.add("Item", "free")
            let owner = context.add("Owner", "o")
            context.add("Item", "sibling", ["owner": owner])
            note["subject"] = context.add("Item", "subject", ["owner": owner])
            try context.obtainPermanentIDs(for: [owner])
            let id = owner.objectID
            #expect(id.persistentStore === group[1])
            try context.save()
            #expect(try owner.objectID == id && group.contents() == [["free"], ["sibling", "subject"]])
        }
    }

    @Test(arguments: StoreGroup.all, [ModelBuilder.Shape.many, .ordered])
    func aLinkAcrossStoresFailsTheSave(kinds: StoreGroup.Kinds, shape: ModelBuilder.Shape) throws {
        try StoreGroup.run(kinds, .owners(shape)) { group, context throws in
            try group.addItems()
            let (owner, item) = (context.add("Owner", "o", to: group[0]), try context.one("Item", "b"))
            item["owner"] = owner
            let error = try context.failedSave()
            #expect(error.code == 133010 && error.localizedDescription.contains("Item.owner"))
            #expect(try context.hasChanges && group.contents("Owner") == [[], []])
            context.assign(owner, to: group[1])
            try context.save()
            #expect(try group.withContext { try $0.one("Owner", "o").labels("items") } == ["b"])
        }
    }

    @Test func configurationsDivideTheEntities() throws {
        let builder = ModelBuilder.items.entity("Note").entity("Homeless")
        let model = builder.build()
        let directory = try TemporaryDirectory()
        let descriptions = ["Item", "Note"].map { name in
            model.setEntities([builder[name]], forConfigurationName: name)
            let description = NSPersistentStoreDescription(url: directory.file(name))
            description.configuration = name
            return description
        }
        let container = NSPersistentContainer(name: "Divided", managedObjectModel: model)
        container.persistentStoreDescriptions = descriptions
        container.loadPersistentStores { #expect($1 == nil) }
        let context = container.newBackgroundContext()
        try context.performAndWait {
            let objects = ["Note", "Item"].map { context.add($0) }
            let homeless = context.add("Homeless")
            #expect(try context.failedSave().localizedDescription.contains("Homeless"))
            context.delete(homeless)
            try context.save()
            #expect(objects.map(\.objectID.persistentStore?.configurationName) == ["Note", "Item"])
            #expect(try plainSQL(directory.file("Note"), "SELECT COUNT(*) FROM ZNOTE") == ["1"])
            #expect(try context.aggregate("count:", of: "name", in: "Homeless") as? Int == 0)
        }
    }

    @Test func aSeedStoreIsReadBesideTheUsers() throws {
        try StoreGroup.run([.sqlite]) { group, context throws in
            try context.batchInsert([["name": "seed"]])
            try group.coordinator.remove(group[0])
            try group.add(.sqlite, "Store0", options: [NSReadOnlyPersistentStoreOption: true])
            try group.add(.sqlite, "User")
            context.add("Item", "own")
            let seed = try context.one("Item", "seed")
            seed["rank"] = 1
            #expect(try context.failedSave().code == 513 && group.contents() == [["seed"], []])
            seed["rank"] = nil
            try context.save()
            try context.batchInsert([["name": "batch"]])
            #expect(try cocoaError { try context.batchDelete("Item") }.code == 513)
            #expect(try context.batchDelete("Item", where: "name == 'own'").count == 1)
            #expect(try group.contents() == [["seed"], ["batch"]])
        }
    }

    @Test(arguments: StoreGroup.all, [0, 1]) func aConflictInOneStoreStopsAll(kinds: StoreGroup.Kinds, side: Int) throws
    {
        try StoreGroup.run(kinds) { group, context throws in
            try group.addItems()
            let items = try context.all("Item")
            for item in items { item["name"] = item.label.uppercased() }
            try group.change { try $0.one("Item", ["a", "b"][side])["rank"] = 9 }
            let error = try context.failedSave()
            let conflicts = error.userInfo["conflictList"] as? [NSMergeConflict]
            #expect(error.code == NSManagedObjectMergeError && conflicts?.map(\.sourceObject) == [items[side]])
            #expect(try group.contents() == [["a", "c"], ["b", "d"]] && context.updatedObjects.count == 4)
            context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
            try context.save()
            #expect(try group.contents() == [["A", "C"], ["B", "D"]] && items[side]["rank"] as? Int == 9)
        }
    }

    @Test(arguments: StoreGroup.builtIn, [0, 1]) func aConstraintBindsWithinAStore(kinds: StoreGroup.Kinds, side: Int)
        throws
    {
        try StoreGroup.run(kinds, Self.unique) { group, context throws in
            try group.addItems()
            for index in [0, 1] { context.add("Item", ["a", "b"][side], ["rank": 7], to: group[index]) }
            #expect(try context.failedSave().code == NSManagedObjectConstraintMergeError)
            #expect(try group.contents() == [["a", "c"], ["b", "d"]])
            context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
            try context.save()
            let ranked = try context.all("Item", where: "rank == 7").compactMap(\.objectID.persistentStore)
            #expect(try ranked.count == 2 && ranked[0] !== ranked[1] && group.contents().joined().count == 5)
        }
    }

    /// Without a log, a reader stands in the way of the commit only.
    @Test(arguments: [("WAL", "BEGIN IMMEDIATE"), ("DELETE", "BEGIN; SELECT * FROM ZITEM")], [0, 1])
    func aLockOnOneStoreStopsAll(lock: (mode: String, statements: String), side: Int) throws {
        try StoreGroup.run([]) { group, context throws in
            let options: [String: Any] = [
                NSPersistentStoreTimeoutOption: 0, NSSQLitePragmasOption: ["journal_mode": lock.mode],
            ]
            for name in ["0", "1"] { context.add("Item", name, to: try group.add(.sqlite, name, options: options)) }
            context.add("Item", "2", to: try group.add(.inMemory, "2"))
            var database: OpaquePointer?
            try #require(sqlite3_open(group.directory.file("\(side)").path, &database) == SQLITE_OK)
            try #require(sqlite3_exec(database, lock.statements, nil, nil, nil) == SQLITE_OK)
            #expect(try context.failedSave().code == NSPersistentStoreTimeoutError)
            sqlite3_close(database)
            #expect(try group.contents() == [[], [], []])
            try context.save()
            #expect(try group.contents() == [["0"], ["1"], ["2"]])
        }
    }

    @Test func writersWithTheStoresInOppositeOrdersLoseNothing() async throws {
        let first = try StoreGroup([.sqlite, .sqlite], model: ModelBuilder.items.build())
        let second = try StoreGroup([], model: ModelBuilder.items.build(), in: first.directory)
        for name in ["Store1", "Store0"] { try second.add(.sqlite, name) }
        try first.addItems()
        let ids = try [first, second].map { try $0.withContext { try $0.all("Item").map(\.objectID) } }
        #expect(ids[0] == ids[1] && Set(ids.joined()).count == 4)
        try await withThrowingTaskGroup { tasks in
            for coordinator in [first.coordinator, second.coordinator] {
                tasks.addTask {
                    let context = NSManagedObjectContext(.privateQueue)
                    context.persistentStoreCoordinator = coordinator
                    try await context.perform {
                        var saves = 0
                        while saves < 15 {
                            context.reset()
                            for item in ids[0].map(context.object) { item["rank"] = (item["rank"] as? Int ?? 0) + 1 }
                            do {
                                try context.save()
                                saves += 1
                            } catch let error as NSError where error.code == NSManagedObjectMergeError {}
                        }
                    }
                }
            }
            try await tasks.waitForAll()
        }
        #expect(try second.withContext { try $0.all("Item").map { $0["rank"] as? Int } } == [31, 32, 33, 34])
    }

    @Test(arguments: StoreGroup.builtIn) func batchesSpanTheStores(kinds: StoreGroup.Kinds) throws {
        try StoreGroup.run(kinds, Self.unique) { group, context throws in
            try group.addItems()
            for names in ["{'a', 'b', 'c'}", "{'a', 'b', 'd'}"] {
                let error = try cocoaError { try context.batchUpdate(["name": "x"], where: "name IN \(names)") }
                #expect(try error.code == 133021 && group.contents() == [["a", "c"], ["b", "d"]])
            }
            let updated = try context.batchUpdate(["rank": NSExpression(format: "rank * 10")], where: "rank > 1")
            #expect(updated.map { context.object(with: $0)["rank"] as? Int } == [30, 20, 40])

            let insert = NSBatchInsertRequest(entityName: "Item", objects: [["name": "e", "rank": 50]])
            let update = NSBatchUpdateRequest(entityName: "Item")
            update.propertiesToUpdate = ["rank": 5]
            (insert.affectedStores, update.affectedStores) = ([group[1]], [group[0]])
            for request in [insert, update] {
                try context.execute(#require(request.copy() as? NSPersistentStoreRequest))
            }
            #expect(try context.aggregate("sum:", of: "rank") as? Int == 120)

            let window = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
            window.sortDescriptors = [NSSortDescriptor(key: "name", ascending: true)]
            (window.fetchOffset, window.fetchLimit) = (1, 2)
            try context.execute(NSBatchDeleteRequest(fetchRequest: window))
            #expect(try group.contents() == [["a"], ["d", "e"]])
            try context.execute(NSBatchDeleteRequest(objectIDs: [context.one("Item", "d").objectID]))
            #expect(try group.contents() == [["a"], ["e"]])
        }
    }

    @Test(arguments: StoreGroup.all) func childrenUndoAndMergingKeepTheStores(kinds: StoreGroup.Kinds) throws {
        try StoreGroup.run(kinds, .owners(rule: .cascadeDeleteRule)) { group, context throws in
            context.add("Item", "late")
            try context.withChild { child throws in
                let item = child.add("Item", "i", ["owner": child.add("Owner", "o", to: group[1])])
                child.assign(try child.one("Item", "late"), to: group[1])
                try child.saveThrough()
                #expect(try child.one("Item", "i") === item && item.objectID.persistentStore === group[1])
            }
            #expect(try group.contents() == [[], ["i", "late"]])

            context.undoManager = UndoManager()
            context.delete(try context.one("Owner", "o"))
            try context.save()
            #expect(try group.contents() == [[], ["late"]])
            context.undo()
            try context.save()
            #expect(try group.contents() == [[], ["i", "late"]] && group.contents("Owner") == [[], ["o"]])

            let item = try context.one("Item", "i")
            try group.change { try $0.one("Item", "i")["rank"] = 3 }
            let changes = [NSUpdatedObjectsKey: [item.objectID.uriRepresentation()]]
            NSManagedObjectContext.mergeChanges(fromRemoteContextSave: changes, into: [context])
            #expect(item["rank"] as? Int == 3 && item.labels("owner") == ["o"])
        }
    }

    @Test(arguments: StoreGroup.all, [0, 1]) func removingAStoreLeavesTheOthers(kinds: StoreGroup.Kinds, side: Int)
        throws
    {
        try StoreGroup.run(kinds) { group, context throws in
            try group.addItems()
            let items = try context.all("Item")
            let (lost, kept) = (items[side], items[1 - side])
            kept["name"] = "kept"
            try group.coordinator.remove(group[side])
            try context.save()
            #expect(lost.managedObjectContext == nil && kept.managedObjectContext === context)
            let added = context.add("Item", "new", to: try group.add(.inMemory, "New"))
            try context.save()
            #expect(try group.contents() == [[["d", "c"][side], "kept"], ["new"]] && added.objectID != lost.objectID)
            #expect(try cocoaError { try context.existingObject(with: lost.objectID) }.code == 133000)

            context.add("Item", "stranded", to: group[1])
            try group.coordinator.remove(group[1])
            #expect(try context.failedSave().code == NSPersistentStoreOperationError)
        }
    }

    @Test(arguments: StoreGroup.all) func eachStoreHasItsMetadata(kinds: StoreGroup.Kinds) throws {
        let group = try StoreGroup(kinds, model: ModelBuilder.items.build())
        for index in [0, 1] { group.coordinator.setMetadata(["Note": "\(index)"], for: group[index]) }
        try group.change { _ in }
        let again = try StoreGroup(kinds, model: ModelBuilder.items.build(), in: group.directory)
        for index in [0, 1] {
            let metadata = (kinds[index] == .inMemory ? group : again)[index].metadata
            #expect(metadata?["Note"] as? String == "\(index)")
            #expect(metadata?[NSStoreUUIDKey] as? String == group[index].identifier)
        }
    }

    @Test func aStoreIsNotAddedTwice() throws {
        try StoreGroup.run([.sqlite]) { group, context throws in
            try group.coordinator.replacePersistentStore(
                at: group.directory.file("Copy"), withPersistentStoreFrom: group.directory.file("Store0"), type: .sqlite
            )
            for name in ["Store0", "Copy"] { #expect(try cocoaError { try group.add(.sqlite, name) }.code == 134080) }
            context.add("Item", "a")
            try context.save()
            #expect(try group.contents() == [["a"]])
        }
    }
}
