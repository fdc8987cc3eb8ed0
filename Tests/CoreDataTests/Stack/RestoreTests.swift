import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct RestoreTests {
    private let directory: TemporaryDirectory
    private let url: URL
    private let backup: URL
    private let copier: NSPersistentStoreCoordinator = .init(managedObjectModel: NSManagedObjectModel())

    /// The store and its backup both hold "kept".
    init() throws {
        directory = try TemporaryDirectory()
        (url, backup) = (directory.file("Store.sqlite"), directory.file("Backup.sqlite"))
        let peer = try Peer(url)
        try peer.save("kept")
        try peer.close()
        try copier.replacePersistentStore(at: backup, withPersistentStoreFrom: url, type: .sqlite)
    }

    private func restore(by coordinator: NSPersistentStoreCoordinator? = nil, _ options: [String: Any] = [:]) throws {
        try (coordinator ?? copier).replacePersistentStore(
            at: url, destinationOptions: options, withPersistentStoreFrom: backup, type: .sqlite)
    }

    private func names() throws -> [String] { try plainSQL(url, "SELECT ZNAME FROM ZITEM ORDER BY 1") }

    /// The backup has gone its own way, and has given the same key to another object.
    @Test(arguments: ["wal", "delete"]) func anEditFromBeforeARestoreIsRefused(journal: String) throws {
        try Peer(backup).save("stranger")
        let worker = try Peer(url, [NSSQLitePragmasOption: ["journal_mode": journal]])
        try worker.save("mine")
        try worker.context.performAndWait {
            worker.context.mergePolicy = NSMergePolicy.overwrite
            try worker.context.one("Item", "mine")["name"] = "edited"
            try restore()
            #expect(try worker.context.failedSave().code == NSPersistentStoreIncompatibleSchemaError)
        }
        #expect(try names() == ["kept", "stranger"])
    }

    @Test func aChildsEditDoesNotReachTheRestoredStore() throws {
        try Peer(backup).save("stranger")
        let (peer, child) = (try Peer(url), NSManagedObjectContext(.privateQueue))
        try peer.save("mine")
        child.parent = peer.context
        try child.performAndWait { try child.one("Item", "mine")["name"] = "edited" }
        try restore(by: peer.coordinator)
        try peer.coordinator.addPersistentStore(type: .sqlite, at: url)
        #expect(try child.performAndWait { try child.failedSave().code } == NSPersistentStoreOperationError)
        try peer.save("more")
        #expect(try names() == ["kept", "more", "stranger"])
    }

    @Test(arguments: ["wal", "delete"]) func noIDIsIssuedAgainAfterARestore(journal: String) throws {
        let options = [NSSQLitePragmasOption: ["journal_mode": journal]]
        let before = try Peer(url, options)
        try before.save("lost")
        let uris = try before.context.performAndWait {
            try before.context.all("Item").map { $0.objectID.uriRepresentation() }
        }
        try restore(by: before.coordinator)
        let after = try Peer(url, options)
        try after.save("new")
        let found = try after.context.performAndWait {
            try uris.map { try #require(after.coordinator.managedObjectID(forURIRepresentation: $0)) }
                .map { (try? after.context.existingObject(with: $0))?.label }
        }
        #expect(found == ["kept", nil])
    }

    @Test(arguments: [false, true]) func tokensOfTheLostTransactionsExpire(destroysFirst: Bool) throws {
        let before = try Peer(url)
        let (early, log) = (before.token, NotificationLog(.NSManagedObjectContextDidSave, from: before.context))
        try before.save("lost")
        let archive = try NSKeyedArchiver.archivedData(
            withRootObject: #require(before.token), requiringSecureCoding: true)
        let tokens = [
            try NSKeyedUnarchiver.unarchivedObject(ofClass: NSPersistentHistoryToken.self, from: archive),
            try before.context.history().last?.token,
            log.notifications.first?.userInfo?["newChangeToken"] as? NSPersistentHistoryToken,
        ]
        if destroysFirst { try copier.destroyPersistentStore(at: url, type: .sqlite) }
        try restore()
        let after = try Peer(url)
        for name in ["b", "c"] {
            try after.save(name)
            for token in tokens {
                #expect(token != after.token)
                #expect(try cocoaError { try after.context.history(after: token) }.code == 134301)
                #expect(try cocoaError { try after.context.numbers(.deleteHistory(before: token)) }.code == 134301)
            }
        }
        #expect(try after.context.numbers(.fetchHistory(after: early)) == [2, 3])
    }

    @Test func aFailureLeavesTheStoreAndItsUnsavedChanges() throws {
        let peer = try Peer(url)
        let readOnly: [String: Any] = [NSReadOnlyPersistentStoreOption: true]
        try peer.context.performAndWait { try peer.context.one("Item", "kept")["name"] = "edited" }
        let errors = [
            try cocoaError { try restore(by: peer.coordinator, readOnly) },
            try cocoaError { try peer.coordinator.destroyPersistentStore(at: url, type: .sqlite, options: readOnly) },
        ]
        #expect(errors.map(\.code) == [513, 513])
        try peer.save("more")
        #expect(try names() == ["edited", "more"])
    }

    @Test func aStoreThatMustBeClosedFirstReturnsToItsPlace() throws {
        let peer = try Peer(url, [NSSQLitePragmasOption: ["locking_mode": "exclusive"]])
        try peer.coordinator.addPersistentStore(type: .sqlite, at: directory.file("Second.sqlite"))
        #expect(
            try cocoaError { try restore(by: peer.coordinator, [NSReadOnlyPersistentStoreOption: true]) }.code == 513)
        #expect(peer.coordinator.persistentStores.map(\.url?.lastPathComponent) == ["Store.sqlite", "Second.sqlite"])
        try peer.save("more")
        try restore(by: peer.coordinator)
        #expect(try names() == ["kept"])
    }

    @Test func aDamagedStoreIsReplacedAndKeepsItsMode() throws {
        try Data(contentsOf: url).prefix(5000).write(to: url)
        try #require(chmod(url.path, 0o600) == 0)
        try restore()
        #expect(try names() == ["kept"])
        #expect(try FileManager.default.attributesOfItem(atPath: url.path)[.posixPermissions] as? Int == 0o600)
    }

    /// The observer runs after the copy has been made, and before the old store is removed.
    @Test(arguments: StoreKind.allCases) func aSaveDuringAMoveIsRefused(kind: StoreKind) throws {
        try kind.run(.items) { scene in
            try scene.elsewhere { $0.add("Item", "a") }
            let store = try #require(scene.coordinator.persistentStores.first)
            var codes: [Int?] = []
            let context = scene.context
            context.add("Item", "late")
            let log = NotificationLog(.NSPersistentStoreCoordinatorWillRemoveStore, from: store) { _ in
                codes.append(try? context.failedSave().code)
            }
            defer { withExtendedLifetime(log) {} }
            try scene.coordinator.migratePersistentStore(store, to: directory.file("Moved.sqlite"), type: .sqlite)
            #expect(codes == [NSPersistentStoreOperationError])
            try context.save()
            #expect(try plainSQL(directory.file("Moved.sqlite"), "SELECT ZNAME FROM ZITEM") == ["a", "late"])
        }
    }

    @Test(arguments: TestServer.isRunning ? [false, true] : [false]) func othersWaitForAMove(isOnServer: Bool) throws {
        let source = isOnServer ? try TestServer.newURL() : url
        let mover = try Peer(source, isOnServer ? [NSPostgreSQLMaximumConnectionsOption: 1] : [:])
        let other = try Peer(source, [NSPersistentStoreTimeoutOption: 0.05])
        var codes: [Int?] = []
        let log = NotificationLog(.NSPersistentStoreCoordinatorStoresDidChange, from: mover.coordinator) {
            notification in
            guard notification.userInfo?[NSUUIDChangedPersistentStoresKey] != nil else { return }
            codes.append(try? cocoaError { try other.save("late") }.code)
        }
        defer { withExtendedLifetime(log) {} }
        try mover.coordinator.migratePersistentStore(mover.store, to: directory.file("Moved.sqlite"), type: .sqlite)
        #expect(codes == [NSPersistentStoreTimeoutError])
        try other.save("afterwards")
    }

    @Test(arguments: ["normal", "exclusive"]) func aMoveKeepsTheModeAndAFailedOneTheWriter(locking: String) throws {
        try #require(chmod(url.path, 0o600) == 0)
        let peer = try Peer(url, [NSSQLitePragmasOption: ["locking_mode": locking]])
        let (nowhere, moved) = (directory.file("Missing/Moved.sqlite"), directory.file("Moved.sqlite"))
        let error = try cocoaError {
            try peer.coordinator.migratePersistentStore(peer.store, to: nowhere, type: .sqlite)
        }
        #expect(error.code == NSFileNoSuchFileError)
        try peer.save("more")
        try peer.coordinator.migratePersistentStore(peer.store, to: moved, type: .sqlite)
        #expect(try plainSQL(moved, "SELECT ZNAME FROM ZITEM") == ["kept", "more"])
        #expect(try FileManager.default.attributesOfItem(atPath: moved.path)[.posixPermissions] as? Int == 0o600)
    }
}
