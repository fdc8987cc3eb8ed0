import CoreDataPostgres
import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

extension StoreFile {
    /// Makes an empty store. It never overwrites.
    static func create(path: String, key: EncryptionKey?, schema: Schema, lineage: ModelLineage = ModelLineage()) throws
    {
        let url = try locate(path, for: key)
        guard !url.isFileURL else { return try SQLiteFile.create(url, schema: schema, lineage: lineage, key: key) }
        guard try PostgresServer.contents(at: url) == nil else {
            throw ErrorCode.fileWriteFileExists.error(at: url, "There is a store already.")
        }
        var options = ServerOptions()
        options.lineage = lineage
        try PostgresServer.open(url, schema: schema, options: options).close()
    }

    /// Makes a store that exists only once `fill` has returned. It never overwrites.
    ///
    /// On a server the empty store comes first and stays, and one that is there already is used. `fill` must refuse it
    /// unless it is empty.
    ///
    /// - Parameter source: The file whose permissions the new one gets.
    static func create(
        path: String, from source: URL? = nil, key: EncryptionKey?, schema: Schema, fill: (any Store) throws -> Void
    ) throws {
        let url = try locate(path, for: key)
        guard url.isFileURL else {
            let store = try PostgresServer.open(url, schema: schema, options: ServerOptions())
            defer { store.close() }
            return try fill(store)
        }
        try SQLiteFile.requireVacancy(at: url)
        var options = SQLiteOptions(key: key)
        let draft = try DraftStore(for: url, from: source, schema: schema, options: options)
        options.pragmas = DraftStore.pragmas
        do {
            let store = try SQLiteFile.open(draft.url, schema: schema, options: options)
            defer { store.close() }
            try fill(store)
        }
        try draft.finish()
        try draft.install()
    }

    /// Copies the database as it is, with its history and the tables that the model does not know.
    func copyWhole(
        to path: String, key newKey: EncryptionKey?, modelPath: String?, skip: ((String) -> Void)?,
        progress: @escaping (Double) throws -> Void
    ) throws {
        try SQLiteFile.copy(
            url, toNewFile: Self.locate(path), keys: (key, newKey), schema: modelPath.map { try schema(modelPath: $0) },
            skip: skip, progress: progress)
    }
}
