import OpenCoreDataTestSupport
import Testing

@testable import CoreData

/// Opening a store with a model that is not its next version changes nothing.
@Suite(.endsEventually) struct WrongModelTests {
    private func expectReturnIsRefused(_ error: NSError, sourceLocation: SourceLocation = #_sourceLocation) {
        #expect(error.code == NSPersistentStoreIncompatibleVersionHashError, sourceLocation: sourceLocation)
        #expect(error.localizedDescription.contains("not migrated back"), sourceLocation: sourceLocation)
    }

    @Test(arguments: StorePlace.kinds) func anEmptyOrUnrelatedModelIsRefused(onServer: Bool) throws {
        let (place, items) = (try StorePlace(onServer: onServer), ModelBuilder.items.build())
        #expect(try place.refusal(of: NSManagedObjectModel()).code == NSPersistentStoreOpenError)
        try place.open(items) { $0.add("Item", "a") }
        let stages = NSStagedMigrationManager([NSLightweightMigrationStage([items.versionChecksum])])
        for (model, cause) in [
            (NSManagedObjectModel(), "no entities"), (ModelBuilder().entity("Bill").build(), "shares no entity"),
        ] {
            for options in [[:], [NSPersistentStoreStagedMigrationManagerOptionKey: stages]] {
                #expect(try place.refusal(of: model, options: options).localizedDescription.contains(cause))
            }
            #expect(
                try cocoaError { try ModelVersions([model]).migrateStore(at: place.url) }.localizedDescription.contains(
                    cause))
        }
        let renamed = ModelBuilder().attribute("Thing", "rank", .integer64).renamed("Thing", from: "Item").build()
        #expect(try place.open(renamed) { try $0.all("Thing").labels } == ["a"])
    }

    @Test(arguments: [nil, 7]) func aGuessedVersionNeitherMakesNorMigratesAStore(mark: Int?) throws {
        let place = try StorePlace()
        let bundle = try place.bundle([["a"], ["b"]], current: mark)
        let guessed = try NSManagedObjectModel(validatingContentsOf: bundle)
        #expect(try place.refusal(of: guessed).localizedDescription.contains("which of its versions is current"))
        let versions = try ModelVersions(contentsOf: bundle)
        try place.open(versions.model(named: "M 1")) { $0.add("Item", "i", ["a": "kept"]) }
        for model in [guessed, try #require(NSManagedObjectModel(byMerging: [guessed])), try versions.model()] {
            #expect(try place.refusal(of: model).code == NSPersistentStoreIncompatibleVersionHashError)
        }
        #expect(try cocoaError { try versions.migrateStore(at: place.url) }.localizedDescription.contains("is current"))
        #expect(try place.values("a", with: versions.model(named: "M 1")) == ["kept"])
        try versions.migrateStore(at: place.url, to: "M 2")
        #expect(try place.values("name", with: guessed) == ["i"])
    }

    @MainActor @Test func aDocumentWithoutAModelFailsToOpen() async throws {
        final class Bare: UIManagedDocument {
            var failure: String = ""
            override var managedObjectModel: NSManagedObjectModel { NSManagedObjectModel() }
            override func handleError(_ error: any Error, userInteractionPermitted: Bool) {
                failure = error.localizedDescription
            }
        }
        let directory = try TemporaryDirectory()
        let document = Bare(fileURL: directory.file("Bare.doc"))
        #expect(await !document.save(to: document.fileURL, for: .forCreating))
        #expect(
            document.failure.contains("has no model") && !FileManager.default.fileExists(atPath: document.fileURL.path))
        withExtendedLifetime(directory) {}
    }

    @Test(arguments: StorePlace.kinds, [false, true])
    func aStoreGoesBackOnlyOnRequest(onServer: Bool, wasMigrated: Bool) throws {
        let place = try StorePlace(onServer: onServer)
        let (first, second) = (try place.release(["a"]), try place.release(["a"], ["a", "b"]))
        if wasMigrated { try place.open(first) { _ in } }
        try place.open(wasMigrated ? place.release(["a", "b"]) : second) { $0.add("Item", "i", ["b": "kept"]) }
        try NSPersistentStoreCoordinator.setMetadata([:], type: place.type, at: place.url)
        try place.open(second) { context in
            let store = try #require(context.persistentStoreCoordinator?.persistentStores.first)
            store.metadata = ["mine": 1]
            context.add("Item", "j")
        }
        if onServer, wasMigrated {
            // It only added to the model, so the earlier release goes on beside it.
            #expect(try place.values("name", with: first) == ["i", "j"])
        } else {
            expectReturnIsRefused(try place.refusal(of: first))
        }
        expectReturnIsRefused(try cocoaError { try ModelVersions([first]).migrateStore(at: place.url) })
        #expect(try place.values("b", with: second) == ["kept", nil])

        try ModelVersions([first]).migrateStore(at: place.url, to: "1")
        #expect(try place.values("name", with: first) == ["i", "j"])
        #expect(try place.values("b", with: second) == [String?.none, nil])
    }

    @Test(arguments: StorePlace.kinds) func aCopyAndAMoveRememberToo(onServer: Bool) throws {
        let (place, copy, moved) = (
            try StorePlace(), try StorePlace(onServer: onServer), try StorePlace(onServer: onServer)
        )
        try place.open(place.release(["a"], ["a", "b"])) { $0.add("Item", "i") }
        let path = onServer ? copy.url.absoluteString : copy.url.path
        #expect(try ChildProcess.tool("copy", place.url.path, path, "--rebuild").status == 0)
        let peer = try Peer(place.url, model: place.release(["a", "b"]), OldStore.plain)
        let memory = try peer.coordinator.migratePersistentStore(
            peer.store, to: URL(fileURLWithPath: "/dev/null"), type: .inMemory)
        try peer.coordinator.migratePersistentStore(memory, to: moved.url, type: moved.type)
        for other in [copy, moved] { expectReturnIsRefused(try other.refusal(of: place.release(["a"]))) }
    }

    @Test func aMergedModelRemembersTheVersionsOfItsParts() throws {
        let place = try StorePlace()
        let other = place.directory.file("Other.mom")
        try ModelBuilder().entity("Other").build().definition.archived().write(to: other)
        func merged(_ model: NSManagedObjectModel) throws -> NSManagedObjectModel {
            try #require(
                NSManagedObjectModel(byMerging: [model, try NSManagedObjectModel(validatingContentsOf: other)]))
        }
        try place.open(merged(place.release(["a"], ["a", "b"]))) { _ in }
        expectReturnIsRefused(try place.refusal(of: merged(place.release(["a"]))))
    }

    @Test func aLaterVersionMayUndoTheOneBefore() throws {
        let place = try StorePlace()
        let second = try place.release(["a"], ["a", "b"])
        try place.open(second) { $0.add("Item", "i", ["a": "kept"]) }
        #expect(try place.values("a", with: place.release(["a"], ["a", "b"], ["a"])) == ["kept"])
        expectReturnIsRefused(try place.refusal(of: second))
    }

    @Test(arguments: StorePlace.kinds) func onlyAFileDropsValuesByItself(onServer: Bool) throws {
        let place = try StorePlace(onServer: onServer)
        let (wide, narrow) = (try place.release(["a", "b"]), try place.release(["a"]))
        try place.open(wide) { $0.add("Item", "i", ["a": "kept", "b": "old"]) }
        if onServer {
            #expect(try place.refusal(of: narrow).localizedDescription.contains("Item.b is removed, with its values."))
            #expect(try place.values("b", with: wide) == ["old"])
            let run = try ChildProcess.tool(
                "migrate", place.url.absoluteString, "--model", place.bundle([["a"]], current: 1).path)
            #expect(run.status == 0 && run.lines.contains("   dropped: Item.b is removed, with its values."), "\(run)")
        }
        #expect(try place.values("a", with: narrow) == ["kept"])
    }

    /// The third version has "loud" in place of "a", and a mapping leads to it from the second.
    private func shoutingRelease(in place: StorePlace, last: [String] = ["loud", "c"]) throws -> NSManagedObjectModel {
        let bundle = try place.bundle([["a"], ["a", "b"], ["loud"], last], current: 4)
        let versions = try ModelVersions(contentsOf: bundle)
        let mapping = try NSMappingModel.inferredMappingModel(
            forSourceModel: versions.model(named: "M 2"), destinationModel: versions.model(named: "M 3"))
        let loud = mapping.entityMappings.flatMap { $0.attributeMappings ?? [] }.first { $0.name == "loud" }
        try #require(loud).valueExpression = NSExpression(format: "uppercase:($source.a)")
        try mapping.definition.archive().write(to: place.directory.file("App/Shout.cdm"))
        return try NSManagedObjectModel(validatingContentsOf: bundle)
    }

    @Test(arguments: StorePlace.kinds) func aUserWhoSkippedReleasesGetsTheirMappings(onServer: Bool) throws {
        let place = try StorePlace(onServer: onServer)
        let (first, latest) = (try place.release(["a"]), try shoutingRelease(in: place))
        try place.open(first) { $0.add("Item", "i", ["a": "hi"]) }
        #expect(try place.values("loud", with: latest) == ["HI"])
        for old in [first, try place.release(["a", "b"])] { expectReturnIsRefused(try place.refusal(of: old)) }
        // The current version is edited in place, and the mapping does not run again.
        #expect(try place.values("loud", with: shoutingRelease(in: place, last: ["loud", "c", "d"])) == ["HI"])
    }

    @Test func aManagersNewStoreRemembersItsSource() throws {
        let (place, copy) = (try StorePlace(), try StorePlace())
        let (first, second) = (try place.release(["a"]), try place.release(["a", "b"]))
        try place.open(first) { $0.add("Item", "i") }
        let manager = NSMigrationManager(sourceModel: first, destinationModel: second)
        manager.usesStoreSpecificMigrationManager = false
        let mapping = try NSMappingModel.inferredMappingModel(forSourceModel: first, destinationModel: second)
        try manager.migrateStore(from: place.url, type: .sqlite, mapping: mapping, to: copy.url, type: .sqlite)
        expectReturnIsRefused(try copy.refusal(of: first))
    }

    @Test func aConfigurationThatIsNotDeclaredHasAllEntities() throws {
        let (place, model) = (try StorePlace(), ModelBuilder.items.build())
        try place.open(model) { $0.add("Item", "a") }
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        let store = try #require(
            try context.persistentStoreCoordinator?.addPersistentStore(
                type: .sqlite, configuration: "Any", at: place.url))
        #expect(try context.performAndWait { try context.all("Item").labels } == ["a"])
        #expect(model.isConfiguration(withName: "Any", compatibleWithStoreMetadata: store.metadata))
        #expect(
            !ModelBuilder.owners().build().isConfiguration(withName: "Any", compatibleWithStoreMetadata: store.metadata)
        )
    }

    @Test func thisBuildFolderTellsItsProgramsApart() {
        let folder = Bundle.main.bundleURL
        let own = ["CoreDataTests", "CoreDataAdapt"].map {
            ProgramFolder(folder).isOwn(folder.appendingPathComponent("P_\($0).resources"))
        }
        #expect(own == [true, false])
    }

    @Test(arguments: [false, true]) func theResourcesOfAnotherProgramAreLeftOut(isBuildFolder: Bool) throws {
        let directory = try TemporaryDirectory()
        func write(_ path: String, _ text: String = "") throws {
            let url = directory.file(path)
            try FileManager.default.createDirectory(
                at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
            try Data(text.utf8).write(to: url)
            chmod(url.path, 0o755)
        }
        let targets = ["my-app", "Kit", "Other", "OtherKit"]
        for program in ["my-app", "Other"] { try write(program) }
        if isBuildFolder {
            for target in ["my_app", "Kit", "Other", "OtherKit"] { try write("\(target).build/a.o") }
            try write("my-app.product/Objects.LinkFileList", "/p/.build/debug/my_app.build/a.o\n'/p q/Kit.build/a.o'\n")
        }
        let folder = ProgramFolder(directory.url, program: directory.file("my-app"))
        let own = (targets + ["Unknown"]).filter { folder.isOwn(directory.file("Package_\($0).resources")) }
        #expect(own == ["my-app", "Kit"] + (isBuildFolder ? [] : ["OtherKit"]) + ["Unknown"])
    }
}
