/// A property of a `Schema`, shared by the entity that declares it and all its descendants.
///
/// Each element of a stored composite is a property too, named by its key path. The composite has no cell, and its
/// leaves have ordinary ones, so code that works on cells need not know of composites.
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
    /// The cell in a row, or -1 for a to-many, composite, transient or fetched property.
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
    /// Whether stores compute the value.
    package let isDerived: Bool
    /// The `id` of the composite that this is an element of.
    package let container: Int?
    /// The direct elements of a stored composite.
    package let elements: [Property]

    init(
        definition: PropertyDefinition, name: String, id: Int, owner: Int, index: Int, nextSlot: Int, destination: Int,
        inverse: Int?, container: Int?, elements: [Property]
    ) {
        self.definition = definition
        self.name = name
        self.id = id
        self.owner = owner
        self.index = index
        self.destination = destination
        self.inverse = inverse
        self.container = container
        self.elements = elements
        switch definition.kind {
        case .attribute(let attribute):
            (kind, type, isOrdered) = (.attribute, attribute.type, false)
            isExternal = attribute.allowsExternalStorage && (type == .binary || type == .transformable)
            isDerived = attribute.derivation != nil
        case .relationship(let relationship):
            (kind, type, isExternal, isDerived) = (relationship.isToMany ? .toMany : .toOne, .objectID, false, false)
            isOrdered = relationship.isOrdered && relationship.isToMany
        case .fetched:
            (kind, type, isOrdered, isExternal, isDerived) = (.fetched, .undefined, false, false, false)
        }
        isStored = !definition.isTransient && kind != .fetched
        slot = isStored && kind != .toMany && type != .composite ? nextSlot : -1
    }

    package var hasCell: Bool { slot >= 0 }

    /// Whether the value is made of other properties. A transient composite is held whole, and is not.
    package var isComposite: Bool { type == .composite && isStored }

    /// The cells that hold the value: a composite's leaves, or the property itself if it has one.
    package var cells: [Property] { hasCell ? [self] : elements.flatMap(\.cells) }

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
