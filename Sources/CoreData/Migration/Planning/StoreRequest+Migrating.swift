import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema

extension StoreRequest {
    /// Nil where there is no store yet.
    func storedVersion() throws -> StoredVersion? {
        if let server {
            return try server.contents(at: address(), options: serverOptions).map {
                StoredVersion(metadata: $0.metadata, cachedModel: $0.model)
            }
        }
        let file = try file()
        // Another process may migrate the store between two looks at it.
        while let hashes = try SQLiteFile.entityHashes(at: file, key: key) {
            let model = try? SQLiteFile.cachedModel(at: file, key: key)
            let stored = StoredVersion(metadata: try SQLiteFile.metadata(at: file, key: key), cachedModel: model)
            if stored.hashes == hashes { return stored }
        }
        return nil
    }

    /// Takes all the steps or none. False, with nothing done, if the store is no longer of the schema.
    func migrate(
        _ steps: [SQLiteMigration.Step], from schema: Schema, progress: @escaping (Double) throws -> Void = { _ in }
    ) throws -> Bool {
        guard let server else {
            return try SQLiteMigration.run(steps, from: schema, at: file(), options: sqliteOptions, progress: progress)
        }
        try requireSupport(for: steps)
        return try server.migrate(
            address(), through: steps.compactMap(\.difference), options: serverOptions, progress: progress)
    }

    func requireSupport(for steps: [SQLiteMigration.Step]) throws {
        guard server != nil, steps.contains(where: { $0.difference == nil }) else { return }
        throw try error(
            .featureUnsupported,
            "A store on a server migrates by inference only, not through a mapping model or a stage's handler. "
                + "Copy it to a SQLite store, migrate that, and copy it back.")
    }
}

// MARK: - Models that would destroy a store

extension StoreRequest {
    /// Keeps a store from being made with, or migrated to, a model that is most likely not the one that the app means.
    func refuseSuspectModel(_ model: NSManagedObjectModel) throws {
        guard !isReadOnly, !sqliteOptions.ignoresVersionHashes else { return }
        let reason: String
        if model.entities.isEmpty {
            reason = "The model has no entities. Check that the program was shipped with its resources."
        } else if let bundle = model.files.unmarkedBundle {
            reason =
                "The model \(bundle.path) does not say which of its versions is current. Choose one in Xcode's File "
                + "inspector or in its .xccurrentversion, or load one version by its own URL."
        } else {
            return
        }
        let stored = try storedVersion()
        guard stored?.hashes != model.entityVersionHashesByName else { return }
        throw try error(stored == nil ? .storeOpen : .incompatibleVersionHash, reason)
    }

    func refuseUnrelatedModels(in legs: [MigrationLeg]) throws {
        guard let leg = legs.first(where: \.joinsUnrelatedModels) else { return }
        throw try error(
            .incompatibleVersionHash,
            "The model shares no entity with the store, which has \(leg.source.hashes.keys.sorted().joined(separator: ", ")). "
                + "A migration would drop every object. Check the store's URL, or give renamed entities a renaming identifier."
        )
    }

    func returnError() throws -> NSError {
        try error(
            .incompatibleVersionHash,
            "The store is of a later version of the model, and is not migrated back. Use the newer model. To go back "
                + "on purpose, name the version to `coredata migrate --to` or to ModelVersions.")
    }

    func missingSourceError() throws -> NSError {
        try error(
            .missingSourceModel,
            "No version of the model fits the store, and it carries none of its own. Add the version that wrote it.")
    }
}

extension SQLiteMigration.Step {
    /// Nil unless the step is inferred.
    fileprivate var difference: SchemaDifference? {
        guard case .infer(let difference) = self else { return nil }
        return difference
    }
}
