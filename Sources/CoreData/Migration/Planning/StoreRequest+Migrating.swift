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
        // A mapping's result goes to a file first, since the tables that it will fill are the ones that it reads.
        var folders: [ScratchFolder] = []
        defer { withExtendedLifetime(folders) {} }
        let steps: [ServerMigrationStep] = steps.map { step in
            switch step {
            case .infer(let difference): .infer(difference)
            case .edit(let edit): .edit { try edit($0, nil) }
            case .rewrite(let destination, let make):
                .rewrite { source, progress in
                    let folder = try ScratchFolder()
                    folders.append(folder)
                    try make(source, folder.storeURL, nil, progress)
                    return try SQLiteFile.open(
                        folder.storeURL, schema: destination, options: SQLiteOptions(forInspectingWith: nil))
                }
            }
        }
        return try server.migrate(address(), from: schema, through: steps, options: serverOptions, progress: progress)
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
