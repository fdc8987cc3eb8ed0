import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct LightweightTests {
    private typealias Side = ModelBuilder.Side

    private static func items() throws -> OldStore {
        try OldStore(.items) { context in
            context.add("Item", "a", ["rank": 1])
            context.add("Item", "b")
        }
    }

    @Test func addsRemovesAndFillsAttributes() throws {
        let store = try Self.items()
        let next = ModelBuilder()
            .attribute("Item", "rank", .integer64) { ($0.isOptional, $0.defaultValue) = (false, 7) }
            .attribute("Item", "note", .string) { $0.defaultValue = "it's; --" }
            .attribute("Item", "when", .date)
            .attribute("Item", "tags", .transformable) { $0.defaultValue = ["x"] }
        try store.migrate(to: next) { context in
            let items = try context.all("Item")
            #expect(items.map { $0.value(forKey: "rank") as? Int } == [1, 7])
            #expect(items.map { $0.value(forKey: "note") as? String } == ["it's; --", "it's; --"])
            #expect(items[0].value(forKey: "when") == nil && items[0].value(forKey: "tags") as? [String] == ["x"])
        }
        try store.migrate(to: ModelBuilder().entity("Item")) { context throws in
            #expect(try context.all("Item").labels == ["a", "b"])
        }
    }

    @Test func aRequiredPropertyWithoutADefaultIsRefusedWhereObjectsLackIt() throws {
        let store = try Self.items()
        let error = try store.refusal(
            of: ModelBuilder.items.attribute("Item", "code", .string) { $0.isOptional = false })
        #expect(error.code == NSMigrationError && error.localizedDescription.contains("Item.code"))
        let nilRank = try store.refusal(
            of: ModelBuilder().attribute("Item", "rank", .integer64) { $0.isOptional = false })
        #expect(nilRank.code == NSMigrationError && nilRank.localizedDescription.contains("Item.rank"))
        let owned = ModelBuilder.items.link(Side("Item", "owner", .one) { $0.isOptional = false }, to: "Owner")
        #expect(try store.refusal(of: owned).localizedDescription.contains("Item.owner is required"))
        #expect(try store.open(store.model) { try $0.all("Item").labels } == ["a", "b"])
        // The same change is fine where no object lacks the value.
        try store.migrate(to: ModelBuilder.items.entity("Item") { $0.propertiesByName["name"]?.isOptional = false })
    }

    @Test func theSourceModelComesFromTheStoreAndIsMissedWithoutIt() throws {
        let next = { ModelBuilder.items.attribute("Item", "note", .string) }
        try Self.items().migrate(to: next()) { context throws in #expect(try context.all("Item").labels == ["a", "b"]) }
        let store = try Self.items()
        try plainSQL(store.url, "DROP TABLE Z_MODELCACHE")
        #expect(try store.refusal(of: next()).code == NSMigrationMissingSourceModelError)
    }

    @Test func sourceModelAndNoMappingComeFromTheModelsFile() throws {
        let store = try Self.items()
        try plainSQL(store.url, "UPDATE Z_MODELCACHE SET Z_CONTENT = X'00'")
        let bundle = store.directory.file("Items.xcdatamodeld")
        for (version, extra) in [
            "Items": "", "Items 2": #"<attribute name="note" optional="YES" attributeType="String"/>"#,
        ] {
            let folder = bundle.appendingPathComponent("\(version).xcdatamodel")
            try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
            try """
            <model><entity name="Item"><attribute name="name" optional="YES" attributeType="String"/>
            <attribute name="rank" optional="YES" attributeType="Integer 64"/>\(extra)</entity></model>
            """.write(to: folder.appendingPathComponent("contents"), atomically: false, encoding: .utf8)
        }
        let model = try NSManagedObjectModel(validatingContentsOf: bundle.appendingPathComponent("Items 2.xcdatamodel"))
        #expect(try store.open(model, options: OldStore.automatic) { try $0.all("Item").labels } == ["a", "b"])
        #expect(try NSManagedObjectModel(validatingContentsOf: store.url).versionChecksum == model.versionChecksum)
    }

    @Test(arguments: [1, 2]) func aPropertyRenamedTwiceKeepsItsValues(start: Int) throws {
        func version(_ number: Int) -> ModelBuilder {
            let (attribute, items) = (
                ["type", "order", "select"][number - 1], ["items", "group", "table"][number - 1]
            )
            let builder = ModelBuilder().attribute("Item", attribute, .string)
                .link(Side("Owner", items, .ordered), Side("Item", "owner", .one))
            return number == 1
                ? builder : builder.renamed("Item", attribute, from: "type").renamed("Owner", items, from: "items")
        }
        let store = try OldStore(version(start)) { context in
            let items = ["b", "a"].map { (name: String) in
                context.add("Item", name, [start == 1 ? "type" : "order": "kind of \(name)"])
            }
            context.add("Owner", "o", [start == 1 ? "items" : "group": NSOrderedSet(array: items)])
        }
        try store.migrate(to: version(3)) { context throws in
            #expect(try context.one("Owner", "o").labels("table") == ["b", "a"])
            #expect(try context.one("Item", "a").value(forKey: "select") as? String == "kind of a")
        }
    }

    @Test func swapsNamesAndIgnoresACopiedIdentifier() throws {
        let pair = {
            ModelBuilder().attribute("Item", "x", .string).attribute("Item", "y", .string).attribute(
                "Item", "z", .string)
        }
        func values(after builder: ModelBuilder) throws -> [String?] {
            var found: [String?] = []
            try OldStore(pair()) { $0.add("Item", "a", ["x": "1", "y": "2"]) }.migrate(to: builder.entity("Other")) {
                context in
                found = try ["x", "y"].map { try context.one("Item", "a").value(forKey: $0) as? String }
            }
            return found
        }
        #expect(
            try values(after: pair().renamed("Item", "x", from: "y").renamed("Item", "y", from: "x")) == ["2", "1"])
        #expect(try values(after: pair().renamed("Item", "y", from: "x")) == ["1", "2"])
    }

    @Test func optionsDecideWhetherAStoreMigrates() throws {
        let (store, next) = (try Self.items(), { ModelBuilder.items.entity("Tag") })
        #expect(try store.refusal(of: next(), options: [:]).code == NSPersistentStoreIncompatibleVersionHashError)
        let uninferred = [NSMigratePersistentStoresAutomaticallyOption: true]
        #expect(try store.refusal(of: next(), options: uninferred).code == NSMigrationMissingMappingModelError)
        let readOnly = OldStore.automatic.merging([NSReadOnlyPersistentStoreOption: true]) { $1 }
        #expect(try store.refusal(of: next(), options: readOnly).code == NSPersistentStoreIncompatibleVersionHashError)

        let container = NSPersistentContainer(name: "Items", managedObjectModel: next().build())
        container.persistentStoreDescriptions = [NSPersistentStoreDescription(url: store.url)]
        container.loadPersistentStores { #expect($1 == nil) }
        let metadata = try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: store.url)
        #expect(container.managedObjectModel.isConfiguration(withName: nil, compatibleWithStoreMetadata: metadata))
    }

    @Test func widensNumbersAndRefusesOtherTypes() throws {
        let store = try OldStore(ModelBuilder().attribute("Item", "rank", .integer16)) {
            $0.add("Item", "a", ["rank": 300])
        }
        let error = try store.refusal(of: ModelBuilder().attribute("Item", "rank", .string))
        #expect(error.code == NSMigrationMissingMappingModelError)
        #expect(error.localizedDescription.contains("Item.rank changes from Integer 16 to String, and inference"))
        for type in [NSAttributeDescription.AttributeType.integer32, .double] {
            try store.migrate(to: ModelBuilder().attribute("Item", "rank", type)) { context throws in
                #expect(try context.one("Item", "a").value(forKey: "rank") as? Double == 300)
            }
        }
    }

    @Test func refusesToJoinHierarchies() throws {
        let store = try OldStore(ModelBuilder().entity("Cat").entity("Dog")) { $0.add("Cat", "c") }
        let error = try store.refusal(of: ModelBuilder().entity("Cat", parent: "Pet").entity("Dog", parent: "Pet"))
        #expect(error.localizedDescription.contains("Pet joins Cat and Dog"))
    }

    @Test func movesPropertiesThroughAHierarchy() throws {
        let family = { ModelBuilder().entity("Cat", parent: "Pet").entity("Dog", parent: "Pet") }
        let old = family().attribute("Cat", "age", .integer16).attribute("Dog", "age", .integer16).attribute(
            "Pet", "lives", .integer16)
        let store = try OldStore(old) { context in
            context.add("Cat", "c", ["age": 3, "lives": 9])
            context.add("Dog", "d", ["age": 5, "lives": 1])
        }
        try store.migrate(to: family().attribute("Pet", "age", .integer16).attribute("Cat", "lives", .integer16)) {
            context throws in
            #expect(try context.all("Pet").map { $0.value(forKey: "age") as? Int } == [3, 5])
        }
        #expect(try plainSQL(store.url, "SELECT ZLIVES FROM ZPET ORDER BY ZNAME") == ["9", ""])
    }

    @Test func newUniquenessIsCheckedOnTheData() throws {
        let store = try OldStore(.items) { context in
            for name in ["a", "b"] { context.add("Item", name, ["rank": 1]) }
        }
        let error = try store.refusal(of: ModelBuilder.items.entity("Item") { $0.uniquenessConstraints = [["rank"]] })
        #expect(error.code == NSMigrationConstraintViolationError && error.localizedDescription.contains("Item.rank"))
        try store.migrate(to: ModelBuilder.items.entity("Item") { $0.uniquenessConstraints = [["name"]] })
        try store.migrate(to: ModelBuilder.items.entity("Item") { $0.versionHashModifier = "free again" })
    }

    @Test func externalValuesFollowTheirAttribute() throws {
        func model(isExternal: Bool) -> ModelBuilder {
            ModelBuilder().attribute("Item", "blob", .binaryData) { $0.allowsExternalBinaryDataStorage = isExternal }
        }
        let blobs = [Data(repeating: 2, count: 200_000), Data([1, 0, 2]), Data()]
        func filled() throws -> OldStore {
            try OldStore(model(isExternal: true)) { context in
                for (count, blob) in blobs.enumerated() { context.add("Item", "\(count)", ["blob": blob]) }
            }
        }
        let check: (NSManagedObjectContext) throws -> Void = { context throws in
            #expect(try context.all("Item").map { $0.value(forKey: "blob") as? Data } == blobs)
        }
        let store = try filled()
        try store.migrate(to: model(isExternal: true).entity("Album"), check)
        #expect(store.externalFiles.count == 1)
        try store.migrate(to: model(isExternal: false), check)
        #expect(store.externalFiles.isEmpty)
        try store.migrate(to: model(isExternal: true).entity("Box"), check)

        let damaged = try filled()
        try FileManager.default.removeItem(at: damaged.directory.file(".Store_SUPPORT"))
        #expect(try damaged.refusal(of: model(isExternal: false)).localizedDescription.contains("it is missing"))
    }

    @Test func derivedValuesAreComputedAndKeptUp() throws {
        let store = try OldStore(.owners()) { context in
            let owner = context.add("Owner", "Öl")
            for name in ["a", "b"] { context.add("Item", name, ["owner": owner]) }
        }
        let derived = {
            ModelBuilder.owners().derived("Owner", "size", .integer64, from: "items.@count")
                .derived("Owner", "key", .string, from: "canonical:(name)").derived(
                    "Item", "saved", .date, from: "now()")
        }
        try store.migrate(to: derived()) { context throws in
            #expect(try context.one("Owner", "Öl").value(forKey: "key") as? String == "ol")
            #expect(try context.one("Item", "a").value(forKey: "saved") is Date)
        }
        let times = try plainSQL(store.url, "SELECT ZSAVED FROM ZITEM")
        try store.migrate(to: derived().entity("Album"))
        #expect(try plainSQL(store.url, "SELECT ZSAVED FROM ZITEM") == times)
        #expect(try plainSQL(store.url, "SELECT ZSIZE FROM ZOWNER") == ["2"])
    }

    @Test func compositeElementsAreMatchedByThemselves() throws {
        let old = ModelBuilder().add(.composite("place", [.element("x", .double), .element("gone", .string)]))
        let store = try OldStore(old) { context in
            context.add("Item", "a", ["place": ["x": 1.5, "gone": "g"]])
            context.add("Item", "b")
        }
        let elements: [NSAttributeDescription] = [
            .element("east", .double) { $0.renamingIdentifier = "x" },
            .element("north", .double) { $0.defaultValue = 2 },
        ]
        try store.migrate(to: ModelBuilder().add(.composite("place", elements))) { context in
            let places = try context.all("Item").map { $0.value(forKey: "place") as? [String: Double] }
            #expect(places == [["east": 1.5, "north": 2], nil])
        }
    }

    @Test func historyKeysAndIdentifiersStayGood() throws {
        func model(_ entity: String, _ extra: String...) -> ModelBuilder {
            (["rank"] + extra).reduce(ModelBuilder()) { builder, name in
                builder.attribute(entity, name, .integer64) { $0.preservesValueInHistoryOnDeletion = true }
            }
        }
        var uri: URL?
        let store = try OldStore(model("Item").entity("Junk"), options: Peer.tracking) { context in
            let (kept, doomed) = (context.add("Item", "a"), context.add("Item", "b", ["rank": 4]))
            context.add("Junk")
            try context.save()
            uri = kept.objectID.uriRepresentation()
            kept.setValue(1, forKey: "rank")
            context.delete(doomed)
        }
        try store.migrate(to: model("Item", "age").entity("Album"))
        try store.open(model("Item", "age").entity("Album").build(), options: Peer.tracking) { context throws in
            #expect(try context.lastChanges() == ["delete Item", "update Item rank"])
            let changes = try context.history().flatMap { $0.changes ?? [] }
            #expect(changes.count == 4 && changes.compactMap { $0.tombstone as? [String: Int] } == [["rank": 4]])
            let id = try #require(
                uri.flatMap { context.persistentStoreCoordinator?.managedObjectID(forURIRepresentation: $0) })
            #expect(try context.existingObject(with: id).value(forKey: "name") as? String == "a")
            let new = context.add("Item", "c")
            try context.save()
            #expect(new.objectID.uriRepresentation().lastPathComponent == "p3")
        }
    }

    @Test func whatTheModelDoesNotExplainStays() throws {
        let store = try Self.items()
        try NSPersistentStoreCoordinator.setMetadata(["mine": 1], type: .sqlite, at: store.url)
        try plainSQL(
            store.url, "CREATE TABLE log (line)", "ALTER TABLE ZITEM ADD COLUMN extra", "UPDATE ZITEM SET extra = 'e'",
            "CREATE INDEX by_name ON ZITEM (ZNAME)", "CREATE VIEW names AS SELECT ZNAME FROM ZITEM",
            "CREATE TRIGGER logging AFTER INSERT ON ZITEM BEGIN INSERT INTO log VALUES (NEW.ZRANK); END")
        let error = try store.refusal(of: ModelBuilder().entity("Item"))
        #expect(error.code == NSMigrationError && error.localizedDescription.contains("The trigger logging"))
        try store.open(ModelBuilder.items.entity("Album").build(), options: OldStore.automatic) { context in
            context.add("Item", "c", ["rank": 3])
            try context.save()
            #expect(context.persistentStoreCoordinator?.persistentStores.first?.metadata["mine"] as? Int == 1)
        }
        let found = try plainSQL(
            store.url, "SELECT * FROM log", "SELECT count(extra) FROM ZITEM", "SELECT count(*) FROM names",
            "SELECT tbl_name FROM sqlite_master WHERE name = 'by_name'")
        #expect(found == ["3", "2", "3", "ZITEM"])
    }

    @Test func anAddedAttributeCopiesNoTable() throws {
        let store = try OldStore(
            ModelBuilder.owners(.ordered).link(Side("Item", "tags", .many), Side("Tag", "items", .ordered))
        ) {
            $0.add("Item", "a")
        }
        let pages = "SELECT name, rootpage FROM sqlite_master ORDER BY 1"
        let before = try plainSQL(store.url, pages)
        let next = ModelBuilder.owners(.ordered).link(Side("Item", "tags", .many), Side("Tag", "items", .ordered))
        try store.migrate(to: next.attribute("Item", "note", .string))
        #expect(try plainSQL(store.url, pages) == before)
    }

    /// Only SQL on a copy of the file keeps a table that the model does not explain.
    @Test(arguments: ["inferred", "edited", "declined"], [false, true])
    func aManagerRunsAnInferredMappingAsSQL(way: String, ontoDestroyedStore: Bool) throws {
        let store = try OldStore(.items) { $0.add("Item", "a") }
        _ = try plainSQL(store.url, "CREATE TABLE Own (value)")
        let (model, copy) = (ModelBuilder.items.entity("Album").build(), store.directory.file("Copy.sqlite"))
        let mapping = try NSMappingModel.inferredMappingModel(forSourceModel: store.model, destinationModel: model)
        if ontoDestroyedStore {
            try Peer(copy, model: model, OldStore.plain).coordinator.destroyPersistentStore(at: copy, type: .sqlite)
        }
        if way == "edited" { mapping.entityMappings[0].name = "Edited" }
        let manager = NSMigrationManager(sourceModel: store.model, destinationModel: model)
        manager.usesStoreSpecificMigrationManager = way != "declined"
        let before = try store.contents
        try manager.migrateStore(from: store.url, type: .sqlite, mapping: mapping, to: copy, type: .sqlite)
        let found = try plainSQL(copy, "SELECT ZNAME FROM ZITEM", "SELECT name FROM sqlite_master WHERE name = 'Own'")
        #expect(found == (way == "inferred" ? ["a", "Own"] : ["a"]))
        #expect(try store.contents == before && manager.migrationProgress == 1)
    }

    @Test func aStoreThatAppearsAtTheDestinationIsNotReplaced() throws {
        let (store, other) = (
            try OldStore(.items) { $0.add("Item", "a") }, try OldStore(.items) { $0.add("Item", "b") }
        )
        let model = ModelBuilder.items.entity("Album").build()
        let mapping = try NSMappingModel.inferredMappingModel(forSourceModel: store.model, destinationModel: model)
        let manager = NSMigrationManager(sourceModel: store.model, destinationModel: model)
        let (original, destination) = (other.url, store.directory.file("Copy.sqlite"))
        let watch = manager.observe(\.migrationProgress) { manager, _ in
            if manager.migrationProgress == 1 { try? FileManager.default.copyItem(at: original, to: destination) }
        }
        defer { withExtendedLifetime((watch, other)) {} }
        let error = try store.refusal {
            try manager.migrateStore(from: store.url, type: .sqlite, mapping: mapping, to: destination, type: .sqlite)
        }
        #expect(
            try error.code == NSFileWriteFileExistsError && plainSQL(destination, "SELECT ZNAME FROM ZITEM") == ["b"])
    }

    @Test(arguments: [
        (true, true, nil), (false, true, NSPersistentStoreIncompatibleVersionHashError),
        (true, false, NSMigrationMissingMappingModelError),
    ])
    func aDescriptionsFlagsDecideWhetherAStoreMigrates(migrates: Bool, infers: Bool, code: Int?) throws {
        let store = try OldStore(.items) { $0.add("Item", "a") }
        let container = NSPersistentContainer(
            name: "Store", managedObjectModel: ModelBuilder.items.entity("Album").build())
        let description = NSPersistentStoreDescription(url: store.url)
        if !migrates { description.shouldMigrateStoreAutomatically = false }
        if !infers { description.shouldInferMappingModelAutomatically = false }
        container.persistentStoreDescriptions = [description]
        var codes: [Int?] = []
        container.loadPersistentStores { codes.append(($1 as NSError?)?.code) }
        #expect(codes == [code])
        let tables = try plainSQL(store.url, "SELECT name FROM sqlite_master WHERE name = 'ZALBUM'")
        #expect(tables.isEmpty == (code != nil))
    }

    @Test func aFullDiskLeavesTheOldStore() throws {
        let store = try OldStore(.items) { context in
            for count in 0..<200 { context.add("Item", String(repeating: "\(count)", count: 200)) }
        }
        let pages = try #require(try plainSQL(store.url, "PRAGMA page_count").first)
        let options = OldStore.automatic.merging([NSSQLitePragmasOption: ["max_page_count": pages]]) { $1 }
        #expect(
            try store.refusal(of: ModelBuilder.items.entity("Album"), options: options).code
                == NSFileWriteOutOfSpaceError)
        try store.migrate(to: ModelBuilder.items.entity("Album")) { context throws in
            #expect(try context.all("Item").count == 200)
        }
    }

    @Test func aStackOfTheOldVersionCanNeitherWriteNorMisread() throws {
        let store = try Self.items()
        let old = try Peer(store.url, model: store.model, OldStore.plain)
        #expect(try old.context.performAndWait { try old.context.all("Item").count } == 2)
        let next = ModelBuilder.items.attribute("Item", "former", .integer64).renamed("Item", "former", from: "rank")
        try store.migrate(to: next)
        #expect(try cocoaError { try old.save("c") }.localizedDescription.contains("migrated while it was open"))
        for _ in 0..<2 {
            let error = try cocoaError { try old.context.performAndWait { try old.context.all("Item") } }
            #expect(error.localizedDescription.contains("migrated while it was open"))
        }
    }
}
