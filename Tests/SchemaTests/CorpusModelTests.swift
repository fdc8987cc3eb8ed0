import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@Suite(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set"))
struct CorpusModelTests {
    @Test(arguments: try Corpus.entries("model") + Corpus.entries("compiled-model"))
    func everyVersionIsValidAndSurvivesArchiving(entry: Corpus.Entry) throws {
        for version in try ModelFile(at: entry.url).versions {
            guard !version.isXcode3Binary else {
                #expect(try failure { try version.load() }.contains("Xcode 3"))
                continue
            }
            let model = try version.load()
            #expect(try Schema(model).entities.count == model.entities.count)
            #expect(try ModelDefinition(modelCache: model.modelCache()) == model, "\(version.name)")
        }
    }

    @Test(arguments: try Corpus.entries("compiled-model").filter { $0.path.hasSuffix(".momd") })
    func hashesEqualThoseThatAppleRecorded(entry: Corpus.Entry) throws {
        struct VersionInfo: Decodable {
            let NSManagedObjectModel_CurrentVersionName: String?
            let NSManagedObjectModel_VersionHashes: [String: [String: Data]]
            let NSManagedObjectModel_VersionChecksums: [String: String]?
        }
        let data = try Data(contentsOf: entry.url.appendingPathComponent("VersionInfo.plist"))
        let info = try PropertyListDecoder().decode(VersionInfo.self, from: data)
        let file = try ModelFile(at: entry.url)
        if let current = info.NSManagedObjectModel_CurrentVersionName { #expect(file.current.name == current) }
        for version in file.versions {
            let schema = try Schema(version.load())
            #expect(schema.entityHashes == info.NSManagedObjectModel_VersionHashes[version.name])
            if let checksums = info.NSManagedObjectModel_VersionChecksums {
                #expect(schema.versionChecksum == checksums[version.name])
            }
        }
    }

    /// The corpus pairs files by structure, and a few compiled files differ from their source in labels or templates.
    @Test func sourceAndCompiledModelsAgree() throws {
        var (pairs, identical) = (0, 0)
        for entry in try Corpus.entries("compiled-model") {
            let sources = try entry.models.map { try ModelFile(at: $0).current }.filter { !$0.isXcode3Binary }
                .map { try $0.load().comparable }
            for version in try ModelFile(at: entry.url).versions where !sources.isEmpty {
                let compiled = try version.load().comparable
                let source = try #require(sources.first { $0.entityHashes == compiled.entityHashes })
                #expect(source.unlabelledEntities == compiled.unlabelledEntities, "\(entry) \(version.name)")
                pairs += 1
                if source == compiled { identical += 1 }
            }
        }
        #expect(pairs >= 19 && identical >= 15)
    }
}

extension ModelDefinition {
    /// Without what the compiler drops or reorders.
    fileprivate var comparable: ModelDefinition {
        var model = self
        model.entities = entities.sorted { $0.name < $1.name }.map { entity in
            var entity = entity.editingAttributes { $0.usesScalarType = false }
            entity.codeGeneration = nil
            entity.properties.sort { $0.name < $1.name }
            return entity
        }
        model.configurations = configurations.mapValues { $0.sorted() }
        return model
    }

    fileprivate var unlabelledEntities: [EntityDefinition] {
        entities.map { entity in
            var entity = entity.editingAttributes { $0.valueClassName = nil }
            for position in entity.indexes.indices { entity.indexes[position].name = "" }
            return entity
        }
    }
}

extension EntityDefinition {
    fileprivate func editingAttributes(_ edit: (inout AttributeDefinition) -> Void) -> EntityDefinition {
        var entity = self
        for (position, property) in properties.enumerated() {
            guard var attribute = property.attribute else { continue }
            edit(&attribute)
            entity.properties[position].kind = .attribute(attribute)
        }
        return entity
    }
}
