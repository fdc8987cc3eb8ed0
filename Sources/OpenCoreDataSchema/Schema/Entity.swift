import OpenCoreDataFoundation

/// An entity of a `Schema`. Other entities are named by their index in `Schema.entities`.
package final class Entity: Sendable {
    package let definition: EntityDefinition
    package let name: String
    package let index: Int
    package let parent: Int?
    package let root: Int
    /// This entity and all its descendants.
    package let subtree: Range<Int>
    /// Inherited properties first, so that a property's `index` and `slot` hold in every descendant.
    /// Each composite is followed by its elements.
    package let properties: [Property]
    /// The properties that the model lists for the entity, which leaves out the elements of composites.
    package let topLevelProperties: [Property]
    /// The properties that have a cell in a row (stored attributes, leaves of composites and to-ones), at their `slot`.
    package let cells: [Property]
    /// Stored and transient, inherited ones included.
    package let relationships: [Property]
    /// The constraints declared here. They bind the whole subtree.
    package let uniquenessConstraints: [[Property]]
    private let propertiesByName: [String: Property]

    init(
        definition: EntityDefinition, parent: Int?, root: Int, subtree: Range<Int>, properties: [Property],
        uniquenessConstraints: [[Property]]
    ) {
        self.definition = definition
        name = definition.name
        index = subtree.lowerBound
        self.parent = parent
        self.root = root
        self.subtree = subtree
        self.properties = properties
        topLevelProperties = properties.filter { $0.container == nil }
        cells = properties.filter(\.hasCell)
        relationships = properties.filter(\.isRelationship)
        self.uniquenessConstraints = uniquenessConstraints
        propertiesByName = Dictionary(uniqueKeysWithValues: properties.map { ($0.name, $0) })
    }

    package var hasSubentities: Bool { subtree.count > 1 }

    /// The properties declared here, without inherited ones or elements.
    package var ownProperties: [Property] { topLevelProperties.filter { $0.owner == index } }

    /// An element of a composite is found by its key path.
    package func property(named name: String) -> Property? { propertiesByName[name] }

    /// The message for a key that this entity lacks, naming the nearest real one.
    package func unknownKeyMessage(_ key: String) -> String {
        "The entity \(name) has no property \"\(key)\".\(Suggestion.sentence(for: key, among: propertiesByName.keys))"
    }
}
