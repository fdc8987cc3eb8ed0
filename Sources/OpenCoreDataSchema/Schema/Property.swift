/// A property of a `Schema`, shared by the entity that declares it and all its descendants.
package final class Property: Sendable, Hashable {
    package enum Kind: Sendable {
        case attribute, toOne, toMany, fetched
    }

    package let definition: PropertyDefinition
    package let name: String
    package let kind: Kind
    /// The position in `Schema.properties`.
    package let id: Int
    /// The entity that declares it.
    package let owner: Int
    /// The position in `Entity.properties`.
    package let index: Int
    /// The cell in a row, or -1 for a to-many, transient or fetched property.
    package let slot: Int
    /// False for transient and fetched properties.
    package let isStored: Bool
    /// The attribute's type; `.objectID` for a relationship.
    package let type: AttributeType
    /// The destination entity, or -1 for anything but a relationship.
    package let destination: Int
    /// The `id` of the inverse relationship.
    package let inverse: Int?
    package let isOrdered: Bool
    /// Whether a store may keep the value in a file of its own.
    package let isExternal: Bool

    init(
        definition: PropertyDefinition, id: Int, owner: Int, index: Int, nextSlot: Int, destination: Int, inverse: Int?
    ) {
        self.definition = definition
        name = definition.name
        self.id = id
        self.owner = owner
        self.index = index
        self.destination = destination
        self.inverse = inverse
        switch definition.kind {
        case .attribute(let attribute):
            (kind, type, isOrdered) = (.attribute, attribute.type, false)
            isExternal = attribute.allowsExternalStorage && (type == .binary || type == .transformable)
        case .relationship(let relationship):
            (kind, type, isExternal) = (relationship.isToMany ? .toMany : .toOne, .objectID, false)
            isOrdered = relationship.isOrdered && relationship.isToMany
        case .fetched:
            (kind, type, isOrdered, isExternal) = (.fetched, .undefined, false, false)
        }
        isStored = !definition.isTransient && kind != .fetched
        slot = isStored && kind != .toMany ? nextSlot : -1
    }

    package var hasCell: Bool { slot >= 0 }

    package var isRelationship: Bool { kind == .toOne || kind == .toMany }

    package var attribute: AttributeDefinition? {
        guard case .attribute(let attribute) = definition.kind else { return nil }
        return attribute
    }

    package var relationship: RelationshipDefinition? {
        guard case .relationship(let relationship) = definition.kind else { return nil }
        return relationship
    }

    package static func == (left: Property, right: Property) -> Bool { left === right }

    package func hash(into hasher: inout Hasher) { hasher.combine(id) }
}
