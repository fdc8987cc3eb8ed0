import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct IncrementalStoreTests {
    /// Answers every request with what its options hold.
    private final class CannedStore: NSIncrementalStore, @unchecked Sendable {
        override class func identifierForNewStore(at storeURL: URL) -> Any { "a store: #1/2" }

        override func loadMetadata() throws { metadata = options?["metadata"] as? [String: Any] }

        override func execute(_ request: NSPersistentStoreRequest, with context: NSManagedObjectContext?) throws -> Any
        {
            options?["answer"] ?? [Any]()
        }

        override func obtainPermanentIDs(for array: [NSManagedObject]) throws -> [NSManagedObjectID] { [] }
    }

    private final class SelfMigratingStore: NSIncrementalStore, @unchecked Sendable {
        override class func migrationManagerClass() -> AnyClass { OwnManager.self }
    }

    private final class OwnManager: NSMigrationManager {
        override func migrateStore(
            from sourceURL: URL, sourceType: String, options: [AnyHashable: Any]?, with mappings: NSMappingModel?,
            toDestinationURL destinationURL: URL, destinationType: String, destinationOptions: [AnyHashable: Any]?
        ) throws {
            (userInfo?["calls"] as? NSMutableArray)?.add(destinationURL.path)
        }
    }

    @Test func aStoreMigratesThroughTheManagerThatItNames() throws {
        // The plugin would write this.
        _ObjectiveC.describe(OwnManager.self) { members in
            members.initializer { try OwnManager(sourceModel: $0[0], destinationModel: $0[1]) }
        }
        let type = NSPersistentStore.StoreType(rawValue: "SelfMigrating")
        NSPersistentStoreCoordinator.registerStoreClass(SelfMigratingStore.self, type: type)
        let (model, calls) = (ModelBuilder.items.build(), NSMutableArray())
        let manager = NSMigrationManager(sourceModel: model, destinationModel: model)
        manager.userInfo = ["calls": calls]
        try manager.migrateStore(
            from: URL(filePath: "/old"), type: type, mapping: NSMappingModel(), to: URL(filePath: "/new"), type: type)
        #expect(calls.map { $0 as? String } == ["/new"] && manager.migrationProgress == 1)
    }

    private static func run(
        _ model: ModelBuilder = .owners(), _ body: (StoreGroup, JSONStore, NSManagedObjectContext) throws -> Void
    ) throws {
        try StoreGroup.run([JSONStore.storeType], model) { group, context throws in
            let owner = context.add("Owner", "o")
            for (rank, name) in ["c", "a", "b"].enumerated() {
                context.add("Item", name, ["rank": rank, "owner": owner])
            }
            try context.save()
            context.reset()
            try body(group, try #require(group[0] as? JSONStore), context)
        }
    }

    private static func canned(answer: Any = [Any](), metadata: [String: Any] = [NSStoreTypeKey: "Canned"]) throws
        -> StoreGroup
    {
        NSPersistentStoreCoordinator.registerStoreClass(CannedStore.self, forStoreType: "Canned")
        let group = try StoreGroup([], model: ModelBuilder.items.build())
        try group.add(.init(rawValue: "Canned"), "Canned", options: ["answer": answer, "metadata": metadata])
        return group
    }

    @Test func aStoreHearsWhichObjectsTheContextsHold() throws {
        try Self.run { _, store, context throws in
            func holders() throws -> [Int] {
                _ = try context.all("Item", where: "FALSEPREDICATE")
                return store.persistentStoreCoordinator?.performAndWait { store.holders.values.sorted() } ?? []
            }
            #expect(try holders() == [0, 0, 0, 0])
            var items = try context.all("Item")
            #expect(try holders() == [0, 1, 1, 1])
            items.removeLast()
            #expect(try holders() == [0, 0, 1, 1])
            withExtendedLifetime(items) { context.reset() }
            #expect(try holders() == [0, 0, 0, 0])
        }
    }

    @Test func objectsAndTheirURIsSurviveARelaunch() throws {
        try Self.run(.owners(.ordered)) { group, store, context throws in
            let id = try context.one("Item", "a").objectID
            try group.coordinator.remove(store)
            #expect(store.events == ["added", "removed"])
            let again = try StoreGroup(
                [JSONStore.storeType], model: ModelBuilder.owners(.ordered).build(), in: group.directory)
            let found = try #require(again.coordinator.managedObjectID(forURIRepresentation: id.uriRepresentation()))
            #expect(found == id && found.hash == id.hash)
            try again.withContext { context throws in
                let item = try context.existingObject(with: found)
                #expect(item.label == "a" && item["rank"] as? Int == 1 && context.object(with: id) === item)
                #expect((item["owner"] as? NSManagedObject)?.labels("items") == ["c", "a", "b"])
            }
        }
    }

    @Test func referencesKeepTheirKindInURIs() throws {
        let (first, second) = (try Self.canned(), try Self.canned())
        let stores = try [first, second].map { try #require($0[0] as? CannedStore) }
        let entity = try #require(first.coordinator.managedObjectModel.entitiesByName["Item"])
        let texts = ["7", "007", "-1", "", "..", "a/b?c#d%20", "\u{301}é", "t1"]
        let ids = (texts as [Any] + [7, 0, -1, Int64.max]).map {
            stores[0].newObjectID(for: entity, referenceObject: $0)
        }
        #expect(Set(ids).count == ids.count && stores[0].identifier == "a store: #1/2")
        #expect(stores[0].newObjectID(for: entity, referenceObject: NSNumber(value: 7)) == ids[texts.count])
        let found = try ids.reversed().map {
            try #require(second.coordinator.managedObjectID(forURIRepresentation: $0.uriRepresentation()))
        }
        let references = found.reversed().map(stores[1].referenceObject)
        #expect(references.compactMap { $0 as? String } == texts)
        #expect(references.compactMap { ($0 as? NSNumber)?.int64Value } == [7, 0, -1, .max])
    }

    @Test func theStoreGetsTheUsersRequest() throws {
        try Self.run { _, store, context throws in
            let request = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
            request.predicate = NSPredicate(format: "rank < 2")
            request.sortDescriptors = [NSSortDescriptor(key: "name", ascending: false)]
            (request.fetchOffset, request.fetchLimit) = (1, 5)
            let item = try context.one("Item", "a")
            let answers: [(NSFetchRequestResultType, NSObject)] = [
                (.managedObjectResultType, item), (.managedObjectIDResultType, item.objectID),
                (.countResultType, NSNumber(value: 1)),
                (.dictionaryResultType, NSDictionary(dictionary: ["name": "a"])),
            ]
            for (type, answer) in answers {
                request.resultType = type
                #expect(try context.fetch(request) as? [NSObject] == [answer])
                let sent = try #require(store.requests.last as? NSFetchRequest<any NSFetchRequestResult>)
                #expect(sent.predicate == request.predicate && sent.sortDescriptors == request.sortDescriptors)
                #expect(sent.resultType == type && sent.entity === item.entity)
            }
        }
    }

    @Test func valuesAreAskedForWhenAFaultFires() throws {
        try Self.run { _, store, context throws in
            let before = store.nodeCount
            let items = try context.fetch(NSFetchRequest<NSManagedObject>(entityName: "Item"))
            #expect(items.count == 3 && items.allSatisfy(\.isFault) && store.nodeCount == before)
            #expect(items[0]["rank"] != nil && store.nodeCount == before + 1)
            store.contents.records = [:]
            #expect(items[1]["rank"] == nil && items[1].isDeleted)
            #expect(try cocoaError { try context.existingObject(with: items[2].objectID) }.code == 133000)
        }
    }

    @Test func aSaveNamesEachKindOfChange() throws {
        try Self.run { group, store, context throws in
            let items = try context.all("Item")
            let added = context.add("Item", "d")
            items[0]["rank"] = 9
            context.delete(items[1])
            context.detectConflicts(for: items[2])
            #expect(try context.all("Item", where: "owner.name == 'o' OR name == 'd'").labels == ["a", "c", "d"])
            try context.save()
            let save = try #require(store.requests.last as? NSSaveChangesRequest)
            #expect(save.insertedObjects == [added] && save.deletedObjects == [items[1]])
            #expect(save.updatedObjects?.labels.sorted() == ["a", "o"] && save.lockedObjects == [items[2]])
            #expect(try group.contents() == [["a", "c", "d"]] && !context.hasChanges)
        }
    }

    @Test func anInvalidObjectNeverReachesTheStore() throws {
        try Self.run(.owners(rule: .denyDeleteRule)) { group, _, context throws in
            context.delete(try context.one("Owner", "o"))
            #expect(try context.failedSave().code == 1600 && group.contents("Owner") == [["o"]])
        }
    }

    @Test func errorsReachTheCallerAndLeaveChangesPending() throws {
        try Self.run { group, store, context throws in
            context.add("Item", "other", to: try group.add(.sqlite, "Other"))
            let item = context.add("Item", "d")
            store.isOffline = true
            #expect(throws: JSONStore.Offline.self) { try context.all("Item") }
            #expect(throws: JSONStore.Offline.self) { try context.save() }
            store.isOffline = false
            try context.obtainPermanentIDs(for: [item])
            store.isOffline = true
            #expect(throws: JSONStore.Offline.self) { try context.save() }
            store.isOffline = false
            #expect(try context.insertedObjects.count == 2 && group.contents() == [["a", "b", "c"], []])
            try context.save()
            #expect(try group.contents() == [["a", "b", "c", "d"], ["other"]])
        }
    }

    @Test func aSaveThatTwoStoresSplitIsNotRepeated() throws {
        try Self.run { group, store, context throws in
            let second = try #require(try group.add(JSONStore.storeType, "Second") as? JSONStore)
            try context.obtainPermanentIDs(for: [context.add("Item", "d"), context.add("Item", "e", to: second)])
            second.isOffline = true
            let error = try context.failedSave()
            #expect(error.code == NSPersistentStoreSaveError && error.localizedDescription.contains("Store0"))
            second.isOffline = false
            #expect(try context.failedSave().localizedDescription.contains("until it is reset"))
            #expect(try group.contents() == [["a", "b", "c", "d"], []])
        }
    }

    @Test func whatNeedsTransactionsIsRefused() throws {
        try Self.run { group, store, context throws in
            #expect(try cocoaError { try context.batchDelete("Item") }.code == 134091)
            #expect(try cocoaError { try context.batchInsert([[:]]) }.code == 134091)
            #expect(try cocoaError { try context.setQueryGenerationFrom(.current) }.code == 3328)
            #expect(try cocoaError { try group.add(JSONStore.storeType, "New", options: Peer.tracking) }.code == 3328)
            let url = try #require(store.url)
            expectError(NSPersistentStoreOperationError, "not a store of type JSON") {
                try group.coordinator.destroyPersistentStore(at: url, type: JSONStore.storeType)
            }
            #expect(try group.contents() == [["a", "b", "c"]])
        }
    }

    @Test func aWrongAnswerIsAnError() throws {
        for answer in [7, ["text"], [1, 2]] as [Any] {
            try Self.canned(answer: answer).withContext { context throws in
                let request = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
                for type in [.managedObjectResultType, .countResultType, .dictionaryResultType]
                    as [NSFetchRequestResultType]
                {
                    request.resultType = type
                    let error = try cocoaError { try context.fetch(request) }
                    #expect(error.localizedDescription.contains("CannedStore.execute(_:with:)"))
                }
                context.add("Item")
                #expect(try context.failedSave().localizedDescription.contains("obtainPermanentIDs(for:)"))
            }
        }
        try Self.run { _, store, context throws in
            for key in store.contents.records.keys { store.contents.records[key]?.numbers = ["name": 1] }
            for key in store.contents.records.keys { store.contents.records[key]?.strings = [:] }
            let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
            request.returnsObjectsAsFaults = false
            #expect(try cocoaError { try context.fetch(request) }.localizedDescription.contains("Item.name"))
        }
    }

    @Test func aStoreHasToBeRegisteredAndToFit() throws {
        #expect(try cocoaError { try Self.canned(metadata: [:]) }.code == NSPersistentStoreTypeMismatchError)
        let foreign: [String: Any] = [NSStoreTypeKey: "Canned", NSStoreModelVersionHashesKey: ["Item": Data([1])]]
        #expect(try cocoaError { try Self.canned(metadata: foreign) }.code == 134100)
        let group = try StoreGroup([], model: ModelBuilder.items.build())
        let type = NSPersistentStore.StoreType(rawValue: "Passing")
        let attempts: [(storeClass: AnyClass?, code: Int)] = [
            (NSIncrementalStore.self, 134091), (NSObject.self, 134000), (nil, 134000),
        ]
        for attempt in attempts {
            NSPersistentStoreCoordinator.registerStoreClass(attempt.storeClass, type: type)
            #expect(
                NSPersistentStoreCoordinator.registeredStoreTypes.keys.contains("Passing")
                    == (attempt.storeClass != nil))
            #expect(try cocoaError { try group.add(type, "Store") }.code == attempt.code)
        }
        try Data("[".utf8).write(to: group.directory.file("Broken"))
        #expect(throws: DecodingError.self) { try group.add(JSONStore.storeType, "Broken") }
        #expect(group.coordinator.persistentStores.isEmpty)
    }
}
