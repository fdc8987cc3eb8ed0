import OpenCoreDataSchema

/// The properties of an entity in a frozen model, arranged once for look-up.
///
/// Unchecked because it is immutable, and so are the descriptions of a frozen model.
final class PropertyTable: @unchecked Sendable {
    let compiled: Entity
    /// Indexed like `compiled.topLevelProperties`.
    let all: [NSPropertyDescription]
    let byName: [String: NSPropertyDescription]
    let attributes: [String: NSAttributeDescription]
    let relationships: [String: NSRelationshipDescription]

    init(compiled: Entity, properties: [NSPropertyDescription]) {
        self.compiled = compiled
        all = properties
        byName = properties.byName()
        attributes = properties.byName()
        relationships = properties.byName()
    }
}

extension [NSPropertyDescription] {
    /// The properties of one class. Of two with one name, the first is kept.
    func byName<Kind: NSPropertyDescription>() -> [String: Kind] {
        Dictionary(compactMap { $0 as? Kind }.map { ($0.name, $0) }) { first, _ in first }
    }
}

extension [NSEntityDescription] {
    /// The entities that have a name. Of two with one name, the first is kept.
    func byName() -> [String: NSEntityDescription] {
        Dictionary(compactMap { entity in entity.name.map { ($0, entity) } }) { first, _ in first }
    }
}
