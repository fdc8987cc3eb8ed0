import CoreDataPostgres
import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A store named on the command line, and the search for the model that it was written with.
struct StoreFile {
    /// A model, and how it compares with the store.
    struct Candidate {
        let definition: ModelDefinition
        /// Nil for the store's model cache.
        let version: ModelFile.Version?
        /// The entities that only one of the two has, or whose hashes differ.
        let differences: [String]

        var fits: Bool { differences.isEmpty }
    }

    let url: URL
    /// Nil unless the store is encrypted.
    let key: EncryptionKey?
    let metadata: StoreMetadata
    /// Nil unless the store is on a server.
    private let serverModel: ModelDefinition?

    var isOnServer: Bool { serverModel != nil }

    init(path: String, key: EncryptionKey? = nil) throws {
        url = try Self.locate(path, for: key)
        self.key = key
        guard !url.isFileURL else {
            (metadata, serverModel) = (try SQLiteFile.metadata(at: url, options: .init(forInspectingWith: key)), nil)
            return
        }
        guard let contents = try PostgresServer.contents(at: url) else {
            throw ErrorCode.fileReadNoSuchFile.error(at: url, "There is no store.")
        }
        (metadata, serverModel) = (contents.metadata, contents.model)
    }

    /// For a command that names several stores, and gives its key to those that are encrypted.
    init(path: String, keyIfNeeded key: EncryptionKey?) throws {
        let url = try Self.locate(path)
        try self.init(path: path, key: url.isFileURL && !SQLiteFile.isDatabase(at: url) ? key : nil)
    }

    /// What a path stands for: a file, the store in a document package, or a store on a server.
    static func locate(_ path: String) throws -> URL {
        if path.hasPrefix("postgres://") || path.hasPrefix("postgresql://") {
            if let url = URL(string: path) { return url }
            // The URL is not repeated, since it may hold a password.
            throw ErrorCode.storeOpen.error("The postgres:// URL cannot be read. Percent-encode its name and password.")
        }
        let url = URL(fileURLWithPath: path)
        let packaged = url.appendingPathComponent("StoreContent/persistentStore")
        return FileManager.default.fileExists(atPath: packaged.path) ? packaged : url
    }

    /// - Throws: An error for a key where the path is that of a store on a server.
    static func locate(_ path: String, for key: EncryptionKey?) throws -> URL {
        let url = try locate(path)
        guard url.isFileURL || key == nil else {
            throw ErrorCode.featureUnsupported.error(at: url, "A store on a server cannot have an encryption key.")
        }
        return url
    }

    /// For a title: the name of the file or the document package, or a server's URL without its secrets.
    static func shortName(of path: String) -> String {
        if let url = try? locate(path), !url.isFileURL { return url.storeName }
        return URL(fileURLWithPath: path).lastPathComponent
    }

    /// The version of the given model that comes closest to the store; without one, the store's own, if it has any.
    func nearestModel(in modelPath: String?) throws -> Candidate? {
        guard let modelPath else { return try cachedModel() }
        let file = try ModelFile(at: URL(fileURLWithPath: modelPath))
        var nearest: Candidate?
        var failure: (any Error)?
        // Of several versions that fit, the current one has the best claim, and then the latest.
        for version in [file.current] + file.versions.reversed().filter({ $0 != file.current }) {
            do {
                let next = candidate(try version.load(), version: version)
                if next.fits { return next }
                if next.differences.count < nearest?.differences.count ?? .max { nearest = next }
            } catch {
                failure = failure ?? error
            }
        }
        // The version that cannot be read may be the one that fits.
        if let failure {
            guard let nearest else { throw failure }
            throw mismatch(with: nearest, note: " A version could not be read: \(failure.localizedDescription)")
        }
        return nearest
    }

    /// Opens the store with the model that fits it.
    func open(modelPath: String?, forWriting: Bool = false) throws -> any Store {
        try open(with: requireModel(in: modelPath), forWriting: forWriting)
    }

    func open(with model: Candidate, forWriting: Bool = false) throws -> any Store {
        guard !isOnServer else {
            var options = ServerOptions()
            (options.isReadOnly, options.createsIfMissing) = (!forWriting, false)
            return try PostgresServer.open(url, schema: schema(of: model), options: options)
        }
        var options = forWriting ? SQLiteOptions(key: key) : readingOptions
        options.createsIfMissing = false
        return try SQLiteFile.open(url, schema: schema(of: model), options: options)
    }

    var readingOptions: SQLiteOptions {
        var options = SQLiteOptions(forInspectingWith: key)
        (options.ignoresVersionHashes, options.keepsStrayValues) = (metadata.entityHashes == nil, true)
        return options
    }

    /// A damaged index would leave links out of a copy, and no read would notice.
    func damage() throws -> String? {
        try isOnServer
            ? nil
            : SQLiteFile.integrity(at: url, key: key).problems.first.map {
                "\(url.path): The store is damaged (\($0)). \"coredata verify\" lists the damage."
            }
    }

    /// The model that fits the store.
    func schema(modelPath: String?) throws -> Schema { try schema(of: requireModel(in: modelPath)) }

    private func schema(of model: Candidate) throws -> Schema {
        guard model.fits else { throw mismatch(with: model) }
        return try Schema(model.definition, file: model.version?.url ?? url)
    }

    private func requireModel(in modelPath: String?) throws -> Candidate {
        guard let model = try nearestModel(in: modelPath) else {
            throw ErrorCode.storeOpen.error(file: url, "The store holds no model. \(Self.advice)")
        }
        return model
    }

    func mismatch(with model: Candidate, note: String = "") -> NSError {
        let names = model.differences.joined(separator: ", ")
        let message =
            model.version.map {
                "The store was written with another model. The nearest version, \($0.url.path), differs in: \(names)."
            } ?? "The store's model cache does not fit it, and differs in: \(names). \(Self.advice)"
        return ErrorCode.incompatibleVersionHash.error(at: url, message + note)
    }

    static let advice: String = "Pass --model with the app's .xcdatamodeld, .xcdatamodel, .momd or .mom."

    private func cachedModel() throws -> Candidate? {
        do {
            return try (serverModel ?? SQLiteFile.cachedModel(at: url, key: key)).map { candidate($0, version: nil) }
        } catch {
            throw ErrorCode.storeOpen.error("\(error.localizedDescription) \(Self.advice)")
        }
    }

    func candidate(_ definition: ModelDefinition, version: ModelFile.Version?) -> Candidate {
        guard let stored = metadata.entityHashes else {
            // Without metadata, all that can be asked of a model is that the store has its tables and columns.
            let store = try? SQLiteFile.open(url, schema: Schema(definition), options: readingOptions)
            store?.close()
            return Candidate(definition: definition, version: version, differences: store == nil ? ["its tables"] : [])
        }
        let hashes = definition.entityHashes
        let differences = Set(stored.keys).union(hashes.keys).filter { stored[$0] != hashes[$0] }
        return Candidate(definition: definition, version: version, differences: differences.sorted())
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

extension URL {
    /// A store's place, as it can be shown.
    var storeName: String { isFileURL ? path : withoutSecrets }
}

extension ErrorCode {
    /// An error about a store, whose place opens the message.
    func error(at store: URL, _ message: String) -> NSError {
        store.isFileURL ? error(file: store, message) : error("\(store.storeName): \(message)")
    }
}
