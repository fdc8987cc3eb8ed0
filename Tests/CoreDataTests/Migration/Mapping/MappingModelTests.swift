import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@testable import CoreData

/// Stands for the policy that a mapping of the corpus names: it makes a continent for each code that a country has.
final class ContinentPolicy: NSEntityMigrationPolicy {
    private var continents: [Int: NSManagedObject] = [:]

    override func createDestinationInstances(
        forSource source: NSManagedObject, in mapping: NSEntityMapping, manager: NSMigrationManager
    ) throws {
        try super.createDestinationInstances(forSource: source, in: mapping, manager: manager)
        guard let code = source["isoContinent"] as? Int else { return }
        let continent =
            continents[code]
            ?? NSEntityDescription.insertNewObject(forEntityName: "Continent", into: manager.destinationContext)
        (continents[code], continent["numericISO3166Code"]) = (continent, code)
        manager.destinationInstances(forEntityMappingName: mapping.name, sourceInstances: [source]).first?[
            "continent"] =
            continent
    }
}

@Suite struct MappingModelTests {
    private let old: NSManagedObjectModel = ModelBuilder.owners().attribute("Item", "note", .string).entity("Tag")
        .build()
    private let new: NSManagedObjectModel = ModelBuilder.owners().build()

    @Test func droppedDataIsNamed() throws {
        let (source, destination) = (try Schema(old.definition), try Schema(new.definition))
        let plain = NSMappingModel.of([.map("Item", where: "$source.rank < 100"), .map("Owner")])
        #expect(
            plain.droppedData(from: source, to: destination) == [
                "each Item that fails rank < 100", "Item.note", "every Tag",
            ])
        plain.entityMappings[0] = .map("Item", ["name": "uppercase:($source.note)"])
        plain.entityMappings[0].entityMigrationPolicyClassName = "Keeper"
        #expect(
            plain.droppedData(from: source, to: destination) == ["Item.name (unless Keeper keeps it)", "every Tag"])
    }

    @Test func aMappingIsForOnePairOfModels() {
        let (from, to) = (old.entityVersionHashesByName, new.entityVersionHashesByName)
        let mapping = NSMappingModel.of([.map("Item"), .map("Owner")])
        #expect(mapping.maps(from: from, to: to))
        let extra = ["Extra": Data([1])]
        #expect(!mapping.maps(from: from, to: to.merging(extra) { $1 }))
        #expect(!mapping.maps(from: from.merging(extra) { $1 }, to: to.merging(extra) { $1 }))
        mapping.entityMappings[0].sourceEntityVersionHash = to["Item"]
        #expect(!mapping.maps(from: from, to: to))
    }

    @Test(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set"))
    func realMappingsFitTheirOwnModels() throws {
        for entry in try Corpus.entries("mapping") {
            let (file, mapping) = (try MappingFile(at: entry.url), try NSMappingModel(validatingContentsOf: entry.url))
            #expect(mapping.definition == file.definition && mapping.fileName == file.name, "\(entry)")
            guard let source = file.sourceModel, let destination = file.destinationModel else { continue }
            let (from, to) = (source.entityHashes, destination.entityHashes)
            let compiled = NSMappingModel(try MappingDefinition(archive: file.definition.archive()))
            #expect(compiled.maps(from: from, to: to), "\(entry)")
            #expect(!compiled.maps(from: from, to: to.merging(["Extra": Data([1])]) { $1 }), "\(entry)")
        }
    }

    @Test(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set"))
    func realStoreRunsThroughItsMappings() throws {
        func model(_ version: Int) throws -> NSManagedObjectModel {
            let path = "objcio+core-data/Migrations/Moody.xcdatamodeld/Moody \(version).xcdatamodel"
            return try NSManagedObjectModel(validatingContentsOf: Corpus.url(path))
        }
        func moods(at url: URL, version: Int) throws -> [String] {
            let context = try MappingScene.open(url, model: model(version))
            return try context.all("Mood", by: "date").map { mood in
                ["date", "country.numericISO3166Code", "country.continent.numericISO3166Code"]
                    .map { "\(mood.value(forKeyPath: $0) ?? "nil")" }.joined(separator: " ")
            }.sorted()
        }
        let directory = try TemporaryDirectory()
        let bundle = try #require(Bundle(url: Corpus.url("objcio+core-data")))
        var url = try Corpus.copyStore(Corpus.url("objcio+core-data/stores/Moody 2.moody"), into: directory)
        let expected = try moods(at: url, version: 2)
        for version in 3...6 {
            let (from, to, next) = (try model(version - 1), try model(version), directory.file("\(version).sqlite"))
            let mapping = try #require(NSMappingModel(from: [bundle], forSourceModel: from, destinationModel: to))
            #expect(mapping.fileName == "Moody \(version - 1)-Moody \(version)")
            for entity in mapping.entityMappings where entity.entityMigrationPolicyClassName != nil {
                entity.entityMigrationPolicyClassName = NSStringFromClass(ContinentPolicy.self)
            }
            try NSMigrationManager(sourceModel: from, destinationModel: to)
                .migrateStore(from: url, type: .sqlite, mapping: mapping, to: next, type: .sqlite)
            url = next
        }
        #expect(!expected.isEmpty)
        #expect(try moods(at: url, version: 6) == expected)
    }
}
