import CoreDataPostgres
import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

extension StoreFile {
    /// Makes an empty store. It never overwrites.
    static func create(path: String, schema: Schema) throws {
        let url = try locate(path)
        guard !url.isFileURL else { return try SQLiteFile.create(url, schema: schema) }
        guard try PostgresServer.contents(at: url) == nil else {
            throw ErrorCode.fileWriteFileExists.error(at: url, "There is a store already.")
        }
        try PostgresServer.open(url, schema: schema, options: ServerOptions()).close()
    }

    /// Makes a store that exists only once `fill` has returned. It never overwrites.
    ///
    /// On a server the empty store comes first and stays, and one that is there already is used. `fill` must refuse it
    /// unless it is empty.
    static func create(path: String, schema: Schema, fill: (any Store) throws -> Void) throws {
        let url = try locate(path)
        guard url.isFileURL else {
            let store = try PostgresServer.open(url, schema: schema, options: ServerOptions())
            defer { store.close() }
            return try fill(store)
        }
        try SQLiteFile.requireVacancy(at: url)
        let draft = try DraftStore(for: url, schema: schema, options: SQLiteOptions())
        var options = SQLiteOptions()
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
    func copyWhole(to path: String, modelPath: String?, progress: @escaping (Double) throws -> Void) throws {
        if modelPath != nil { _ = try schema(modelPath: modelPath) }
        try SQLiteFile.copy(
            url, toNewFile: Self.locate(path), schema: { try schema(modelPath: modelPath) }, progress: progress)
    }

    /// A model's current version, or the model that a store holds.
    static func schema(ofModelOrStore path: String) throws -> Schema {
        let url = try locate(path)
        if !url.isFileURL || SQLiteFile.isDatabase(at: url) { return try StoreFile(path: path).schema(modelPath: nil) }
        let version = try ModelFile(at: url).current
        return try Schema(version.load(), file: version.url)
    }
}

extension Store {
    /// Every store that the tool opens is one.
    func asBulkStore() throws -> any BulkStore {
        guard let store = self as? any BulkStore else {
            throw ErrorCode.featureUnsupported.error("This kind of store cannot be written or checked in bulk.")
        }
        return store
    }
}
