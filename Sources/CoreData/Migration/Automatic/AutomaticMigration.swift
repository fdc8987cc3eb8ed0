import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What a coordinator does about a store of another version, as the store's options say.
struct AutomaticMigration {
    let request: StoreRequest
    let model: NSManagedObjectModel

    var target: ModelVersion {
        get throws { try ModelVersion(model, name: "the current model") }
    }

    /// - Throws: An error that names the cause. The store is then as it was.
    func run() throws {
        if let server = request.server { return try run(on: server) }
        let (file, target) = (try request.file(), try target)
        // Another process may migrate the store at any time until it is locked.
        while let hashes = try SQLiteFile.entityHashes(at: file, key: request.key), hashes != target.hashes {
            let source =
                try ModelVersion(cachedInStoreAt: file, key: request.key, hashes: hashes)
                ?? shippedVersion(with: hashes)
            guard try SQLiteFile.entityHashes(at: file, key: request.key) == hashes else { continue }
            let (schema, steps) =
                try request.stagedManager?.route(forStoreAt: file, hashes: hashes, known: source, in: self)
                ?? (require(source).schema, [leg(from: require(source), to: target).step])
            if try SQLiteMigration.run(steps, from: schema, at: file, options: request.sqliteOptions) { return }
        }
    }

    /// Through a mapping model for just these two versions, or else by inference, as on Apple's platforms.
    func leg(from source: ModelVersion, to destination: ModelVersion) throws -> MigrationLeg {
        let found = try NamedMapping.all(
            in: ModelLocator.mappingFolders(forModelAt: model.fileURL), among: [source, destination]
        )
        .filter { $0.maps(from: source, to: destination) }
        let leg = MigrationLeg(from: source, to: destination, through: found)
        guard found.count < 2 else {
            throw try request.error(
                .migration,
                "There is more than one mapping model for the store: \(found.map(\.name).joined(separator: ", ")). "
                    + "Remove all but one, or choose with ModelVersions.")
        }
        guard found.isEmpty else { return leg }
        guard request.infersMapping || request.stagedManager != nil else {
            throw try request.error(
                .missingMappingModel,
                "No mapping model leads from the store's version to the current one. Add one, or set "
                    + "NSInferMappingModelAutomaticallyOption.")
        }
        try leg.requireInferable()
        return leg
    }

    /// The versions of the coordinator's model, and of all models in the program's resources.
    var shippedModels: some Sequence<(name: String, definition: ModelDefinition)> {
        ([model.fileURL].compactMap(\.self) + ModelLocator(bundles: nil).models).lazy
            .flatMap { (try? ModelFile(at: $0).versions) ?? [] }
            .compactMap { version in (try? version.load()).map { (version.name, $0) } }
    }

    private func run(on server: any StoreServer.Type) throws {
        let target = try target
        try server.migrate(request.address(), to: target.schema, options: request.serverOptions) { found in
            let source = ModelVersion(name: "the store's own model", schema: try Schema(found.model))
            let leg = request.stagedManager == nil ? try leg(from: source, to: target) : nil
            guard let leg, leg.mappings.isEmpty else {
                throw try request.error(
                    .featureUnsupported,
                    "A store on a server migrates by inference only, not through a mapping model or stages. "
                        + "Copy it to a SQLite store, migrate that, and copy it back.")
            }
            return leg.difference
        }
    }

    private func shippedVersion(with hashes: [String: Data]) throws -> ModelVersion? {
        var parts: [NSManagedObjectModel] = []
        for (name, definition) in shippedModels {
            if definition.entityHashes == hashes { return ModelVersion(name: name, schema: try Schema(definition)) }
            parts.append(NSManagedObjectModel(definition))
        }
        // Merging no models would fit a store that has lost its hashes.
        guard !hashes.isEmpty else { return nil }
        return try NSManagedObjectModel(byMerging: parts, forStoreMetadata: [StoreMetadata.hashesKey: hashes])
            .map { try ModelVersion($0, name: "the store's model") }
    }

    private func require(_ source: ModelVersion?) throws -> ModelVersion {
        guard let source else { throw ModelVersion.missingSourceError(forStoreAt: try request.file()) }
        return source
    }
}
