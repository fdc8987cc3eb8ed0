import OpenCoreDataSchema
import OpenCoreDataStorage

/// Lets a program go on with its own version of the model, after a later release has added to the store.
///
/// It reads the later tables through a layout of its own schema. What it writes is translated, so that the defaults, derived
/// values and history of the later version stay right.
struct LaterVersion: Sendable {
    let schema: Schema
    let host: StoreMapping
    /// By the index of an entity, and by the `id` of a property.
    private let entities: [Entity]
    private let properties: [Property?]
    /// By the index of a later entity: the same one, or else its nearest ancestor that is known.
    private let ownEntities: [Entity?]
    private let ownProperties: [Property: Property]

    var hostSchema: Schema { host.layout.schema }

    init?(of schema: Schema, host: StoreMapping) {
        let later = host.layout.schema
        guard later.onlyAdds(to: schema) else { return nil }
        (self.schema, self.host) = (schema, host)
        entities = schema.entities.compactMap { later.entity(named: $0.name) }
        properties = schema.properties.map { [entities] in
            $0.isStored ? entities[$0.owner].property(named: $0.name) : nil
        }
        ownEntities = later.entities.map { entity in
            sequence(first: entity) { $0.parent.map { later.entities[$0] } }.lazy.compactMap {
                schema.entity(named: $0.name)
            }.first
        }
        ownProperties = Dictionary(
            uniqueKeysWithValues: zip(properties, schema.properties).compactMap { later, own in later.map { ($0, own) }
            })
    }

    var layout: Layout {
        let tables = host.layout
        let layout = Layout(empty: schema, numbers: entities.map { tables.numbers[$0.index] }, order: AttributeOrder())
        layout.cells = properties.map { $0.flatMap { tables.cells[$0.id] } }
        layout.memberships = properties.map { $0.flatMap(tables.membership) }
        layout.indexed = Set(tables.indexed.compactMap(own))
        for case (let later, let own?) in zip(hostSchema.entities, ownEntities) where later.name != own.name {
            layout.laterNumbers[own.index, default: []].append(tables.numbers[later.index])
        }
        return layout
    }

    func later(_ entity: Int) -> Entity { entities[entity] }

    func later(_ property: Property) -> Property {
        guard let later = properties[property.id] else {
            preconditionFailure("A later version has every stored property.")
        }
        return later
    }

    func own(_ property: Property) -> Property? { ownProperties[property] }

    /// Nil for an object of a new hierarchy.
    func own(_ key: ObjectKey) -> ObjectKey? {
        ownEntities[key.entity].map { ObjectKey(entity: $0.index, number: key.number) }
    }

    /// Without the entities and properties that are new.
    func own(_ transaction: HistoryTransaction) -> HistoryTransaction {
        var result = transaction
        result.changes = transaction.changes.compactMap { change in
            guard let key = own(change.key) else { return nil }
            var known = HistoryChange(change.kind, key)
            (known.number, known.properties) = (change.number, change.properties.compactMap(own))
            for (attribute, value) in change.tombstone {
                if let attribute = own(attribute) { known.tombstone[attribute] = value }
            }
            return known
        }
        return result
    }
}

extension Schema {
    /// Whether a program with the earlier schema can read and write a store of this one, and leave it valid.
    package func onlyAdds(to earlier: Schema) -> Bool {
        earlier.entities.allSatisfy { old in
            guard let new = entity(named: old.name), new.definition.parent == old.definition.parent,
                new.definition.isAbstract == old.definition.isAbstract,
                Set(new.definition.uniquenessConstraints) == Set(old.definition.uniquenessConstraints)
            else { return false }
            let kept = old.properties.filter { $0.isStored && $0.owner == old.index }
            let isKept = kept.allSatisfy { former in
                guard let property = new.property(named: former.name), property.owner == new.index else { return false }
                return property.definition.versionHash(entityName: new.name)
                    == former.definition.versionHash(entityName: old.name)
                    && property.attribute?.derivation == former.attribute?.derivation
            }
            return isKept
                && new.ownProperties.allSatisfy { property in
                    !property.isStored || old.property(named: property.name)?.isStored == true
                        || property.definition.isOptional
                        || property.isDerived || property.hasCell && !storedDefault(of: property).isNull
                }
        }
    }

    /// What a new object's cell holds unless it is given a value.
    package func storedDefault(of property: Property) -> Value {
        property.kind == .attribute ? Value(defaultValue(of: property), storedAs: property.type) ?? .null : .null
    }
}
