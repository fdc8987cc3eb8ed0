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
