import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct ProtectionTests {
    private static var protected: [String: Any] { [NSPersistentStoreFileProtectionKey: FileProtectionType.complete] }

    private static var model: ModelBuilder {
        ModelBuilder.items.attribute("Item", "scan", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
    }

    private let directory: TemporaryDirectory
    private let url: URL

    init() throws {
        directory = try TemporaryDirectory()
        url = directory.file("Store.sqlite")
    }

    #if !SQLCipher
        @Test(arguments: [false, true]) func aKeyThrowsWithoutTheTrait(isRaw: Bool) throws {
            let key: Any = isRaw ? Data(count: 32) : "sesame"
            let error = try cocoaError { try Peer(url, [NSSQLiteEncryptionKeyOption: key]) }
            #expect(error.code == NSFeatureUnsupportedError && error.localizedDescription.contains("trait SQLCipher"))
            #expect(try modes(in: directory).isEmpty)
        }
    #endif

    @Test func aNewStoreIsPrivateAndStaysSoWithoutTheOption() throws {
        let container = NSPersistentContainer(name: "Store", managedObjectModel: Self.model.build())
        let description = NSPersistentStoreDescription(url: url)
        description.setOption(FileProtectionType.complete as NSObject, forKey: NSPersistentStoreFileProtectionKey)
        container.persistentStoreDescriptions = [description]
        container.loadPersistentStores { #expect($1 == nil) }
        let peer = try fill([:])
        #expect(try modes(in: directory) == [0o600, 0o600, 0o600, 0o600, 0o700, 0o700])
        withExtendedLifetime((container, peer)) {}
    }

    @Test func anExistingStoreBecomesPrivateUnlessTheLevelIsNone() throws {
        let peer = try fill([:])
        try share()
        let before = try modes(in: directory)
        try Peer(url, model: Self.model.build(), [NSPersistentStoreFileProtectionKey: FileProtectionType.none]).close()
        #expect(try modes(in: directory) == before)
        let level = FileProtectionType.completeUnlessOpen.rawValue
        try Peer(url, model: Self.model.build(), [NSPersistentStoreFileProtectionKey: level]).close()
        #expect(try modes(in: directory) == [0o600, 0o600, 0o600, 0o600, 0o700, 0o700])
        try peer.close()
    }

    @Test func aCopyIsPrivateAndItsSourceIsLeftAlone() throws {
        let peer = try fill([:])
        try share()
        let (before, copied, migrated) = (try modes(in: directory), try TemporaryDirectory(), try TemporaryDirectory())
        try peer.coordinator.replacePersistentStore(
            at: copied.file("Copy.sqlite"), destinationOptions: Self.protected, withPersistentStoreFrom: url,
            type: .sqlite)
        let (old, new) = (Self.model.build(), Self.model.attribute("Item", "added", .string).build())
        let manager = NSMigrationManager(sourceModel: old, destinationModel: new)
        manager.usesStoreSpecificMigrationManager = false
        try manager.migrateStore(
            from: url, type: .sqlite, options: nil,
            mapping: .inferredMappingModel(forSourceModel: old, destinationModel: new),
            to: migrated.file("New.sqlite"), type: .sqlite, options: Self.protected)
        #expect(try modes(in: copied) == [0o600, 0o600, 0o700, 0o700])
        #expect(try modes(in: migrated) == [0o600, 0o600, 0o700, 0o700])
        #expect(try modes(in: directory) == before)
    }

    @Test func whatCannotBeHonouredThrows() throws {
        let error = try cocoaError { try Peer(url, [NSPersistentStoreFileProtectionKey: true]) }
        #expect(error.localizedDescription.contains("must be a FileProtectionType"))
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: Self.model.build())
        let refusal = try cocoaError {
            try coordinator.addPersistentStore(type: .postgreSQL, at: url, options: Self.protected)
        }
        #expect(refusal.code == NSFeatureUnsupportedError)
    }

    private func fill(_ options: [String: Any]) throws -> Peer {
        let peer = try Peer(url, model: Self.model.build(), options)
        try peer.context.performAndWait {
            peer.context.add("Item", "large", ["scan": Data(count: 140_000)])
            try peer.context.save()
        }
        return peer
    }

    /// Lets others read the files, whatever the umask is.
    private func share() throws {
        for path in try FileManager.default.subpathsOfDirectory(atPath: directory.url.path) {
            let isFolder = path.hasSuffix("_SUPPORT") || path.hasSuffix("_DATA")
            try #require(chmod(directory.file(path).path, isFolder ? 0o755 : 0o644) == 0)
        }
    }

    private func modes(in directory: TemporaryDirectory) throws -> [Int] {
        try FileManager.default.subpathsOfDirectory(atPath: directory.url.path).map {
            try #require(
                FileManager.default.attributesOfItem(atPath: directory.file($0).path)[.posixPermissions] as? Int)
        }.sorted()
    }

    @Test func externalFilesFollowAStoreThatWasMadePrivateByHand() throws {
        try fill([:]).close()
        try share()
        try #require(chmod(url.path, 0o600) == 0)
        try Peer(url, model: Self.model.build(), [:]).close()
        #expect(try modes(in: directory) == [0o600, 0o600, 0o700, 0o700])
    }
}
