import CoreData
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSQLite

@Suite struct EncryptedStoreTests {
    @Test(arguments: ["wal", "persist"]) func noFileHoldsPlainText(journal: String) throws {
        for key in [Key.plain, .first] {
            let vault = try Vault()
            let peer = try vault.open(
                key, [NSSQLitePragmasOption: ["journal_mode": journal], NSPersistentHistoryTrackingKey: true])
            try Vault.fill(peer.context)
            try peer.save("more")
            #expect(try peer.context.history().count == 2)
            // The plain store shows that the search finds the store, its log and its external file.
            #expect(try vault.readableFiles().count == (key == .plain ? 3 : 0))
            #expect(try vault.paths().contains(".Store_SUPPORT") == (key == .plain))
        }
    }

    @Test func aPassphraseInADescriptionOpensTheStoreAgain() throws {
        let (vault, passphrase) = (try Vault(), "it's \"pâté\"; --")
        let container = NSPersistentContainer(name: "Vault", managedObjectModel: Vault.model.build())
        let description = NSPersistentStoreDescription(url: vault.url)
        description.setOption(passphrase as NSString, forKey: NSSQLiteEncryptionKeyOption)
        container.persistentStoreDescriptions = [description]
        container.loadPersistentStores { #expect($1 == nil) }
        try Vault.fill(container.newBackgroundContext())
        #expect(try vault.readableFiles().isEmpty)
        #expect(try Vault.isWhole(vault.open(.plain, [NSSQLiteEncryptionKeyOption: passphrase]).context))

        let error = try cocoaError { try Peer(vault.url, [NSSQLiteEncryptionKeyOption: passphrase + "?"]) }
        #expect(error.code == NSFileReadNoPermissionError && !"\(error)".contains("pâté"))
    }

    @Test(arguments: [
        (Key.first, Key.second, NSFileReadNoPermissionError, "key is wrong"),
        (.first, .plain, NSFileReadCorruptFileError, "needs its key"),
        (.plain, .first, NSPersistentStoreTypeMismatchError, "not encrypted"),
    ])
    func anUnfitKeyIsNamedAndChangesNothing(own: Key, given: Key, code: Int, cause: String) throws {
        let (closed, crashed, live, other) = (try Vault(own), try Vault(), try Vault(), try Vault(given))
        let peer = try live.open(own)
        try Vault.fill(peer.context)
        try FileManager.default.removeItem(at: crashed.directory.url)
        try FileManager.default.copyItem(at: live.directory.url, to: crashed.directory.url)
        for vault in [closed, crashed] {
            let coordinator = NSPersistentStoreCoordinator(managedObjectModel: Vault.model.build())
            let before = try vault.contents().filter { !$0.key.hasSuffix("-shm") }
            let options = given.options()
            let attempts: [() throws -> Any] = [
                { try vault.open(given) },
                { try vault.open(given, [NSReadOnlyPersistentStoreOption: true]) },
                {
                    try type(of: coordinator).metadataForPersistentStore(type: .sqlite, at: vault.url, options: options)
                },
                { try coordinator.destroyPersistentStore(at: vault.url, type: .sqlite, options: options) },
                { try vault.replace(given, with: other, given) },
                { try vault.changeKey(from: given, to: own) },
            ]
            for attempt in attempts {
                let error = try cocoaError(attempt)
                #expect(error.code == code && error.localizedDescription.contains(cause))
            }
            #expect(try vault.contents().filter { !$0.key.hasSuffix("-shm") } == before)
            #expect(try vault.isWhole(with: own))
        }
    }

    @Test func whatCannotBeHonouredThrowsAndMakesNoFile() throws {
        let vault = try Vault()
        for key in ["", Data(), Data(count: 31), 7, NSNull()] as [Any] {
            let error = try cocoaError { try Peer(vault.url, [NSSQLiteEncryptionKeyOption: key]) }
            #expect(error.code == NSCoreDataError && error.localizedDescription.lowercased().contains("key"))
        }
        for pragma in [["temp_store": "file"], ["page_size": "4096"]] {
            let error = try cocoaError { try vault.open(.first, [NSSQLitePragmasOption: pragma]) }
            #expect(error.localizedDescription.contains("of an encrypted store"))
        }
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: Vault.model.build())
        let places: [(NSPersistentStore.StoreType, URL)] = [
            (.inMemory, vault.url), (.sqlite, URL(fileURLWithPath: "/dev/null")), (.postgreSQL, vault.url),
        ]
        for (type, url) in places {
            let error = try cocoaError {
                try coordinator.addPersistentStore(type: type, at: url, options: Key.first.options())
            }
            #expect(
                error.code == NSFeatureUnsupportedError && error.localizedDescription.contains("ncrypt"), "\(error)")
        }
        #expect(try vault.paths().isEmpty)
    }

    @Test func sortsStayInMemory() throws {
        let vault = try Vault(.first)
        let options = SQLiteOptions(key: try EncryptionKey(raw: #require(Key.first.data)))
        let connection = try SQLiteConnection(vault.url, access: .readOnly, options: options)
        #expect(try connection.integers("PRAGMA temp_store") == [2])
    }

    @Test func aReadOnlyOpenChangesNoByte() throws {
        let vault = try Vault(.first)
        let before = try vault.contents()
        let peer = try vault.open(.first, [NSReadOnlyPersistentStoreOption: true])
        #expect(try Vault.isWhole(peer.context))
        try peer.close()
        #expect(try vault.contents() == before)
    }

    @Test func generationsAndRemoteChangesHaveTheKey() throws {
        let vault = try Vault(.first)
        let reader = try vault.open(.first, [NSPersistentStoreRemoteChangeNotificationPostOptionKey: true])
        try reader.context.setQueryGenerationFrom(.current)
        #expect(try Vault.isWhole(reader.context))
        let heard = DispatchSemaphore(value: 0)
        let observer = NotificationCenter.default.addObserver(
            forName: .NSPersistentStoreRemoteChange, object: reader.coordinator, queue: nil
        ) { _ in heard.signal() }
        defer { NotificationCenter.default.removeObserver(observer) }
        try vault.open(.first).save("later")
        #expect(heard.wait(timeout: .now() + 300) == .success)
        #expect(try Vault.isWhole(reader.context))
    }

    @Test func severalMayCreateTheStoreAtOnce() async throws {
        for _ in 0..<5 {
            let vault = try Vault()
            try await withThrowingTaskGroup { group in
                for _ in 0..<4 { group.addTask { try await onOwnThread { try vault.open(.first).save("one") } } }
                try await group.waitForAll()
            }
            let context = try vault.open(.first).context
            #expect(try context.performAndWait { try context.all("Item").count } == 4)
        }
    }

    @Test func metadataAndDestroyingTakeTheKey() throws {
        let (vault, options) = (try Vault(.first), Key.first.options())
        try NSPersistentStoreCoordinator.setMetadata(
            ["note": Vault.secret], type: .sqlite, at: vault.url, options: options)
        let metadata = try NSPersistentStoreCoordinator.metadataForPersistentStore(
            type: .sqlite, at: vault.url, options: options)
        #expect(try metadata["note"] as? String == Vault.secret && vault.readableFiles().isEmpty)
        try NSPersistentStoreCoordinator(managedObjectModel: Vault.model.build())
            .destroyPersistentStore(at: vault.url, type: .sqlite, options: options)
        let names = ["Store.sqlite", "Store.sqlite-shm", "Store.sqlite-wal"]
        #expect(try vault.paths() == names && vault.contents().values.allSatisfy(\.isEmpty))
        try Vault.fill(vault.open(.second).context)
        #expect(try vault.isWhole(with: .second) && vault.readableFiles().isEmpty)
    }

    @Test(arguments: Key.allCases, [Key.plain, .first]) func aCopyHasTheKeyOfItsOwnOptions(own: Key, new: Key) throws {
        let (source, fresh, taken, moved) = (try Vault(), try Vault(), try Vault(new), try Vault())
        let peer = try source.open(own)
        try Vault.fill(peer.context)
        try taken.open(new).save("former")
        try fresh.replace(new, with: source, own)
        try taken.replace(new, with: source, own)
        try peer.coordinator.remove(
            peer.coordinator.migratePersistentStore(
                peer.store, to: moved.url, options: new.copyOptions(), type: .sqlite))
        for copy in [fresh, taken, moved] {
            #expect(try copy.isWhole(with: new) && copy.readableFiles().isEmpty == (new != .plain))
        }
        #expect(try source.isWhole(with: own))
    }

    @Test func aCopyWhoseOptionsSayNothingHasTheSourcesKey() throws {
        let (source, copied, moved, plain) = (try Vault(.first), try Vault(), try Vault(), try Vault(.plain))
        let (peer, options) = (try source.open(.first), Key.first.options())
        func copy(to vault: Vault) throws {
            try peer.coordinator.replacePersistentStore(
                at: vault.url, withPersistentStoreFrom: source.url, sourceOptions: options, type: .sqlite)
        }
        try copy(to: copied)
        #expect(try cocoaError { try copy(to: plain) }.code == NSPersistentStoreTypeMismatchError)
        let server = try #require(URL(string: "postgres:///unused?host=\(source.directory.url.path)"))
        let error = try cocoaError {
            try peer.coordinator.migratePersistentStore(peer.store, to: server, type: .postgreSQL)
        }
        #expect(error.code == NSFeatureUnsupportedError && error.localizedDescription.contains("NSNull"))
        var migrated: [Vault] = []
        for usesSQL in [false, true] {
            let (model, vault) = (Vault.model.build(), try Vault())
            let manager = NSMigrationManager(sourceModel: model, destinationModel: model)
            manager.usesStoreSpecificMigrationManager = usesSQL
            try manager.migrateStore(
                from: source.url, type: .sqlite, options: options,
                mapping: .inferredMappingModel(forSourceModel: model, destinationModel: model), to: vault.url,
                type: .sqlite)
            migrated.append(vault)
        }
        try peer.coordinator.migratePersistentStore(peer.store, to: moved.url, type: .sqlite)
        for vault in [copied, moved] + migrated {
            #expect(try vault.isWhole(with: .first) && vault.readableFiles().isEmpty)
        }
    }

    @MainActor @Test func aDocumentKeepsItsKeyWhenItMovesAndReverts() async throws {
        final class Document: UIManagedDocument {
            private let model: NSManagedObjectModel = Vault.model.attribute("Item", "added", .string).build()

            override var managedObjectModel: NSManagedObjectModel { model }
        }
        let (vault, old) = (try Vault(), try Vault(.first))
        let content = vault.directory.file("Old/StoreContent")
        try FileManager.default.createDirectory(at: content, withIntermediateDirectories: true)
        try FileManager.default.copyItem(at: old.url, to: content.appendingPathComponent("persistentStore"))
        let document = Document(fileURL: vault.directory.file("First"))
        document.persistentStoreOptions = Key.first.options(Peer.migrating)
        #expect(await document.save(to: document.fileURL, for: .forCreating))
        #expect(await document.revert(toContentsOf: vault.directory.file("Old")))
        #expect(await document.save(to: vault.directory.file("Second"), for: .forCreating))
        #expect(try Vault.isWhole(document.managedObjectContext) && vault.readableFiles().isEmpty)
        #expect(await document.close())
    }
}
