import CoreData

/// Builds a model in a few lines. An entity is made when it is first named, with an optional string `name`.
final class ModelBuilder {
    enum Shape {
        case one, many, ordered
    }

    /// One side of a relationship.
    struct Side {
        let entity: String
        let description: NSRelationshipDescription = NSRelationshipDescription()

        init(
            _ entity: String, _ name: String, _ shape: Shape, _ rule: NSDeleteRule = .nullifyDeleteRule,
            configure: (NSRelationshipDescription) -> Void = { _ in }
        ) {
            self.entity = entity
            description.name = name
            description.isOptional = true
            description.maxCount = shape == .one ? 1 : 0
            description.isOrdered = shape == .ordered
            description.deleteRule = rule
            configure(description)
        }
    }

    private var entities: [String: NSEntityDescription] = [:]

    /// Items with a `rank`, and nothing else.
    static var items: ModelBuilder { ModelBuilder().attribute("Item", "rank", .integer64) }

    /// Items that belong to an owner.
    static func owners(_ shape: Shape = .many, rule: NSDeleteRule = .nullifyDeleteRule) -> ModelBuilder {
        items.link(Side("Owner", "items", shape, rule), Side("Item", "owner", .one))
    }

    func entity(_ name: String, _ configure: (NSEntityDescription) -> Void = { _ in }) -> ModelBuilder {
        configure(self[name])
        return self
    }

    func entity(_ name: String, class type: NSManagedObject.Type) -> ModelBuilder {
        entity(name) { $0.managedObjectClassName = NSStringFromClass(type) }
    }

    func entity(_ name: String, parent: String) -> ModelBuilder {
        self[name].properties = []
        return entity(parent) { $0.subentities.append(self[name]) }
    }

    func attribute(
        _ entity: String, _ name: String, _ type: NSAttributeDescription.AttributeType,
        _ configure: (NSAttributeDescription) -> Void = { _ in }
    ) -> ModelBuilder {
        let attribute = NSAttributeDescription()
        attribute.name = name
        attribute.type = type
        attribute.isOptional = true
        configure(attribute)
        self[entity].properties.append(attribute)
        return self
    }

    /// Makes each side the other's inverse. The same side twice is its own inverse.
    func link(_ first: Side, _ second: Side) -> ModelBuilder {
        _ = link(first, to: second.entity)
        if first.description !== second.description { _ = link(second, to: first.entity) }
        first.description.inverseRelationship = second.description
        second.description.inverseRelationship = first.description
        return self
    }

    /// Adds a relationship with no inverse.
    func link(_ side: Side, to destination: String) -> ModelBuilder {
        side.description.destinationEntity = self[destination]
        self[side.entity].properties.append(side.description)
        return self
    }

    func build() -> NSManagedObjectModel {
        let model = NSManagedObjectModel()
        model.entities = entities.sorted { $0.key < $1.key }.map(\.value)
        return model
    }

    subscript(name: String) -> NSEntityDescription {
        if let entity = entities[name] { return entity }
        let entity = NSEntityDescription()
        entity.name = name
        entities[name] = entity
        _ = attribute(name, "name", .string)
        return entity
    }
}
