import CoreData

/// A model of photos in four versions. The second and the fourth are inferred, and the third needs a policy.
package enum Album {
    package static func model(_ version: Int) -> NSManagedObjectModel {
        let photo = NSEntityDescription()
        photo.name = "Photo"
        func add(_ name: String, _ type: NSAttributeDescription.AttributeType, formerly: String? = nil) {
            let attribute = NSAttributeDescription()
            (attribute.name, attribute.type, attribute.isOptional) = (name, type, true)
            attribute.renamingIdentifier = formerly
            attribute.allowsExternalBinaryDataStorage = type == .binaryData
            photo.properties.append(attribute)
        }
        add(version == 1 ? "name" : "title", .string, formerly: "name")
        add("views", .integer64)
        add("image", .binaryData)
        if version < 4 { add("draft", .binaryData) }
        if version > 2 { add("mirror", .binaryData) }
        let model = NSManagedObjectModel()
        model.entities = [photo]
        return model
    }

    package static func versions() throws -> ModelVersions {
        var versions = try ModelVersions((1...4).map(model))
        let mapping = try NSMappingModel.inferredMappingModel(forSourceModel: model(2), destinationModel: model(3))
        mapping.entityMappings[0].entityMigrationPolicyClassName = NSStringFromClass(MirrorPolicy.self)
        try versions.add(mapping, named: "Mirror")
        return versions
    }
}

/// Gives each photo a new value, which is its image twice.
final class MirrorPolicy: NSEntityMigrationPolicy {
    override func begin(_ mapping: NSEntityMapping, with manager: NSMigrationManager) throws {
        if ProcessInfo.processInfo.processName == Probe.name { Probe.say("policy") }
    }

    override func createRelationships(
        forDestination photo: NSManagedObject, in mapping: NSEntityMapping, manager: NSMigrationManager
    ) throws {
        photo.setValue((photo.value(forKey: "image") as? Data).map { $0 + $0 }, forKey: "mirror")
    }
}
