import Foundation
import OpenCoreDataFoundation

/// A checked model with every name resolved to an index, so that per-row code never looks one up.
package final class Schema: Sendable {
    package let definition: ModelDefinition
    /// In Apple's numbering order: roots by name ignoring case, each followed by its descendants, depth first.
    package let entities: [Entity]
    /// Every declared property, at its `id`.
    package let properties: [Property]
    private let entitiesByName: [String: Entity]
    private let cachedHashes: Lock<[String: Data]?> = Lock(nil)

    /// - Throws: An error naming the entity and property that make the model unusable.
    package init(_ definition: ModelDefinition) throws {
        var builder = SchemaBuilder(definition)
        (entities, properties) = try builder.build()
        self.definition = definition
        entitiesByName = Dictionary(uniqueKeysWithValues: entities.map { ($0.name, $0) })
    }

    /// Entity name to version hash, computed on first use.
    package var entityHashes: [String: Data] {
        cachedHashes.withLock { cached in
            let hashes = cached ?? definition.entityHashes
            cached = hashes
            return hashes
        }
    }

    /// The value of `NSStoreModelVersionChecksumKey`.
    package var versionChecksum: String { entityHashes.versionChecksum }

    /// The value of `NSStoreModelVersionHashesDigest`.
    package var hashesDigest: String { entityHashes.hashesDigest }

    package var hasCompositeAttributes: Bool { properties.contains(where: \.isComposite) }

    package func entity(named name: String) -> Entity? { entitiesByName[name] }

    /// - Throws: An error that names the nearest entity.
    package func requireEntity(named name: String) throws -> Entity {
        if let entity = entitiesByName[name] { return entity }
        let hint = Suggestion.sentence(for: name, among: entitiesByName.keys)
        throw ErrorCode.general.error("The model has no entity named \"\(name)\".\(hint)")
    }

    package func root(of entity: Entity) -> Entity { entities[entity.root] }

    package func owner(of property: Property) -> Entity { entities[property.owner] }

    package func destination(of relationship: Property) -> Entity { entities[relationship.destination] }

    package func inverse(of relationship: Property) -> Property? { relationship.inverse.map { properties[$0] } }

    /// The outermost composite that holds an element. Any other property is returned as it is.
    package func topLevel(of property: Property) -> Property {
        property.container.map { topLevel(of: properties[$0]) } ?? property
    }

    /// The inverse as a store sees it: a transient one does not count.
    package func storedInverse(of relationship: Property) -> Property? {
        inverse(of: relationship).flatMap { $0.isStored ? $0 : nil }
    }

    /// Such as `an attribute of type String`, for messages.
    package func kindName(of property: Property) -> String {
        switch property.kind {
        case .attribute: "an attribute of type \(property.type.name)"
        case .toOne: "a to-one relationship to \(destination(of: property).name)"
        case .toMany:
            "\(property.isOrdered ? "an ordered" : "a to-many") relationship to \(destination(of: property).name)"
        case .fetched: "a fetched property"
        }
    }

    /// `Entity.property`, for messages.
    package func qualifiedName(of property: Property) -> String { "\(owner(of: property).name).\(property.name)" }
}
