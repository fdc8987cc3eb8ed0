import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// What an entity mapping does.
public enum NSEntityMappingType: UInt, Sendable {
    case undefinedEntityMappingType = 0
    /// A policy class does the work.
    case customEntityMappingType = 1
    /// The entity is new, and has no source objects.
    case addEntityMappingType = 2
    /// The entity's objects are left behind.
    case removeEntityMappingType = 3
    /// The objects are carried over as they are. Properties that have no mapping of their own are copied too.
    case copyEntityMappingType = 4
    /// The property mappings say what becomes of each object.
    case transformEntityMappingType = 5
}

/// Says how the objects of one source entity become objects of a destination entity.
open class NSEntityMapping: NSObject {
    /// Only `copyEntityMappingType` changes what a migration does.
    open var mappingType: NSEntityMappingType = .undefinedEntityMappingType
    /// Nil for an entity that is new.
    open var sourceEntityName: String?
    /// When set, the migration fails unless the source entity has this hash.
    open var sourceEntityVersionHash: Data?
    /// Nil for an entity whose objects are left behind.
    open var destinationEntityName: String?
    /// When set, the migration fails unless the destination entity has this hash.
    open var destinationEntityVersionHash: Data?
    /// Gives the source objects. Nil gives all objects of the source entity, without those of its sub-entities.
    open var sourceExpression: NSExpression?
    /// They run in this order, when an object is made.
    open var attributeMappings: [NSPropertyMapping]?
    /// They run in this order, once all objects are made.
    open var relationshipMappings: [NSPropertyMapping]?
    /// A subclass of `NSEntityMigrationPolicy`, as `Module.Class`, `.Class`, `Class` or its `@objc` name.
    open var entityMigrationPolicyClassName: String?
    /// For policies to read. It has no effect of its own.
    open var userInfo: [AnyHashable: Any]?

    private var givenName: String?

    public override init() {}

    convenience init(_ definition: EntityMappingDefinition) {
        self.init()
        givenName = definition.name
        mappingType = NSEntityMappingType(rawValue: definition.kind.rawValue) ?? .undefinedEntityMappingType
        (sourceEntityName, sourceEntityVersionHash) = (definition.sourceName, definition.sourceHash)
        (destinationEntityName, destinationEntityVersionHash) = (definition.destinationName, definition.destinationHash)
        sourceExpression = definition.sourceExpression.map(NSFetchRequestExpression.face)
        attributeMappings = definition.attributes.map(NSPropertyMapping.init)
        relationshipMappings = definition.relationships.map(NSPropertyMapping.init)
        entityMigrationPolicyClassName = definition.policyClassName
        userInfo = definition.userInfo.publicUserInfo
    }

    /// How expressions and policies refer to it. Until it is set, it is `Source->Destination`.
    open var name: String! {
        get { givenName ?? [sourceEntityName, destinationEntityName].compactMap(\.self).joined(separator: "->") }
        set { givenName = newValue }
    }

    open override var description: String { "<NSEntityMapping \(name ?? "")>" }

    final var definition: EntityMappingDefinition {
        var definition = EntityMappingDefinition(
            name: name ?? "", kind: .init(rawValue: mappingType.rawValue) ?? .undefined)
        (definition.sourceName, definition.sourceHash) = (sourceEntityName, sourceEntityVersionHash)
        (definition.destinationName, definition.destinationHash) = (destinationEntityName, destinationEntityVersionHash)
        definition.sourceExpression = sourceExpression?.tree
        definition.attributes = attributeMappings?.map(\.definition) ?? []
        definition.relationships = relationshipMappings?.map(\.definition) ?? []
        definition.policyClassName = entityMigrationPolicyClassName
        definition.userInfo = .init(userInfo: userInfo)
        return definition
    }
}

/// Says where one property of a destination object gets its value.
open class NSPropertyMapping: NSObject {
    /// The name of the destination's property.
    open var name: String?
    /// It may use `$source`, `$destination`, `$manager`, `$entityMapping`, `$propertyMapping` and `$entityPolicy`.
    /// Nil leaves the property as it is.
    open var valueExpression: NSExpression?
    /// For policies to read. It has no effect of its own.
    open var userInfo: [AnyHashable: Any]?

    public override init() {}

    convenience init(_ definition: PropertyMappingDefinition) {
        self.init()
        name = definition.name
        valueExpression = definition.expression.map(NSFetchRequestExpression.face)
        userInfo = definition.userInfo.publicUserInfo
    }

    open override var description: String { "<NSPropertyMapping \(name ?? "")>" }

    final var definition: PropertyMappingDefinition {
        var definition = PropertyMappingDefinition(name: name ?? "", expression: valueExpression?.tree)
        definition.userInfo = .init(userInfo: userInfo)
        return definition
    }
}
