import CoreData
import OpenCoreDataTestSupport
import Testing

extension Behaviour {
    @Suite struct QueryGenerations {
        @Test(arguments: StoreKind.allCases) func aPinnedContextSeesOneState(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let context = scene.context
                #expect(context.queryGenerationToken == nil)
                try context.setQueryGenerationFrom(.current)
                try scene.elsewhere { $0.add("Item", "a", ["owner": $0.add("Owner", "o")]) }
                let item = try context.one("Item", "a")
                try scene.elsewhere { other in
                    other.delete(try other.one("Owner", "o"))
                    try other.one("Item", "a")["name"] = "b"
                    other.add("Item", "c")
                }
                context.refreshAllObjects()
                #expect(try context.all("Item").labels == ["a"] && context.all("Item", where: "name == 'b'").isEmpty)
                #expect(item.labels("owner") == ["o"] && (item["owner"] as? NSManagedObject)?.labels("items") == ["a"])
                try context.setQueryGenerationFrom(nil)
                context.refreshAllObjects()
                #expect(try context.all("Item").labels == ["b", "c"] && context.queryGenerationToken == nil)
            }
        }

        @Test(arguments: StoreKind.allCases, ["save", "merge", "reset", "current"])
        func theGenerationMovesOnAndStaysPinned(kind: StoreKind, step: String) throws {
            try kind.run(.owners()) { scene in
                let context = scene.context
                try context.setQueryGenerationFrom(.current)
                let first = context.queryGenerationToken
                let ids = try scene.elsewhere { try $0.batchInsert([["name": "a"]]) }
                #expect(try context.all("Item").isEmpty)
                switch step {
                case "save":
                    context.add("Owner")
                    try context.save()
                case "merge":
                    NSManagedObjectContext.mergeChanges(
                        fromRemoteContextSave: [NSInsertedObjectsKey: ids], into: [context])
                case "reset": context.reset()
                default:
                    try context.setQueryGenerationFrom(.current)
                    _ = try context.all("Owner")
                }
                try scene.elsewhere { $0.add("Item", "b") }
                #expect(try context.all("Item").labels == ["a"] && context.queryGenerationToken != first)
                try scene.elsewhere { other in
                    try other.setQueryGenerationFrom(first)
                    #expect(try other.all("Item").isEmpty && other.queryGenerationToken == first)
                }
            }
        }

        @Test(arguments: StoreKind.allCases) func aSaveFromAnOldGenerationStillConflicts(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                try scene.addItems()
                try scene.context.setQueryGenerationFrom(.current)
                _ = scene.context.queryGenerationToken
                try scene.elsewhere { try $0.one("Item", "a")["rank"] = 7 }
                try scene.context.one("Item", "a")["name"] = "z"
                #expect(try scene.context.failedSave().code == NSManagedObjectMergeError)
                scene.context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                try scene.context.save()
                #expect(try scene.stored() == ["b 2", "c 3", "z 7"])
            }
        }

        @Test(arguments: StoreKind.allCases) func aChildReadsItsParentsGeneration(kind: StoreKind) throws {
            let scene = try Scene(kind, model: ModelBuilder.items.build())
            let token = try scene.context.performAndWait {
                try scene.context.setQueryGenerationFrom(.current)
                return scene.context.queryGenerationToken
            }
            try scene.elsewhere { $0.add("Item", "a") }
            let child = NSManagedObjectContext(.privateQueue)
            child.parent = scene.context
            try child.performAndWait { () throws in
                #expect(try child.all("Item").isEmpty && child.queryGenerationToken == token)
                #expect(try cocoaError { try child.setQueryGenerationFrom(.current) }.code == NSCoreDataError)
            }
        }

        @Test func aGenerationIsReleasedWithItsLastUserOrItsStore() throws {
            try Peer.run { peer, context in
                func holdsLog() throws -> Bool {
                    try plainSQL(peer.url, "SELECT 1 FROM ZITEM LIMIT 0", "PRAGMA wal_checkpoint(TRUNCATE)") != [
                        "0|0|0"
                    ]
                }
                try context.setQueryGenerationFrom(.current)
                var token = context.queryGenerationToken
                try context.setQueryGenerationFrom(nil)
                try peer.save("a")
                #expect(try holdsLog() && token != nil)
                token = nil
                #expect(try !holdsLog())
                try context.setQueryGenerationFrom(.current)
                token = context.queryGenerationToken
                try peer.close()
                #expect(!FileManager.default.fileExists(atPath: peer.url.path + "-wal") && token != nil)
                try peer.coordinator.addPersistentStore(type: .sqlite, at: peer.url)
                #expect(try context.all("Item").labels == ["a"])
            }
        }

        @Test func externalFilesOutliveTheGenerationsThatNameThem() throws {
            let model = ModelBuilder.items.attribute("Item", "photo", .binaryData) {
                $0.allowsExternalBinaryDataStorage = true
            }
            try StoreKind.sqlite.run(model) { scene in
                let photo = Data(repeating: 1, count: 200_000)
                try scene.elsewhere { $0.add("Item", "a", ["photo": photo]) }
                let backup = scene.directory.file("Backup.sqlite")
                let copier = NSPersistentStoreCoordinator(managedObjectModel: NSManagedObjectModel())
                try copier.replacePersistentStore(at: backup, withPersistentStoreFrom: scene.url, type: .sqlite)
                try scene.context.setQueryGenerationFrom(.current)
                let item = try scene.context.one("Item", "a")
                try scene.elsewhere { try $0.batchDelete("Item") }
                #expect(item["photo"] as? Data == photo)
                try scene.context.setQueryGenerationFrom(nil)
                let folder = scene.directory.file(".Store_SUPPORT/_EXTERNAL_DATA")
                #expect(try FileManager.default.contentsOfDirectory(atPath: folder.path).isEmpty)

                // Releasing a generation must not take a file that a restored backup names again.
                try scene.coordinator.replacePersistentStore(
                    at: scene.url, withPersistentStoreFrom: backup, type: .sqlite)
                try scene.coordinator.addPersistentStore(type: .sqlite, at: scene.url)
                try scene.context.setQueryGenerationFrom(.current)
                _ = scene.context.queryGenerationToken
                try scene.elsewhere { try $0.batchDelete("Item") }
                try copier.replacePersistentStore(at: scene.url, withPersistentStoreFrom: backup, type: .sqlite)
                try scene.context.setQueryGenerationFrom(nil)
                #expect(try scene.elsewhere { try $0.one("Item", "a")["photo"] as? Data } == photo)
            }
        }

        @Test func aDatabaseInMemoryHasGenerations() throws {
            let peer = try Peer(URL(fileURLWithPath: "/dev/null"), [NSSQLitePragmasOption: ["page_size": 1024]])
            try peer.context.performAndWait {
                try peer.context.setQueryGenerationFrom(.current)
                try peer.save("a")
                #expect(try peer.context.all("Item").labels == ["a"])
                try peer.context.batchInsert([["name": "b"]])
                #expect(try peer.context.all("Item").labels == ["a"])
            }
        }

        @Test(arguments: [["journal_mode": "DELETE"], ["locking_mode": "EXCLUSIVE"]])
        func aModeInWhichReadersBlockWritersIsRefused(pragmas: [String: String]) throws {
            try Peer.run(.items, [NSSQLitePragmasOption: pragmas]) { peer, context in
                #expect(try cocoaError { try context.setQueryGenerationFrom(.current) }.code == 3328)
                try peer.save("a")
                #expect(context.queryGenerationToken == nil)
            }
        }

        @Test func aTokenOfAnotherCoordinatorIsRefused() throws {
            try Peer.run { peer, context in
                try context.setQueryGenerationFrom(.current)
                let (token, other) = (context.queryGenerationToken, try Peer(peer.url).context)
                let error = try cocoaError { try other.performAndWait { try other.setQueryGenerationFrom(token) } }
                #expect(error.code == NSCoreDataError)
            }
        }
    }
}
