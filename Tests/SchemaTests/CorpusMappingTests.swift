import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@Suite(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set"))
struct CorpusMappingTests {
    @Test(arguments: try Corpus.entries("mapping"))
    func aMappingFitsItsModelsAndSurvivesArchiving(entry: Corpus.Entry) throws {
        let file = try MappingFile(at: entry.url)
        let models = try entry.models.map { try ModelFile(at: $0).current.load() }
        try #require(models.count == 2)
        #expect(!file.definition.entities.isEmpty)
        #expect(file.definition.fitsSource(models[0].entityHashes))
        #expect(file.definition.fitsDestination(models[1].entityHashes))
        #expect(try MappingDefinition(archive: file.definition.archive()) == file.definition)
        guard entry.url.pathExtension == "xcmappingmodel" else { return }
        #expect(file.sourceModel?.entityHashes == models[0].entityHashes)
        #expect(file.destinationModel?.entityHashes == models[1].entityHashes)
        #expect(file.definition(among: models) == file.definition)
    }

    @Test(arguments: [("alemar11+CoreDataPlus", "V2toV3"), ("richardpiazza+CoreDataPlus", "Model_1_0_to_1_1")])
    func compilingGivesWhatXcodeGave(folder: String, name: String) throws {
        let ours = try MappingFile(at: Corpus.url("\(folder)/\(name).xcmappingmodel"))
        let xcodes = try MappingFile(at: Corpus.url("\(folder)/compiled/\(name).cdm"))
        #expect(ours.definition == xcodes.definition)
    }

    @Test func entityMappingsThatWereDeletedDoNotRun() throws {
        let url = Corpus.url("objcio+issue-4-core-data-migration/Model2_to_Model3_User.xcmappingmodel")
        #expect(try MappingFile(at: url).definition.entities.map(\.name) == ["UserToUser"])
    }
}
