import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@testable import CoreData

/// Each test has a process of its own, since what is embedded stays for good.
@Suite struct EmbeddedModelTests {
    private static func embed(_ contents: Data, at path: String) throws {
        NSManagedObjectModel._embed(try EmbeddedFiles.literal(for: contents), at: path)
    }

    private static func version(_ attributes: String...) -> NSManagedObjectModel {
        attributes.reduce(ModelBuilder()) { $0.attribute("Item", $1, .string) }.build()
    }

    /// The module Kit has two versions and a mapping between them, and the module Other a model of its own.
    private static func embedAll() throws {
        let (old, new) = (version("a"), version("loud"))
        let schemas = try ["M 1": old, "M 2": new].mapValues { try Schema($0.definition) }
        for (name, schema) in schemas { try embed(schema.definition.archived(), at: "Kit/M.momd/\(name).mom") }
        try embed(ModelFile.versionInfo(of: schemas, current: "M 2"), at: "Kit/M.momd/VersionInfo.plist")
        let mapping = try NSMappingModel.inferredMappingModel(forSourceModel: old, destinationModel: new)
        mapping.entityMappings[0].attributeMappings =
            NSEntityMapping.map("Item", ["loud": "uppercase:($source.a)"]).attributeMappings
        try embed(mapping.definition.archive(), at: "Kit/Shout.cdm")
        try embed(ModelBuilder().entity("Bill").build().definition.archived(), at: "Other/Bills.mom")
    }

    @Test func aStoreMigratesThroughAnEmbeddedMapping() async {
        await #expect(processExitsWith: .success) {
            try EmbeddedModelTests.embedAll()
            let place = try StorePlace()
            try place.open(EmbeddedModelTests.version("a")) { $0.add("Item", "i", ["a": "hi"]) }
            let metadata = try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: place.url)
            let found = NSManagedObjectModel.mergedModel(from: nil, forStoreMetadata: metadata)
            #expect(found?.versionChecksum == EmbeddedModelTests.version("a").versionChecksum)
            #expect(try place.values("loud", with: NSPersistentContainer(name: "M").managedObjectModel) == ["HI"])
        }
    }

    @Test func aModulesBundleHasItsOwnModelsAndNoOutdatedOnes() async {
        await #expect(processExitsWith: .success) {
            try EmbeddedModelTests.embedAll()
            func merged(_ bundles: [Bundle?]?) -> [String]? {
                NSManagedObjectModel.mergedModel(from: bundles?.compactMap(\.self))?.entities.flatMap { entity in
                    entity.attributesByName.keys.map { "\(entity.name ?? "").\($0)" }
                }.sorted()
            }
            #expect(merged(nil) == ["Bill.name", "Item.loud", "Item.name"] && merged([.main]) == merged(nil))
            #expect(merged([._bundle(identifier: "com.example.Other")]) == ["Bill.name"])

            let directory = try TemporaryDirectory()
            let folder = directory.file("App_Kit.resources")
            try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)
            try EmbeddedModelTests.version("old").definition.archived().write(
                to: folder.appendingPathComponent("M.mom"))
            #expect(merged([Bundle(url: folder)]) == ["Item.loud", "Item.name"])
        }
    }

    @Test func aSearchForAStoresModelSeesAnEditedFile() throws {
        let directory = try TemporaryDirectory()
        let bundle = try #require(Bundle(url: directory.url))
        for model in [Self.version("a"), Self.version("b")] {
            try model.definition.archived().write(to: directory.file("M.mom"), options: .atomic)
            let metadata = [NSStoreModelVersionHashesKey: model.entityVersionHashesByName]
            #expect(
                NSManagedObjectModel.mergedModel(from: [bundle], forStoreMetadata: metadata)?.versionChecksum
                    == model.versionChecksum)
        }
    }
}
