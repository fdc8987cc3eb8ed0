import Foundation
import OpenCoreDataSchema

/// What `SwiftData` needs to know of a store before it makes its model, and to do before it opens it.
extension NSPersistentStoreDescription {
    /// Nil where there is no store yet. The model is nil if the store carries none.
    package final func storedVersion() throws -> (checksum: String, model: ModelDefinition?)? {
        let request = try StoreRequest(type: type, url: url, options: options)
        guard request.isDurable else { return nil }
        return try request.storedVersion().map { ($0.checksum, $0.model?.schema.definition) }
    }

    /// Builds the model's indexes in a store of the same version that lacks some. Hashes do not cover indexes, so
    /// opening would not.
    package final func addIndexes(of model: NSManagedObjectModel) throws {
        func indexes(of version: ModelVersion) -> Set<[String]> {
            Set(version.schema.definition.entities.flatMap { entity in entity.indexes.map { [entity.name, $0.name] } })
        }
        let request = try StoreRequest(type: type, url: url, options: options)
        let target = try ModelVersion(model, name: "the current model")
        guard request.isDurable, !request.isReadOnly, let source = try request.storedVersion()?.model,
            source.hashes == target.hashes, !indexes(of: target).isSubset(of: indexes(of: source))
        else { return }
        _ = try request.migrate([MigrationLeg(from: source, to: target).step], from: source.schema)
    }
}
