import CoreData
import Testing

/// One step that is split into mappings, each for some of the entities.
@Suite struct PassTests {
    private static func version(_ key: String) -> ModelBuilder {
        ModelBuilder().attribute("Item", key, .string).attribute("Tag", key, .string)
    }

    private static func versions(withPassesFor entities: String...) throws -> ModelVersions {
        var versions = try ModelVersions([version("old").build(), version("new").build()])
        for entity in entities {
            let pass = try NSMappingModel.inferredMappingModel(
                forSourceModel: versions.model(named: "1"), destinationModel: versions.model(named: "2"))
            pass.entityMappings = pass.entityMappings.filter { $0.sourceEntityName == entity }
            let attribute = try #require(pass.entityMappings.first?.attributeMappings?.first { $0.name == "new" })
            attribute.valueExpression = NSExpression(format: "$source.old")
            try versions.add(pass, named: entity + "s")
        }
        return versions
    }

    private static func oldStore() throws -> OldStore {
        try OldStore(version("old")) { context in
            for entity in ["Item", "Tag"] { context.add(entity, "a", ["old": entity]) }
        }
    }

    @Test func allPassesRunOnceTheyAreNamed() throws {
        var (store, versions) = (try Self.oldStore(), try Self.versions(withPassesFor: "Item", "Tag"))
        func refusal() throws -> String {
            try store.refusal { try versions.migrateStore(at: store.url) }.localizedDescription
        }
        #expect(try refusal().contains("Items, Tags. Choose by name."))
        versions.preferredMappings = ["Tags"]
        #expect(try refusal().contains("Tags would leave out Item."))
        versions.preferredMappings = ["Tags", "Items"]
        try versions.migrateStore(at: store.url)
        let values = try store.open(versions.model()) { context in
            try ["Item", "Tag"].map { try context.one($0, "a")["new"] as? String }
        }
        #expect(values == ["Item", "Tag"])
    }

    @Test func inferenceDoesNotTakeThePlaceOfAMappingThatLacksAnEntity() throws {
        let (store, versions) = (try Self.oldStore(), try Self.versions(withPassesFor: "Item"))
        let error = try store.refusal { try versions.migrateStore(at: store.url) }
        #expect(error.localizedDescription.contains("From 1 to 2, Items would leave out Tag."))
    }
}
