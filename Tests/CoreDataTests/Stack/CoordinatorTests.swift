import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct CoordinatorTests {
    @Test(arguments: StoreKind.allCases) func removingAStoreInvalidatesItsObjects(kind: StoreKind) throws {
        try kind.run(.owners()) { scene in
            let item = scene.context.add("Item", "a")
            try scene.context.save()
            scene.context.refresh(item, mergeChanges: false)
            let log = NotificationLog(.NSPersistentStoreCoordinatorStoresDidChange, from: scene.coordinator)
            let store = try #require(scene.coordinator.persistentStore(for: scene.url))
            try scene.coordinator.remove(store)
            #expect(item["name"] == nil && item.managedObjectContext == nil && store.persistentStoreCoordinator == nil)
            expectError(NSPersistentStoreOperationError, "not in this coordinator") {
                try scene.coordinator.remove(store)
            }
            scene.context.add("Item", "b")
            #expect(try scene.context.failedSave().code == NSPersistentStoreOperationError)
            try scene.coordinator.addPersistentStore(type: kind.type, at: scene.url)
            try scene.context.save()
            #expect(try scene.context.all("Item").labels == (kind == .inMemory ? ["b"] : ["a", "b"]))
            #expect(
                log.notifications.map { $0.userInfo?.keys.first } == [
                    NSRemovedPersistentStoresKey, NSAddedPersistentStoresKey,
                ])
        }
    }

    @Test(arguments: StoreKind.allCases) func destroyingLeavesOnlyEmptyFiles(kind: StoreKind) throws {
        try kind.run(.items) { scene in
            scene.context.add("Item")
            try scene.context.save()
            try scene.coordinator.destroyPersistentStore(at: scene.url, type: kind.type)
            let names = try FileManager.default.contentsOfDirectory(atPath: scene.directory.url.path).sorted()
            #expect(names == (kind == .sqlite ? ["", "-shm", "-wal"].map { "Store.sqlite" + $0 } : []))
            #expect(try names.allSatisfy { try Data(contentsOf: scene.directory.file($0)).isEmpty })
            try scene.coordinator.addPersistentStore(type: kind.type, at: scene.url)
            #expect(try scene.context.all("Item").isEmpty)
        }
    }

    @Test("A copy of an open store is complete and self-contained") func copying() throws {
        let data = Data(repeating: 1, count: 2_000_000)
        let model = ModelBuilder().attribute("Item", "data", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
        try StoreKind.sqlite.run(model) { scene in
            scene.context.add("Item", "a", ["data": data])
            try scene.context.save()
            let copy = scene.directory.file("Copy.sqlite")
            try scene.coordinator.replacePersistentStore(at: copy, withPersistentStoreFrom: scene.url, type: .sqlite)
            #expect(!FileManager.default.fileExists(atPath: copy.path + "-wal"))
            scene.context.delete(try scene.context.one("Item", "a"))
            try scene.context.save()
            try scene.coordinator.replacePersistentStore(at: scene.url, withPersistentStoreFrom: copy, type: .sqlite)
            try scene.coordinator.destroyPersistentStore(at: copy, type: .sqlite)
            try scene.coordinator.addPersistentStore(type: .sqlite, at: scene.url)
            #expect(try scene.context.one("Item", "a")["data"] as? Data == data)
        }
    }

    @Test(arguments: StoreKind.allCases) func metadataIsWrittenByTheNextSave(kind: StoreKind) throws {
        try kind.run(.items) { scene in
            scene.coordinator.setMetadata(["Author": "me"], for: try #require(scene.coordinator.persistentStores.first))
            try scene.reopen()
            let store = try #require(scene.coordinator.persistentStores.first)
            let metadata = scene.coordinator.metadata(for: store)
            #expect(metadata["Author"] as? String == "me" && metadata[NSStoreUUIDKey] as? String == store.identifier)
            #expect(metadata[NSStoreTypeKey] as? String == kind.type.rawValue)
            #expect(
                scene.coordinator.managedObjectModel.isConfiguration(
                    withName: nil, compatibleWithStoreMetadata: metadata))
        }
    }

    @Test func aFilesMetadataNeedsNoModel() throws {
        try StoreKind.sqlite.run(.items) { scene in
            try NSPersistentStoreCoordinator.setMetadata(["Count": 3], type: .sqlite, at: scene.url)
            let metadata = try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: scene.url)
            #expect(metadata["Count"] as? Int == 3 && metadata[NSStoreModelVersionHashesKey] is [String: Data])
        }
    }

    @Test(arguments: StoreKind.allCases) func aReadOnlyStoreRefusesSaves(kind: StoreKind) throws {
        try kind.run(.items) { scene in
            try scene.coordinator.remove(#require(scene.coordinator.persistentStores.first))
            let before = try? Data(contentsOf: scene.url)
            try scene.coordinator.addPersistentStore(
                type: kind.type, at: scene.url, options: [NSReadOnlyPersistentStoreOption: true])
            scene.context.add("Item")
            #expect(try scene.context.failedSave().code == 513)
            #expect(scene.context.hasChanges && (try? Data(contentsOf: scene.url)) == before)
        }
    }

    @Test(arguments: StoreKind.allCases) func aConfigurationLimitsWhatIsSaved(kind: StoreKind) throws {
        let builder = ModelBuilder.items.entity("Other")
        let model = builder.build()
        model.setEntities([builder["Item"]], forConfigurationName: "Items")
        let scene = try Scene(kind, model: model)
        try scene.coordinator.destroyPersistentStore(at: scene.url, type: kind.type)
        try scene.coordinator.addPersistentStore(type: kind.type, configuration: "Items", at: scene.url)
        try scene.elsewhere { context throws in
            context.add("Item")
            let other = context.add("Other")
            #expect(try context.failedSave().localizedDescription.contains("Other"))
            context.delete(other)
        }
        #expect(try scene.elsewhere { try [$0.all("Item").count, $0.all("Other").count] } == [1, 0])
    }

    @Test func aFileThatCannotBeOpenedIsNamedAndLeftAlone() throws {
        let scene = try Scene(.sqlite, model: ModelBuilder.items.build())
        let text = scene.directory.file("Notes.sqlite")
        try Data("These are my notes, and no database.".utf8).write(to: text)
        expectError(NSFileReadCorruptFileError, "not a SQLite database") {
            try scene.coordinator.replacePersistentStore(at: scene.url, withPersistentStoreFrom: text, type: .sqlite)
        }
        try scene.coordinator.remove(#require(scene.coordinator.persistentStores.first))
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: ModelBuilder.owners().build())
        for (url, code) in [text: 259, scene.url: NSPersistentStoreIncompatibleVersionHashError] {
            let before = try Data(contentsOf: url)
            let error = try cocoaError { try coordinator.addPersistentStore(type: .sqlite, at: url) }
            #expect(error.code == code && error.localizedDescription.contains(url.path))
            #expect(try Data(contentsOf: url) == before && coordinator.persistentStores.isEmpty)
        }
    }

    @Test(arguments: ["<model><entity", "bplist00", ""]) func aMalformedModelIsNamed(contents: String) throws {
        let directory = try TemporaryDirectory()
        for (file, model) in [
            "A.xcdatamodel/contents": "A.xcdatamodel", "B.xcdatamodel/elements": "B.xcdatamodel", "C.mom": "C.mom",
        ] {
            let url = directory.file(file)
            try FileManager.default.createDirectory(
                at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
            try Data(contents.utf8).write(to: url)
            let error = try cocoaError { try NSManagedObjectModel(validatingContentsOf: directory.file(model)) }
            #expect(error.localizedDescription.contains(model))
        }
    }

    @Test func aCoordinatorRunsBlocks() async throws {
        let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
        let coordinator = scene.coordinator
        #expect(await coordinator.perform { coordinator.performAndWait { coordinator.persistentStores.count } } == 1)
    }
}
