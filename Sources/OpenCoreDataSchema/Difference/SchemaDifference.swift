import Foundation
import OpenCoreDataFoundation

/// Which entities and stored properties of one version of a model continue those of another.
///
/// Properties are matched for each entity by itself, inherited ones included, so one can move up or down a hierarchy.
package struct SchemaDifference: Sendable {
    package let source: Schema
    package let destination: Schema
    /// By the destination's entities.
    private let origins: [Entity?]
    private let propertyOrigins: [[Property: Property]]
    /// By the source's entities.
    private let successors: [Entity?]

    /// - Parameter isForEmptyStore: Whether a change that cannot be inferred counts as a removal and an addition.
    package init(from source: Schema, to destination: Schema, isForEmptyStore: Bool = false) {
        self.source = source
        self.destination = destination
        let named = destination.entities.origins(among: source.entities)
        origins = zip(destination.entities, named).map { entity, origin in
            let first = named[destination.root(of: entity).subtree].lazy.compactMap(\.self).first
            return isForEmptyStore && origin?.root != first?.root ? nil : origin
        }
        var successors = [Entity?](repeating: nil, count: source.entities.count)
        for case (let entity, let origin?) in zip(destination.entities, origins) { successors[origin.index] = entity }
        self.successors = successors
        propertyOrigins = zip(destination.entities, origins).map { entity, origin in
            Self.match(entity.topLevelProperties, with: origin?.topLevelProperties ?? [])
                .filter { !isForEmptyStore || $0.type == $1.type || $0.type.isNumeric && $1.type.isNumeric }
        }
    }

    package func origin(of entity: Entity) -> Entity? { origins[entity.index] }

    package func successor(of entity: Entity) -> Entity? { successors[entity.index] }

    /// Where the objects of a destination entity had this property's values.
    package func origin(of property: Property, in entity: Entity) -> Property? {
        propertyOrigins[entity.index][property]
    }

    /// Where the objects of a source entity will have this property's values.
    package func successor(of property: Property, in entity: Entity) -> Property? {
        successor(of: entity).flatMap { propertyOrigins[$0.index].first { $0.value == property }?.key }
    }

    /// The source entities whose objects become those of a destination entity or its descendants.
    package func origins(under entity: Entity) -> [Entity] { origins[entity.subtree].compactMap(\.self) }

    /// The source entities whose objects live on, but can no longer be members of a relationship that was given
    /// another destination.
    package func strays(of relationship: Property, formerly origin: Property) -> [Entity] {
        let (former, present) = (source.destination(of: origin), destination.destination(of: relationship))
        guard successor(of: former) !== present else { return [] }
        return source.entities[former.subtree].filter {
            successor(of: $0).map { !present.subtree.contains($0.index) } ?? false
        }
    }

    /// Whether the objects of a destination entity must have a value that they may have been without.
    package func isNewlyRequired(_ property: Property, in entity: Entity) -> Bool {
        guard property.hasCell, !property.isDerived, destination.isRequired(property) else { return false }
        return origin(of: property, in: entity).map { !source.isRequired($0) || !$0.hasCell } ?? true
    }

    /// The same for a composite as a whole.
    package func isNewlyRequired(composite: Property, in entity: Entity) -> Bool {
        destination.isRequired(composite) && origin(of: composite, in: entity).map(source.isRequired) != true
    }

    /// - Throws: An error that names each change for which no mapping can be inferred, and the rule.
    package func requireInferable() throws {
        let obstacles = changes.filter { $0.effect == .prevents }.map(\.description)
        guard !obstacles.isEmpty else { return }
        throw ErrorCode.inferredMappingModel.error(
            "No mapping can be inferred. \(obstacles.joined(separator: " ")) Write a mapping model for this step.")
    }

    private static func match(_ properties: [Property], with older: [Property]) -> [Property: Property] {
        let stored = properties.filter(\.isStored)
        var matches: [Property: Property] = [:]
        for case (let property, let origin?) in zip(stored, stored.origins(among: older.filter(\.isStored))) {
            // The store computes the value again, so nothing is lost with the old one.
            if origin.isDerived, origin.type != property.type { continue }
            matches[property] = origin
            matches.merge(match(property.elements, with: origin.elements)) { own, _ in own }
        }
        return matches
    }
}

extension Schema {
    /// An element of a composite is required only if the composite is.
    fileprivate func isRequired(_ property: Property) -> Bool {
        !property.definition.isOptional && property.container.map { isRequired(properties[$0]) } ?? true
    }
}
