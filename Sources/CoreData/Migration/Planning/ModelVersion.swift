import Foundation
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

}
