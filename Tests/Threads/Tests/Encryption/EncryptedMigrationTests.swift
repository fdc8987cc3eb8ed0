import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct EncryptedMigrationTests {
    private static func model(_ version: Int) -> ModelBuilder {
        (1..<version).reduce(Vault.model) { $0.attribute("Item", "added\($1)", .string) }
    }

    private static func mapping(from version: Int) throws -> NSMappingModel {
        try .inferredMappingModel(forSourceModel: model(version).build(), destinationModel: model(version + 1).build())
    }

    @Test func aStoreMigratesByInferenceWhenItIsOpened() throws {
        let vault = try Vault(.first)
        let peer = try vault.open(.first, Peer.migrating, model: Self.model(2))
        #expect(try Vault.isWhole(peer.context) && vault.readableFiles().isEmpty)
    }

    @Test(arguments: [Key.plain, .first]) func theStoresBetweenTheStepsOfAPlanHaveTheKey(key: Key) throws {
        let vault = try Vault(key)
        var versions = try ModelVersions((1...4).map { Self.model($0).build() })
        try versions.add(Self.mapping(from: 2), named: "Mapping")
        var (seen, readable) = (Set<String>(), Set<String>())
        let plan = try versions.migrateStore(at: vault.url, options: key.options()) { _ in
            seen.formUnion(try vault.paths())
            readable.formUnion(try vault.readableFiles())
        }
        #expect(plan.steps.map(\.mappingNames) == [[], ["Mapping"], []])
        #expect(seen.contains { $0.hasSuffix("Draft.sqlite") })
        #expect(key == .plain ? readable.contains { $0.hasSuffix("Draft.sqlite") } : readable.isEmpty)
        #expect(try vault.isWhole(with: key, model: Self.model(4)))
        var dumped = ""
        dump(plan, to: &dumped)
        #expect(dumped.contains("<encryption key>") == (key != .plain) && !dumped.contains("bytes: 67 elements"))
    }

    @Test func aStageWorksOnAnEncryptedCopy() throws {
        let vault = try Vault(.first)
        let references = [1, 2].map { Self.model($0).build() }.map {
            NSManagedObjectModelReference(model: $0, versionChecksum: $0.versionChecksum)
        }
        let stage = NSCustomMigrationStage(migratingFrom: references[0], to: references[1])
        stage.didMigrateHandler = { manager, _ in
            let context = try #require(manager.container).newBackgroundContext()
            try context.performAndWait {
                for item in try context.all("Item") { item["added1"] = Vault.secret }
                try context.save()
            }
            #expect(try vault.paths().contains(".Store.sqlite-migration") && vault.readableFiles().isEmpty)
        }
        let options = [NSPersistentStoreStagedMigrationManagerOptionKey: NSStagedMigrationManager([stage])]
        let context = try vault.open(.first, options, model: Self.model(2)).context
        #expect(try context.performAndWait { try context.all("Item", where: "added1 != nil").count } == 2)
    }

    @Test(arguments: [Key.plain, .first], [false, true])
    func aManagerGivesEachStoreItsOwnKey(own: Key, runsAsSQL: Bool) throws {
        let (source, destination) = (try Vault(own), try Vault())
        let manager = NSMigrationManager(sourceModel: Self.model(1).build(), destinationModel: Self.model(2).build())
        manager.usesStoreSpecificMigrationManager = runsAsSQL
        try manager.migrateStore(
            from: source.url, type: .sqlite, options: own.options(), mapping: Self.mapping(from: 1),
            to: destination.url, type: .sqlite, options: Key.second.options())
        #expect(try destination.paths() == ["Store.sqlite"])
        #expect(try destination.isWhole(with: .second, model: Self.model(2)))
    }
}
