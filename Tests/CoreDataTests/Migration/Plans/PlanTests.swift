import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct PlanTests {
    /// Items with optional strings of these names.
    private static func version(_ names: String...) -> ModelBuilder {
        names.reduce(ModelBuilder().entity("Item")) { $0.attribute("Item", $1, .string) }
    }

    /// The inferred mapping, with one attribute computed.
    private static func mapping(
        _ versions: ModelVersions, _ from: String, _ to: String, _ key: String, _ format: String
    )
        throws -> NSMappingModel
    {
        let mapping = try NSMappingModel.inferredMappingModel(
            forSourceModel: versions.model(named: from), destinationModel: versions.model(named: to))
        let attribute = mapping.entityMappings.flatMap { $0.attributeMappings ?? [] }.first { $0.name == key }
        try #require(attribute).valueExpression = NSExpression(format: format)
        return mapping
    }

    private static func route(_ plan: MigrationPlan) -> [String] {
        plan.steps.map { ([$0.sourceVersion, $0.destinationVersion] + $0.mappingNames).joined(separator: ">") }
    }

    private static func fourVersions() throws -> ModelVersions {
        var versions = try ModelVersions(
            [version("a", "old"), version("a", "b"), version("loud", "b"), version("loud", "b", "c")].map { $0.build() }
        )
        try versions.add(mapping(versions, "2", "3", "loud", "uppercase:($source.a)"), named: "Shout")
        return versions
    }

    private static func oldStore() throws -> OldStore {
        try OldStore(version("a", "old")) { $0.add("Item", "i", ["a": "hi"]) }
    }

    @Test func takesEveryMappingOnTheWay() throws {
        let (store, versions) = (try Self.oldStore(), try Self.fourVersions())
        let before = try store.contents
        let plan = try versions.plan(forStoreAt: store.url)
        #expect(Self.route(plan) == ["1>2", "2>3>Shout", "3>4"])
        #expect(plan.description.contains("1. 1 to 2, inferred\n   drops: Item.old is removed, with its values."))
        #expect(try store.contents == before)

        var reported: [Double] = []
        try plan.run { reported.append($0) }
        #expect(reported == reported.sorted() && reported.last == 1)
        #expect(try store.open(versions.model()) { try $0.one("Item", "i")["loud"] as? String } == "HI")
        try plan.run()
        #expect(try versions.migrateStore(at: store.url).steps.isEmpty)
        #expect(try versions.migrateStore(at: store.directory.file("None.sqlite")).steps.isEmpty)
    }

    @Test func aCancelAtAnyPointLeavesTheFirstVersion() throws {
        let (store, versions) = (try Self.oldStore(), try Self.fourVersions())
        for limit in [0, 0.2, 0.4, 0.6, 0.8, 1] {
            let error = try store.refusal {
                try versions.migrateStore(at: store.url) { if $0 >= limit { throw CocoaError(.userCancelled) } }
            }
            #expect(error.code == NSUserCancelledError)
        }
    }

    @Test func savesThatAreStillInTheLogSurvive() throws {
        let (store, versions) = (try Self.oldStore(), try Self.fourVersions())
        let writer = try Peer(store.url, model: store.model, OldStore.plain)
        try writer.save("recent")
        // A copy of the files is what a crash leaves.
        let crashed = store.directory.file("Crashed.sqlite")
        for suffix in ["", "-wal"] {
            try FileManager.default.copyItem(atPath: store.url.path + suffix, toPath: crashed.path + suffix)
        }
        for url in [crashed, store.url] {
            try versions.migrateStore(at: url)
            let peer = try Peer(url, model: versions.model(), OldStore.plain)
            #expect(try peer.context.performAndWait { try peer.context.all("Item").labels } == ["i", "recent"])
        }
        try writer.close()
        #expect(try plainSQL(store.url, "PRAGMA integrity_check", "SELECT count(*) FROM ZITEM") == ["ok", "2"])
    }

    @Test func twoMappingsForOneStepNeedAChoice() throws {
        var (store, versions) = (try Self.oldStore(), try Self.fourVersions())
        try versions.add(Self.mapping(versions, "2", "3", "loud", "'!'"), named: "Bang")
        #expect(
            try store.refusal { try versions.migrateStore(at: store.url) }.localizedDescription.contains("Shout, Bang"))
        versions.preferredMappings = ["Bong"]
        #expect(
            try store.refusal { try versions.migrateStore(at: store.url) }.localizedDescription.contains("\"Bang\""))
        versions.preferredMappings = ["Bang"]
        try versions.migrateStore(at: store.url)
        #expect(try store.open(versions.model()) { try $0.one("Item", "i")["loud"] as? String } == "!")
    }

    @Test func aLongerMappingStandsForThoseWithinIt() throws {
        var (store, versions) = (try Self.oldStore(), try Self.fourVersions())
        try versions.add(Self.mapping(versions, "1", "3", "loud", "$source.a"), named: "Leap")
        #expect(Self.route(try versions.plan(forStoreAt: store.url)) == ["1>3>Leap", "3>4"])
        #expect(Self.route(try versions.plan(forStoreAt: store.url, to: "2")) == ["1>2"])
        try versions.add(Self.mapping(versions, "2", "4", "c", "$source.a"), named: "Across")
        #expect(
            try cocoaError { try versions.plan(forStoreAt: store.url) }.localizedDescription.contains("Leap, Across"))
    }

    @Test func anUnshippedVersionJoinsWhereItLosesLeast() throws {
        let versions = try Self.fourVersions()
        let older = try OldStore(Self.version("a")) { $0.add("Item", "i", ["a": "hi"]) }
        #expect(Self.route(try versions.plan(forStoreAt: older.url)).prefix(2) == ["the store's own model>1", "1>2"])
        let later = try OldStore(Self.version("loud")) { $0.add("Item", "i", ["loud": "HI"]) }
        #expect(Self.route(try versions.plan(forStoreAt: later.url)) == ["the store's own model>3", "3>4"])
        try plainSQL(later.url, "DELETE FROM Z_MODELCACHE")
        #expect(
            try later.refusal { try versions.migrateStore(at: later.url) }.code == NSMigrationMissingSourceModelError)
    }

    @Test func inferenceGoesStepByStepUnlessALeapKeepsMore() throws {
        func value(_ key: String, through builders: [ModelBuilder]) throws -> String? {
            let context = try ModelVersions(([Self.version("a")] + builders).map { $0.build() })
                .rehearse(from: "1") { $0.add("Item", "i", ["a": "kept"]) }
            return try context.performAndWait { try context.one("Item", "i")[key] as? String }
        }
        let chain = [
            Self.version("b").renamed("Item", "b", from: "a"), Self.version("c").renamed("Item", "c", from: "b"),
        ]
        #expect(try value("c", through: chain) == "kept")
        #expect(try value("a", through: [Self.version("x"), Self.version("a", "x")]) == "kept")
        let retyped = ModelBuilder().attribute("Item", "a", .date)
        #expect(try value("a", through: [retyped, Self.version("a", "x")]) == "kept")
        let error = try cocoaError { try value("a", through: [Self.version("a", "x"), retyped]) as Any }
        #expect(error.localizedDescription.contains("From 2 to 3: No mapping can be inferred. Item.a changes from"))
    }

    @Test func aRehearsalLeavesNoFiles() throws {
        var url: URL?
        do {
            let context = try Self.fourVersions().rehearse(from: "2", to: "3") { $0.add("Item", "i", ["a": "x"]) }
            #expect(try context.performAndWait { try context.one("Item", "i")["loud"] as? String } == "X")
            url = context.persistentStoreCoordinator?.persistentStores.first?.url
        }
        #expect(!FileManager.default.fileExists(atPath: try #require(url).deletingLastPathComponent().path))
    }

    @Test func aMappingReplacesTheIdentityAndHistoryButNotTheAppsOwn() throws {
        let (store, versions) = (try Self.oldStore(), try Self.fourVersions())
        try store.open(store.model, options: Peer.tracking) { context in
            context.add("Item", "tracked")
            try context.save()
        }
        try NSPersistentStoreCoordinator.setMetadata(["mine": 1], type: .sqlite, at: store.url)
        try plainSQL(store.url, "CREATE TABLE notes (line)", "INSERT INTO notes VALUES ('n')")
        let before = try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: store.url)
        try versions.migrateStore(at: store.url)
        let after = try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: store.url)
        #expect(after["mine"] as? Int == 1 && after[NSStoreUUIDKey] as? String != before[NSStoreUUIDKey] as? String)
        #expect(try plainSQL(store.url, "SELECT * FROM notes", "SELECT count(*) FROM ACHANGE") == ["n", "0"])
        try store.open(versions.model(), options: Peer.tracking) { context in
            context.add("Item", "new")
            try context.save()
            #expect(try context.history().count == 1)
        }
    }
}
