import CoreData
import OpenCoreDataTestSupport
import Testing

extension Behaviour {
    /// What Apple's framework does without documenting it, and code relies on.
    @Suite struct Conventions {
        @Test(arguments: StoreKind.allCases) func anExtensionsInitializerSetsUpAContext(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                try scene.elsewhere { $0.add("Item", "a") }
                let root = NSManagedObjectContext(coordinator: scene.coordinator)
                for context in [root, NSManagedObjectContext(under: root)] {
                    try context.performAndWait {
                        let item = try context.one("Item", "a")
                        #expect(item.label == "a" && context.object(with: item.objectID) === item)
                    }
                }
            }
        }

        @Test(arguments: StoreKind.allCases) func aSaveWithNoChangesIsAnnounced(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let log = NotificationLog(.NSManagedObjectContextDidSave, from: scene.context)
                try scene.context.save()
                #expect(log.notifications.map { $0.userInfo?[NSUpdatedObjectsKey] as? Set<NSManagedObject> } == [[]])
            }
        }

        @Test(arguments: StoreKind.everyWay) func aNewObjectCanBeAFaultAndHasNoCommittedValues(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let context = scene.context
                let (item, owner) = (context.add("Item", "a"), context.add("Owner", "o"))
                item["owner"] = owner
                for object in [item, owner] { context.refresh(object, mergeChanges: false) }
                #expect(item.isFault && owner.isFault && item.isInserted)
                #expect(item.committedValues(forKeys: ["name"]).isEmpty && !item.isFault)
                try context.save()
                #expect(try scene.elsewhere { try $0.one("Owner", "o").labels("items") } == ["a"])
                context.reset()
                #expect(item.isFault)
                item.willAccessValue(forKey: nil)
                #expect(!item.isFault && item["name"] == nil)
            }
        }

        @Test(arguments: StoreKind.allCases) func aResultWithoutFaultsStaysForTheBlock(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                try scene.elsewhere { $0.add("Item", "a") }
                let context = NSManagedObjectContext(coordinator: scene.coordinator)
                let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
                request.returnsObjectsAsFaults = false
                try context.performAndWait {
                    _ = try context.fetch(request)
                    #expect(context.registeredObjects.map(\.isFault) == [false])
                }
                #expect(context.performAndWait { context.registeredObjects.isEmpty })
            }
        }

        @Test(arguments: StoreKind.allCases) func aMergeNamesWhatItRefreshed(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let (read, unread) = (scene.context.add("Item", "read"), scene.context.add("Item", "unread"))
                try scene.context.save()
                scene.context.refresh(unread, mergeChanges: false)
                let log = NotificationLog(.NSManagedObjectContextDidMergeChangesObjectIDs, from: scene.context)
                NSManagedObjectContext.mergeChanges(
                    fromRemoteContextSave: [NSUpdatedObjectsKey: [read.objectID, unread.objectID]],
                    into: [scene.context])
                let refreshed = log.notifications.map {
                    $0.userInfo?[NSRefreshedObjectIDsKey] as? Set<NSManagedObjectID>
                }
                #expect(refreshed == [[read.objectID]])
            }
        }

        @Test(arguments: StoreKind.allCases) func aFetchedPropertyFollowsItsUserInfo(kind: StoreKind) throws {
            let request = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
            request.predicate = NSPredicate(format: "name == $FETCHED_PROPERTY.userInfo.wanted")
            let property = NSFetchedPropertyDescription()
            (property.name, property.fetchRequest) = ("found", request)
            try kind.run(.items.entity("Item") { $0.properties.append(property) }) { scene in
                let items = ["a", "b"].map { scene.context.add("Item", $0) }
                for name in ["a", "b"] {
                    items[0].entity.propertiesByName["found"]?.userInfo = ["wanted": name]
                    #expect((items[0]["found"] as? [NSManagedObject])?.labels == [name])
                }
            }
        }

        @Test func aBlockThatCannotThrowGivesItsResult() {
            let coordinator = NSPersistentStoreCoordinator(managedObjectModel: NSManagedObjectModel())
            let one = NSManagedObjectContext(.privateQueue).performAndWait { abs(-1) }
            let two = coordinator.performAndWait { abs(-2) }
            #expect(one == 1 && two == 2)
        }

        @Test func aChildsBatchHasTheRootsAuthor() throws {
            let tracking = [NSPersistentHistoryTrackingKey: [NSPersistentHistoryTrackingKey: true]]
            try Peer.run(.items, tracking) { _, context in
                context.transactionAuthor = "root"
                let child = context.makeChild()
                try child.performAndWait { _ = try child.batchInsert([["name": "a"]]) }
                #expect(try context.history().map(\.author) == ["root"])
            }
        }

        @Test func aMissingStoreIsDestroyedToAnEmptyFile() throws {
            let directory = try TemporaryDirectory()
            let coordinator = NSPersistentStoreCoordinator(managedObjectModel: NSManagedObjectModel())
            for path in ["Store.sqlite", "Missing/Store.sqlite"] {
                try coordinator.destroyPersistentStore(at: directory.file(path), type: .sqlite)
            }
            #expect(try Data(contentsOf: directory.file("Store.sqlite")).isEmpty)
            #expect(!FileManager.default.fileExists(atPath: directory.file("Missing").path))
        }

        @Test(arguments: StoreKind.allCases) func aConflictCanBeDescribedByHand(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let conflict = NSConstraintConflict(
                    constraint: ["name"], database: nil, databaseSnapshot: ["name": "a"],
                    conflicting: [scene.context.add("Item", "a")], conflictingSnapshots: [])
                #expect(conflict.constraintValues as? [String: String] == ["name": "a"])
                #expect(conflict.databaseSnapshot as? [String: String] == ["name": "a"])
                #expect(NSConstraintConflict().constraintValues.isEmpty && NSManagedObject.entity().name == nil)
            }
        }
    }
}

/// An initializer in an extension sets a stored property without its observers.
extension NSManagedObjectContext {
    fileprivate convenience init(coordinator: NSPersistentStoreCoordinator) {
        self.init(concurrencyType: .privateQueueConcurrencyType)
        persistentStoreCoordinator = coordinator
    }

    fileprivate convenience init(under context: NSManagedObjectContext) {
        self.init(concurrencyType: .privateQueueConcurrencyType)
        parent = context
    }
}
