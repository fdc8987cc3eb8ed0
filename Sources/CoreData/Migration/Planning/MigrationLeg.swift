import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataSchema

/// One version of a model, checked.
struct ModelVersion {
    let name: String
    let schema: Schema

    var hashes: [String: Data] { schema.entityHashes }

    var abstractNames: Set<String> { Set(schema.entities.filter(\.definition.isAbstract).map(\.name)) }

    /// A model of its own, so that no caller's is frozen by a migration.
    func makeModel() -> NSManagedObjectModel { NSManagedObjectModel(schema.definition) }
}

extension ModelVersion {
    init(_ model: NSManagedObjectModel, name: String) throws {
        self.init(name: name, schema: try model.schema ?? Schema(model.definition))
    }

    /// The model that a store carries, if that is the one it was last written with.
    init?(cachedInStoreAt url: URL, key: EncryptionKey?, hashes: [String: Data]) {
        // A cache that cannot be read is as good as none.
        guard let schema = try? SQLiteFile.cachedModel(at: url, key: key).map(Schema.init),
            schema.entityHashes == hashes
        else {
            return nil
        }
        self.init(name: "the store's own model", schema: schema)
    }

    static func missingSourceError(forStoreAt url: URL) -> NSError {
        ErrorCode.missingSourceModel.error(
            file: url,
            "No version of the model fits the store, and it carries none of its own. Add the version that wrote it.")
    }
}

/// A mapping model, and what messages call it.
struct NamedMapping {
    let name: String
    let model: NSMappingModel
    let definition: MappingDefinition

    init(name: String, model: NSMappingModel) {
        self.name = name
        self.model = model
        definition = model.definition
    }

    func maps(from source: ModelVersion, to destination: ModelVersion) -> Bool {
        definition.maps(
            from: source.hashes, to: destination.hashes, abstract: (source.abstractNames, destination.abstractNames))
    }

    /// Whether the entities that it names have these versions. It may be one pass of several, and name only some.
    func fits(from source: ModelVersion, to destination: ModelVersion) -> Bool {
        !definition.entities.isEmpty && definition.fitsSource(source.hashes)
            && definition.fitsDestination(destination.hashes)
    }

    /// The mapping models in these folders. One that is there both compiled and as its source counts once.
    static func all(in folders: [URL], searchesDeep: Bool = false, among versions: [ModelVersion]) throws
        -> [NamedMapping]
    {
        var mappings: [NamedMapping] = []
        for url in try folders.flatMap({ try files(in: $0, searchesDeep: searchesDeep) }) {
            let file = try MappingFile(at: url)
            let definition = file.definition(among: versions.map(\.schema.definition))
            let isKnown = mappings.contains { $0.name == file.name && $0.definition.hashPairs == definition.hashPairs }
            if !isKnown { mappings.append(NamedMapping(name: file.name, model: NSMappingModel(definition))) }
        }
        return mappings
    }

    private static func files(in folder: URL, searchesDeep: Bool) throws -> [URL] {
        if MappingFile.extensions.contains(folder.pathExtension) { return [folder] }
        let names = try FileManager.default.contentsOfDirectory(atPath: folder.path).filter { !$0.hasPrefix(".") }
        return try names.sorted().map(folder.appendingPathComponent).flatMap { url in
            if MappingFile.extensions.contains(url.pathExtension) { return [url] }
            // A link could lead back up.
            let type = try? FileManager.default.attributesOfItem(atPath: url.path)[.type] as? FileAttributeType
            return searchesDeep && type == .typeDirectory ? try files(in: url, searchesDeep: true) : []
        }
    }
}

extension [NamedMapping] {
    /// What they do when they run one after the other.
    var whole: NamedMapping {
        NamedMapping(
            name: map(\.name).joined(separator: " and "),
            model: NSMappingModel(MappingDefinition(entities: flatMap(\.definition.entities))))
    }
}

extension MappingDefinition {
    fileprivate var hashPairs: Set<[Data?]> { Set(entities.map { [$0.sourceHash, $0.destinationHash] }) }
}

/// The way from one version of a model to another.
struct MigrationLeg {
    let source: ModelVersion
    let destination: ModelVersion
    /// They run one after the other, into one store. With none, the leg is inferred.
    let mappings: [NamedMapping]
    let difference: SchemaDifference

    init(from source: ModelVersion, to destination: ModelVersion, through mappings: [NamedMapping] = []) {
        self.source = source
        self.destination = destination
        self.mappings = mappings
        difference = SchemaDifference(from: source.schema, to: destination.schema)
    }

    var isInferable: Bool { !difference.changes.contains { $0.effect == .prevents } }

    var step: SQLiteMigration.Step {
        guard !mappings.isEmpty else { return .infer(difference) }
        return .rewrite(destination.schema) { sourceURL, destinationURL, key, progress in
            for (count, mapping) in mappings.enumerated() {
                let manager = NSMigrationManager(
                    sourceModel: source.makeModel(), destinationModel: destination.makeModel())
                // That way would wait for the lock that the whole migration holds.
                manager.usesStoreSpecificMigrationManager = false
                manager.progressHandler = { try progress((Double(count) + $0) / Double(mappings.count)) }
                try manager.migrateStore(
                    from: sourceURL, type: .sqlite, options: key?.storeOptions, mapping: mapping.model,
                    to: destinationURL, type: .sqlite, options: key?.storeOptions)
            }
        }
    }

    /// - Throws: An error that names the two versions, each change that stands in the way, and its rule.
    func requireInferable() throws {
        do {
            try difference.requireInferable()
        } catch {
            throw ErrorCode.missingMappingModel.error(
                "From \(source.name) to \(destination.name): \(error.localizedDescription)",
                userInfo: [NSUnderlyingErrorKey: error])
        }
    }
}
