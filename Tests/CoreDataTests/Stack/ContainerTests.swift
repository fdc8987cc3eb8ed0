import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct ContainerTests {
    @MainActor @Test(arguments: StoreKind.allCases) func backgroundSavesReachTheViewContext(kind: StoreKind)
        async throws
    {
        let server = kind.type == .postgreSQL ? try TestServer.newURL() : nil
        let container = try Self.loaded { ($0.type, $0.url) = (kind.type.rawValue, server ?? $0.url) }
        try await container.performBackgroundTask { context in
            context.add("Item", "a")
            try context.save()
        }
        let type = await withCheckedContinuation { continuation in
            container.performBackgroundTask { continuation.resume(returning: $0.concurrencyType) }
        }
        #expect(
            type == .privateQueueConcurrencyType && container.viewContext.concurrencyType == .mainQueueConcurrencyType)
        #expect(try container.viewContext.all("Item").labels == ["a"])
    }

    @MainActor @Test func eachNullStoreIsPrivate() throws {
        let (first, second) = (try Self.loaded(), try Self.loaded())
        first.viewContext.add("Item")
        try first.viewContext.save()
        #expect(try [first, second].map { try $0.viewContext.all("Item").count } == [1, 0])
    }

    @Test func aStoreCanBeAddedInTheBackground() async {
        let description = NSPersistentStoreDescription()
        description.shouldAddStoreAsynchronously = true
        let container = NSPersistentContainer(name: "Items", managedObjectModel: ModelBuilder.items.build())
        container.persistentStoreDescriptions = [description]
        let error = await withCheckedContinuation { continuation in
            container.loadPersistentStores { continuation.resume(returning: $1) }
        }
        #expect(error == nil && container.persistentStoreCoordinator.persistentStores.count == 1)
    }

    @MainActor @Test func aDescriptionCarriesItsOptions() throws {
        let directory = try TemporaryDirectory()
        let container = try Self.loaded { description in
            description.url = directory.file("Items.sqlite")
            description.timeout = 2
            description.setValue("DELETE" as NSString, forPragmaNamed: "journal_mode")
            description.setValue(NSNumber(value: 100), forPragmaNamed: "cache_size")
            #expect(description.sqlitePragmas["journal_mode"] == "DELETE" as NSString && description.timeout == 2)
            #expect(description.copy() as? NSPersistentStoreDescription == description)
        }
        container.viewContext.add("Item")
        try container.viewContext.save()
        #expect(try FileManager.default.contentsOfDirectory(atPath: directory.url.path) == ["Items.sqlite"])
    }

    @Test func whatCannotBeHonouredIsAnError() throws {
        #expect(try cocoaError { try Self.loaded { $0.type = "XML" } }.code == NSPersistentStoreInvalidTypeError)
        let unknown = try cocoaError { try Self.loaded { $0.setOption(NSNumber(value: true), forKey: "NSUnheardOf") } }
        #expect(unknown.localizedDescription.contains("NSUnheardOf"))
        let container = NSPersistentContainer(name: "Absent")
        container.persistentStoreDescriptions = [NSPersistentStoreDescription()]
        #expect(try cocoaError { try Self.load(container) }.localizedDescription.contains("\"Absent\""))
    }

    /// In a process of its own, because it changes the environment.
    @Test func theDefaultStoreIsInAPrivateFolderOfTheDataHome() async {
        await #expect(processExitsWith: .success) {
            let directory = try TemporaryDirectory()
            setenv("HOME", directory.file("home").path, 1)
            for (setting, parent) in [directory.file("data").path: "data", "relative": "home/.local/share"] {
                setenv("XDG_DATA_HOME", setting, 1)
                let folder = NSPersistentContainer.defaultDirectoryURL()
                try #require(folder.deletingLastPathComponent().path == directory.file(parent).path)
                #expect(
                    try FileManager.default.attributesOfItem(atPath: folder.path)[.posixPermissions] as? Int == 0o700)
                try ContainerTests.load(
                    NSPersistentContainer(name: "Items", managedObjectModel: ModelBuilder.items.build()))
                #expect(FileManager.default.fileExists(atPath: folder.appendingPathComponent("Items.sqlite").path))
            }
        }
    }

    /// A container whose store is at `/dev/null` unless the closure says otherwise.
    private static func loaded(_ configure: (NSPersistentStoreDescription) -> Void = { _ in }) throws
        -> NSPersistentContainer
    {
        let description = NSPersistentStoreDescription(url: URL(fileURLWithPath: "/dev/null"))
        configure(description)
        let container = NSPersistentContainer(name: "Items", managedObjectModel: ModelBuilder.items.build())
        container.persistentStoreDescriptions = [description]
        try load(container)
        return container
    }

    private static func load(_ container: NSPersistentContainer) throws {
        var outcomes: [(any Error)?] = []
        container.loadPersistentStores { outcomes.append($1) }
        try #require(outcomes.count == 1)
        if let error = outcomes[0] { throw error }
    }
}
