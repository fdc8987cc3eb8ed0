import CoreData
import Testing

final class NamingPolicy: NSEntityMigrationPolicy {
    static let describe: Void = _ObjectiveC.describe(NamingPolicy.self) { members in
        members.method("shout:times:") { _, arguments in
            String(repeating: try arguments[0] as String, count: try arguments[1]).uppercased()
        }
        members.method("keeps:") { _, arguments in (try arguments[0] as NSManagedObject).label == "a" }
    }
}

final class WakingItem: NSManagedObject {
    override func awakeFromInsert() { self["rank"] = 99 }
}

@Suite struct MappingValueTests {
    private func scene(to new: ModelBuilder) throws -> MappingScene {
        NamingPolicy.describe
        return try MappingScene(from: .items, to: new) { context in
            context.add("Item", "a", ["rank": 3])
            context.add("Item", "b", ["rank": 70_000])
            context.add("Item", "c")
        }
    }

    @Test(arguments: [
        ("$source.name", "a"), ("uppercase:($source.name)", "A"), ("$source.rank.stringValue", "3"),
        ("FUNCTION($destination.name, 'stringByAppendingString:', '!')", "a!"), ("$entityMapping.name", "Item"),
        ("$propertyMapping.name", "text"),
        ("FUNCTION($entityPolicy, 'shout:times:', $source.name, $source.rank)", "AAA"),
        ("TERNARY($source.rank > 2, 'high', 'low')", "high"),
        ("$manager.currentEntityMapping.sourceEntityName", "Item"),
        (
            "FETCH(FUNCTION($manager, 'fetchRequestForSourceEntityNamed:predicateString:', 'Item', 'rank > 0'), "
                + "$manager.sourceContext, YES).stringValue", "2"
        ),
    ])
    func expressionGivesTheValue(format: String, expected: String) throws {
        let scene = try scene(to: ModelBuilder().attribute("Item", "text", .string))
        let context = try scene.migrate(
            .map("Item", ["name": "$source.name", "text": format], where: "name == 'a'", policy: NamingPolicy.self))
        #expect(try context.all("Item").map { $0["text"] as? String } == [expected])
    }

    @Test(arguments: [
        ("$source.rnak", "rnak"), ("$source.name", "a string"), ("$source.rank", "cannot hold"), ("1.5", "cannot hold"),
        ("$nobody", "$nobody"), ("FUNCTION($entityPolicy, 'missing:', 1)", "missing:"),
        ("FUNCTION($entityPolicy, 'shout:times:', 1, $source)", "Argument 1"),
    ])
    func failingExpressionNamesItsPlace(format: String, cause: String) throws {
        let scene = try scene(to: ModelBuilder().attribute("Item", "small", .integer16))
        let error = try scene.failure(.map("Item", ["small": format], policy: NamingPolicy.self))
        #expect(error.code == NSMigrationError)
        #expect(error.localizedDescription.hasPrefix("The mapping Item cannot set Item.small."))
        #expect(error.localizedDescription.contains(cause))
    }

    @Test(arguments: ["$source.rank < 100", "rank < 100", "FUNCTION($entityPolicy, 'keeps:', $source) == YES"])
    func filterPicksTheSources(filter: String) throws {
        let scene = try scene(to: ModelBuilder().attribute("Thing", "rank", .double))
        let context = try scene.migrate(.map("Item", to: "Thing", where: filter, policy: NamingPolicy.self))
        #expect(try context.all("Thing").map { "\($0.label) \($0["rank"] as? Double ?? 0)" } == ["a 3.0"])
    }

    @Test func nilTakesTheDefaultOnlyWhereAValueIsRequired() throws {
        let new = ModelBuilder().attribute("Item", "rank", .integer64) { ($0.isOptional, $0.defaultValue) = (false, 7) }
            .attribute("Item", "other", .integer64) { $0.defaultValue = 8 }
        let scene = try scene(to: new)
        let item = try scene.migrate(.map("Item", ["other": "$source.rank"])).one("Item", "c")
        #expect(item["rank"] as? Int == 7)
        #expect(item["other"] == nil)
    }

    @Test func objectsArePlainAndTheModelsStayAsTheyWere() throws {
        let new = ModelBuilder.items.entity("Item", class: WakingItem.self).build()
        let copy = new.copy() as? NSManagedObjectModel
        let scene = try MappingScene(from: ModelBuilder().entity("Item").build(), to: new) { $0.add("Item", "a") }
        let context = try scene.migrate(.map("Item"))
        #expect(try context.one("Item", "a") is WakingItem)
        #expect(try context.one("Item", "a")["rank"] == nil)
        #expect(new == copy)
        let cached = try NSManagedObjectModel(validatingContentsOf: scene.destination)
        #expect(cached.entitiesByName["Item"]?.managedObjectClassName == NSStringFromClass(WakingItem.self))
    }

    @Test func bytesSurviveWithoutTheirTransformer() throws {
        func model(_ transformer: String) -> ModelBuilder {
            ModelBuilder().attribute("Item", "photo", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
                .attribute("Item", "copied", .transformable) { $0.valueTransformerName = transformer }
                .attribute("Item", "edited", .transformable) { $0.valueTransformerName = transformer }
        }
        ValueTransformer.setValueTransformer(ValueTransformer(), forName: NSValueTransformerName("MappingIdentity"))
        let photo = Data((0..<2_000_000).lazy.map { UInt8(truncatingIfNeeded: $0) })
        let scene = try MappingScene(from: model("MappingIdentity"), to: model("MappingIdentity")) {
            $0.add("Item", "a", ["photo": photo, "copied": Data([1]), "edited": Data([2])])
        }
        let manager = NSMigrationManager(
            sourceModel: model("Absent").build(), destinationModel: model("Absent").build())
        ScriptedPolicy.Script(for: manager).link = { object, _, _, _ in
            object["edited"] = try #require(object["edited"] as? Data) + [3]
        }
        try manager.migrateStore(
            from: scene.source, sourceType: NSSQLiteStoreType, with: .of([.map("Item", policy: ScriptedPolicy.self)]),
            toDestinationURL: scene.destination, destinationType: NSSQLiteStoreType)
        try FileManager.default.removeItem(at: scene.directory.file(".Old_SUPPORT"))
        let context = try MappingScene.open(scene.destination, model: scene.manager.destinationModel)
        let item = try context.one("Item", "a")
        #expect(["photo", "copied", "edited"].map { item[$0] as? Data } == [photo, Data([1]), Data([2, 3])])
        #expect(FileManager.default.fileExists(atPath: scene.directory.file(".New_SUPPORT").path))
    }

    @Test func compositesAreCopiedAndConvertedByElement() throws {
        func model(_ type: NSAttributeDescription.AttributeType) -> ModelBuilder {
            ModelBuilder().add(
                .composite("size", [.element("width", type)]), .composite("place", [.element("x", .double)]))
        }
        let scene = try MappingScene(from: model(.integer32), to: model(.double)) {
            $0.add("Item", "a", ["size": ["width": 4], "place": ["x": 1.5]])
        }
        let context = try scene.migrate(.map("Item"))
        #expect(try context.all("Item", where: "size.width == 4 AND place.x == 1.5").labels == ["a"])
    }

    @Test func validationNamesTheEntityAndProperty() throws {
        let scene = try scene(to: ModelBuilder().attribute("Item", "rank", .integer64) { $0.isOptional = false })
        let error = try scene.failure(.map("Item"))
        #expect(error.code == NSMigrationError)
        #expect(error.localizedDescription.contains("Item.rank is a required value"))
        #expect((error.userInfo[NSUnderlyingErrorKey] as? NSError)?.failures == ["rank 1570"])
    }

    @Test func uniquenessIsJudgedOnTheFinalData() throws {
        let new = ModelBuilder().attribute("Item", "code", .string) { $0.defaultValue = "same" }
            .entity("Item") { $0.uniquenessConstraints = [["code"]] }
        let scene = try scene(to: new)
        let error = try scene.failure(.map("Item"))
        #expect(error.code == NSMigrationConstraintViolationError)
        #expect(error.localizedDescription.contains("two objects of Item the same code"))

        ScriptedPolicy.Script(for: scene.manager).link = { object, _, _, _ in object["code"] = object.label }
        let context = try scene.migrate(.map("Item", policy: ScriptedPolicy.self))
        #expect(try context.all("Item").map { $0["code"] as? String } == ["a", "b", "c"])
        context.add("Item", "d", ["code": "a"])
        #expect(try context.failedSave().code == NSManagedObjectConstraintMergeError)
    }
}
