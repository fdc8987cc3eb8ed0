import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What a coordinator does about a store of another version, as the store's options say.
struct AutomaticMigration {
    let request: StoreRequest
    let target: ModelVersion
    private let files: ModelFiles
    /// Those in the model's bundle, oldest first.
    private let versions: [ModelVersion]

    init(request: StoreRequest, model: NSManagedObjectModel) throws {
        self.request = request
        target = try ModelVersion(model, name: "the current model")
        files = model.files
        versions = files.versions
    }

    /// - Throws: An error that names the cause. The store is then as it was.
    func run() throws {
        // Another process may migrate the store at any time until it is locked.
        while let stored = try request.storedVersion(), stored.hashes != target.hashes {
            guard !stored.hasLeft(target.schema.versionChecksum, order: request.sqliteOptions.lineage.earlier()) else {
                throw try request.returnError()
            }
            let source = try stored.model ?? shippedVersion(with: stored.hashes)
            let (schema, steps) =
                try request.stagedManager?.route(from: stored, known: source, in: self)
                ?? (require(source).schema, self.steps(from: require(source), to: target, of: stored))
            if try request.migrate(steps, from: schema) { return }
        }
    }

    /// Takes every mapping model on the way, and infers the rest.
    ///
    /// - Parameter isCustomStage: Whether the app has named both versions, and may carry the data over by itself.
    func steps(
        from source: ModelVersion, to destination: ModelVersion, of stored: StoredVersion, isCustomStage: Bool = false
    ) throws -> [SQLiteMigration.Step] {
        guard source.hashes != destination.hashes else { return [] }
        let legs = try route(from: source, to: destination, formerVersions: stored.metadata.formerVersions)
        if !isCustomStage { try request.refuseUnrelatedModels(in: legs) }
        let losses = request.server == nil || isCustomStage ? [] : legs.filter(\.mappings.isEmpty).flatMap(\.losses)
        // Several releases of a program may share a server, and an older one cannot be told from a newer one. So only
        // a step that the app has written may drop data there.
        guard losses.isEmpty else {
            throw try request.error(
                .incompatibleVersionHash,
                "A store on a server never drops values by itself. \(losses.map(\.description).joined(separator: " ")) "
                    + "If no program needs them any more, run `coredata migrate` or use ModelVersions.")
        }
        return legs.map(\.step)
    }

    /// The versions of the coordinator's model, and of all models in the program's resources.
    var shippedModels: some Sequence<(name: String, definition: ModelDefinition)> {
        let others = ModelLocator(bundles: nil).models.flatMap { (try? ModelFile(at: $0).versions) ?? [] }
        return (files.parts.flatMap(\.allVersions) + others).lazy
            .compactMap { version in (try? version.load()).map { (version.name, $0) } }
    }

    private func route(from source: ModelVersion, to destination: ModelVersion, formerVersions: [String]) throws
        -> [MigrationLeg]
    {
        // A model that was built or edited in code has no place among the bundle's versions.
        let place = versions.lastIndex { $0.hashes == destination.hashes }
        var known = place == nil ? [destination] : versions
        known[place ?? 0] = destination
        let mappings = try NamedMapping.all(in: ModelLocator.mappingFolders(for: files.parts), among: [source] + known)
        let finder = RouteFinder(versions: known, mappings: mappings, formerVersions: formerVersions, isAutomatic: true)
        let mayInfer = request.infersMapping || request.stagedManager != nil
        let legs = try finder.route(from: source, to: place ?? 0)
        guard mayInfer || legs.allSatisfy({ !$0.mappings.isEmpty }) else {
            throw try request.error(
                .missingMappingModel,
                "No mapping model leads from the store's version to the current one. Add one, or set "
                    + "NSInferMappingModelAutomaticallyOption.")
        }
        return legs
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
        guard let source else { throw try request.missingSourceError() }
        return source
    }
}
