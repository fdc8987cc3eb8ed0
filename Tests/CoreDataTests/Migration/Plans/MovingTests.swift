import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct MovingTests {
    private static var model: ModelBuilder {
        ModelBuilder.owners(.ordered).link(.init("Item", "tags", .ordered), .init("Tag", "items", .many))
            .attribute("Item", "blob", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
    }

    private static func store(owner: String) throws -> OldStore {
        try OldStore(model) { context in
            let tags = ["y", "x"].map { context.add("Tag", $0) }
            let items = ["a", "b"].map { context.add("Item", $0, ["tags": NSOrderedSet(array: tags.reversed())]) }
            items[0]["blob"] = Data(repeating: 3, count: 200_000)
            context.add("Owner", owner, ["items": NSOrderedSet(array: items.reversed())])
        }
    }

    @Test func movesThroughFilesAndMemory() throws {
        let (first, occupied) = (try Self.store(owner: "o"), try Self.store(owner: "other"))
        let peer = try Peer(first.url, model: first.model, OldStore.plain)
        peer.coordinator.setMetadata(["mine": 1], for: peer.store)
        var store = peer.store
        let places: [(URL, NSPersistentStore.StoreType)] = [
            (first.directory.file("Copy.sqlite"), .sqlite), (URL(fileURLWithPath: "/dev/null"), .inMemory),
            (first.directory.file("Back.sqlite"), .sqlite), (occupied.url, .sqlite),
        ]
        for (url, type) in places {
            let identifier = store.identifier
            store = try peer.coordinator.migratePersistentStore(store, to: url, options: OldStore.plain, type: type)
            #expect(peer.coordinator.persistentStores == [store] && store.identifier != identifier)
            #expect(store.metadata["mine"] as? Int == 1)
            try peer.context.performAndWait {
                let owner = try peer.context.one("Owner", "o")
                let last = try #require((owner["items"] as? NSOrderedSet)?.lastObject as? NSManagedObject)
                #expect(owner.labels("items") == ["b", "a"] && last.labels("tags") == ["x", "y"])
                #expect((last["blob"] as? Data)?.count == 200_000)
            }
        }
        #expect(try plainSQL(occupied.url, "SELECT ZNAME FROM ZOWNER") == ["other", "o"])
        #expect(try plainSQL(first.url, "SELECT ZNAME FROM ZOWNER") == ["o"])
    }

    @Test(arguments: [NSPersistentStore.StoreType.sqlite, .inMemory])
    func observersAreToldEachObjectsNewID(type: NSPersistentStore.StoreType) throws {
        let first = try Self.store(owner: "o")
        let peer = try Peer(first.url, model: first.model, OldStore.plain)
        func names() throws -> [NSManagedObjectID: String] {
            try peer.context.performAndWait {
                let objects = try ["Item", "Owner", "Tag"].flatMap { try peer.context.all($0) }
                return Dictionary(uniqueKeysWithValues: objects.map { ($0.objectID, $0.label) })
            }
        }
        let (before, log) = (
            try names(), NotificationLog(.NSPersistentStoreCoordinatorStoresDidChange, from: peer.coordinator)
        )
        let copy = try peer.coordinator.migratePersistentStore(peer.store, to: first.directory.file("Copy"), type: type)
        let change = try #require(
            log.notifications.dropFirst().first?.userInfo?[NSUUIDChangedPersistentStoresKey] as? NSArray)
        #expect(change[0] as? NSPersistentStore === peer.store && change[1] as? NSPersistentStore === copy)
        let (ids, after) = (try #require(change[2] as? [NSManagedObjectID]), try names())
        let pairs = stride(from: 0, to: ids.count, by: 2).map { "\(before[ids[$0]] ?? "")\(after[ids[$0 + 1]] ?? "")" }
        #expect(pairs.sorted() == ["aa", "bb", "oo", "xx", "yy"])
    }

    /// Only a copy of the file keeps a table that the model does not explain.
    @Test func aDestroyedStoreIsNoOccupant() throws {
        let (first, destroyed) = (try Self.store(owner: "o"), try Self.store(owner: "other"))
        try plainSQL(first.url, "CREATE TABLE Own (value)")
        let peer = try Peer(first.url, model: first.model, OldStore.plain)
        try peer.coordinator.destroyPersistentStore(at: destroyed.url, type: .sqlite)
        try peer.coordinator.migratePersistentStore(peer.store, to: destroyed.url, type: .sqlite)
        #expect(try plainSQL(destroyed.url, "SELECT ZNAME FROM ZOWNER", "SELECT COUNT(*) FROM Own") == ["o", "0"])
        withExtendedLifetime(first) {}
    }

    @Test func aFailureKeepsTheOldStore() throws {
        let first = try Self.store(owner: "o")
        let peer = try Peer(first.url, model: first.model, OldStore.plain)
        for (url, code, cause) in [
            (first.directory.file("Missing/Copy.sqlite"), NSFileNoSuchFileError, "does not exist"),
            (first.url, NSPersistentStoreOperationError, "has the destination open"),
        ] {
            expectError(code, cause) {
                try peer.coordinator.migratePersistentStore(peer.store, to: url, type: .sqlite)
            }
        }
        #expect(try peer.context.performAndWait { try peer.context.all("Owner").labels } == ["o"])
    }
}
