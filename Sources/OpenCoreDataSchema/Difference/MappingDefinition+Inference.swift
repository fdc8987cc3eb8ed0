import OpenCoreDataFoundation

extension MappingDefinition {
    /// Spells out a difference as the mappings of its entities and properties.
    package init(inferredFrom difference: SchemaDifference) {
        let (source, destination) = (difference.source, difference.destination)
        func mapping(_ kind: EntityMappingDefinition.Kind, from old: Entity?, to new: Entity?)
            -> EntityMappingDefinition
        {
            let name = "IEM_\("\(kind)".capitalized)_\((old ?? new)?.name ?? "")"
            var mapping = EntityMappingDefinition(name: name, kind: kind)
            (mapping.sourceName, mapping.sourceHash) = (old?.name, old.flatMap { source.entityHashes[$0.name] })
            mapping.destinationName = new?.name
            mapping.destinationHash = new.flatMap { destination.entityHashes[$0.name] }
            return mapping
        }
        let continued = destination.entities.map { entity in
            guard let origin = difference.origin(of: entity) else { return mapping(.add, from: nil, to: entity) }
            let isSame = source.entityHashes[origin.name] == destination.entityHashes[entity.name]
            var mapping = mapping(isSame ? .copy : .transform, from: origin, to: entity)
            mapping.sourceExpression = .sourceObjects(of: origin.name)
            for property in entity.topLevelProperties where property.isStored && !property.isDerived {
                let expression = difference.expression(for: property, in: entity)
                let part = PropertyMappingDefinition(name: property.name, expression: expression)
                if property.isRelationship {
                    mapping.relationships.append(part)
                } else {
                    mapping.attributes.append(part)
                }
            }
            if !isSame { mapping.userInfo = difference.propertyNames(of: entity, from: origin) }
            return mapping
        }
        let removed = source.entities.filter { difference.successor(of: $0) == nil }
        self.init(entities: continued + removed.map { mapping(.remove, from: $0, to: nil) })
    }
}

extension SchemaDifference {
    /// The sets by which Apple's inferred mappings say what becomes of an entity's properties.
    fileprivate func propertyNames(of entity: Entity, from old: Entity) -> [String: Constant] {
        let stored = entity.topLevelProperties.filter(\.isStored)
        let kept = Set(stored.compactMap { origin(of: $0, in: entity)?.name })
        let groups = [
            "mappedProperties": stored.filter { origin(of: $0, in: entity) != nil },
            "addedProperties": stored.filter { origin(of: $0, in: entity) == nil },
            "removedProperties": old.topLevelProperties.filter { $0.isStored && !kept.contains($0.name) },
        ]
        return groups.mapValues { .set($0.map { .string($0.name) }) }
    }

    /// Nil for a new property, which starts at its default.
    fileprivate func expression(for property: Property, in entity: Entity) -> ExpressionTree? {
        guard let origin = origin(of: property, in: entity) else { return nil }
        let value = ExpressionTree.sourceValue(origin.name)
        guard !property.isRelationship else { return .destinations(of: value, relationship: origin.name) }
        let fallback = destination.defaultValue(of: property)
        guard fallback != .null, isNewlyRequired(property, in: entity) else { return value }
        return .conditional(.comparison(Comparison(value, .equal, .constant(.null))), .constant(fallback), value)
    }
}
