extension SchemaDifference {
    /// What differs for a store, by entity. Transient properties, defaults and validation rules are left out.
    ///
    /// It is never empty when the version hashes differ.
    package var changes: [SchemaChange] {
        let removals = source.entities.filter { successor(of: $0) == nil }.map {
            $0.definition.isAbstract
                ? SchemaChange($0.name, "is removed") : SchemaChange($0.name, "is removed, with its objects", .drops)
        }
        let all =
            destination.entities.flatMap { changes(of: $0) + propertyChanges(of: $0) }
            + source.properties.compactMap(removal) + removals
        guard !all.isEmpty else {
            // Such as the name of a transient inverse, or the order within a uniqueness constraint.
            return destination.entities.filter { source.entityHashes[$0.name] != destination.entityHashes[$0.name] }
                .map { SchemaChange($0.name, "has another version hash, though its data are stored as before") }
        }
        var seen: Set<SchemaChange> = []
        return all.filter { seen.insert($0).inserted }
            .sorted { $0.subject.prefix { $0 != "." } < $1.subject.prefix { $0 != "." } }
    }

    private func changes(of entity: Entity) -> [SchemaChange] {
        var changes: [SchemaChange] = []
        func note(_ summary: String, _ effect: SchemaChange.Effect = .keeps) {
            changes.append(SchemaChange(entity.name, summary, effect))
        }
        let families = Dictionary(grouping: entity.parent == nil ? origins(under: entity) : [], by: \.root)
        if families.count > 1 {
            let names = families.values.map { $0[0].name }.sorted().joined(separator: " and ")
            note("joins \(names) in one hierarchy, and entities with no common parent cannot be joined", .prevents)
        }
        guard let origin = origin(of: entity) else { return changes + [SchemaChange(entity.name, "is added")] }
        if origin.name != entity.name { note("is renamed from \(origin.name)") }
        let (formerParent, parent) = (origin.parent.map { source.entities[$0] }, entity.parent)
        if formerParent.map({ successor(of: $0)?.index ?? -1 }) != parent {
            note(parent.map { "gets the parent \(destination.entities[$0].name)" } ?? "no longer has a parent")
        }
        if origin.definition.isAbstract != entity.definition.isAbstract {
            note(entity.definition.isAbstract ? "becomes abstract" : "is no longer abstract")
        }
        if origin.definition.versionHashModifier ?? "" != entity.definition.versionHashModifier ?? "" {
            note("has another hash modifier")
        }
        let constraints = entity.uniquenessConstraints.map { Set($0.map { self.origin(of: $0, in: entity) }) }
        let formerConstraints = origin.uniquenessConstraints.map { Set<Property?>($0) }
        for (properties, origins) in zip(entity.uniquenessConstraints, constraints)
        where !formerConstraints.contains(origins) {
            note("becomes unique by \(properties.names), so no two objects may share that", .depends)
        }
        for properties in origin.uniquenessConstraints where !constraints.contains(Set(properties)) {
            note("is no longer unique by \(properties.names)")
        }
        return changes
    }

    private func propertyChanges(of entity: Entity) -> [SchemaChange] {
        guard let former = origin(of: entity) else { return [] }
        return entity.properties.filter(\.isStored).flatMap { property in
            let subject = destination.qualifiedName(of: property)
            var notes: [(String, SchemaChange.Effect)]
            if let origin = origin(of: property, in: entity) {
                notes = self.notes(on: property, formerly: origin)
                // An object of a sub-entity keeps the value wherever the property is declared.
                if successor(of: source.owner(of: origin))?.index != property.owner {
                    notes.append(("moves from \(source.owner(of: origin).name)", .keeps))
                }
            } else {
                let existed = destination.entities[destination.owner(of: property).subtree]
                    .contains { origin(of: property, in: $0) != nil }
                notes = existed ? [] : [("is added as \(destination.kindName(of: property))", .keeps)]
            }
            let hasDefault = destination.defaultValue(of: property) != .null
            if isNewlyRequired(property, in: entity), !former.definition.isAbstract, !hasDefault {
                let lack = property.kind == .toOne ? "" : " and has no default"
                notes.append(("is required\(lack), so every stored object must have a value already", .depends))
            }
            return notes.map { SchemaChange(subject, $0, $1) }
        }
    }

    private func notes(on property: Property, formerly origin: Property) -> [(String, SchemaChange.Effect)] {
        var notes: [(String, SchemaChange.Effect)] = []
        if origin.ownName != property.ownName { notes.append(("is renamed from \(origin.ownName)", .keeps)) }
        if origin.definition.isOptional != property.definition.isOptional {
            notes.append((property.definition.isOptional ? "becomes optional" : "is no longer optional", .keeps))
        }
        if origin.definition.versionHashModifier ?? "" != property.definition.versionHashModifier ?? "" {
            notes.append(("has another hash modifier", .keeps))
        }
        if let old = origin.attribute, let new = property.attribute {
            return notes + Self.notes(on: new, formerly: old)
        }
        guard let old = origin.relationship, let new = property.relationship else {
            let kinds = "\(source.kindName(of: origin)) to \(destination.kindName(of: property))"
            return notes + [("changes from \(kinds), and values cannot be converted by inference", .prevents)]
        }
        if successor(of: source.destination(of: origin))?.index != property.destination {
            let summary = "leads to \(new.destination ?? "") instead of \(old.destination ?? "")"
            let strays = strays(of: property, formerly: origin).filter { !$0.definition.isAbstract }.map(\.name)
            let condition = ", so it may hold no \(strays.joined(separator: " or "))"
            notes.append(strays.isEmpty ? (summary, .keeps) : (summary + condition, .depends))
        }
        if old.isToMany, !new.isToMany {
            notes.append(("becomes to-one, so no object may have more than one member", .depends))
        } else if old.isToMany != new.isToMany {
            notes.append(("becomes to-many", .keeps))
        } else if (old.minCount, old.maxCount) != (new.minCount, new.maxCount) {
            notes.append(("has other limits on its count", .keeps))
        }
        if origin.isOrdered != property.isOrdered {
            notes.append(property.isOrdered ? ("becomes ordered", .keeps) : ("loses its order", .drops))
        }
        return notes + inverseNotes(on: property, formerly: origin)
    }

    private func inverseNotes(on property: Property, formerly origin: Property) -> [(String, SchemaChange.Effect)] {
        let (former, inverse) = (source.storedInverse(of: origin), destination.storedInverse(of: property))
        let continued = former.flatMap { successor(of: $0, in: source.destination(of: origin)) }
        guard continued != inverse || (former == nil) != (inverse == nil) else { return [] }
        let summary = inverse.map { "gets the inverse \(destination.qualifiedName(of: $0))" } ?? "loses its inverse"
        // Without a to-many inverse, a store has room for one owner of each member.
        let hadRoom = former?.kind == .toMany || former == nil && origin.kind == .toOne
        let hasRoom = inverse?.kind == .toMany || inverse == nil && property.kind == .toOne
        return [
            hadRoom && !hasRoom ? (summary + ", so no member may belong to two objects", .depends) : (summary, .keeps)
        ]
    }

    private static func notes(on new: AttributeDefinition, formerly old: AttributeDefinition)
        -> [(String, SchemaChange.Effect)]
    {
        var notes: [(String, SchemaChange.Effect)] = []
        if old.derivation != new.derivation {
            let isReplaced = old.derivation == nil
            let summary = isReplaced ? "becomes derived, which replaces its values" : "is derived in another way"
            notes.append((new.derivation == nil ? "is no longer derived" : summary, isReplaced ? .drops : .keeps))
        }
        if old.type != new.type {
            notes.append(Self.note(onChangeFrom: old.type, to: new.type))
        }
        if old.allowsExternalStorage != new.allowsExternalStorage {
            notes.append(("\(new.allowsExternalStorage ? "may" : "may no longer") be stored externally", .keeps))
        }
        if old.isPreservedOnDeletion != new.isPreservedOnDeletion {
            notes.append(("is \(new.isPreservedOnDeletion ? "now" : "no longer") preserved after deletion", .keeps))
        }
        return notes
    }

    private static func note(onChangeFrom old: AttributeType, to new: AttributeType) -> (String, SchemaChange.Effect) {
        let summary = "changes from \(old.name) to \(new.name)"
        guard old.isNumeric, new.isNumeric else {
            return (summary + ", and inference changes a type only from one number to another", .prevents)
        }
        return new.fitsEveryValue(of: old)
            ? (summary, .keeps) : (summary + ", so every stored value must fit that", .depends)
    }

    /// Nil if every entity that had the property, and lives on, still has it.
    private func removal(of property: Property) -> SchemaChange? {
        guard property.isStored else { return nil }
        let holders = source.entities[source.owner(of: property).subtree].filter { successor(of: $0) != nil }
        let losers = holders.filter { entity in
            // The removal of a composite stands for that of its elements.
            let isInRemoved =
                property.container.map { successor(of: source.properties[$0], in: entity) == nil } ?? false
            return successor(of: property, in: entity) == nil && !isInRemoved
        }
        let concrete = losers.filter { !$0.definition.isAbstract }.map(\.name)
        let isWhole = losers.count == holders.count
        guard !losers.isEmpty, isWhole || !concrete.isEmpty else { return nil }
        let subject = source.qualifiedName(of: property)
        let summary = isWhole ? "is removed" : "is removed from \(concrete.joined(separator: ", "))"
        let inverse = source.storedInverse(of: property)
        let keepsLinks = isWhole && inverse.flatMap { successor(of: $0, in: source.owner(of: $0)) } != nil
        if concrete.isEmpty || property.isDerived { return SchemaChange(subject, summary) }
        if keepsLinks {
            return property.isOrdered
                ? SchemaChange(subject, summary + ", with its order", .drops) : SchemaChange(subject, summary)
        }
        return SchemaChange(subject, summary + ", with its \(property.isRelationship ? "links" : "values")", .drops)
    }
}

extension [Property] {
    fileprivate var names: String { map(\.name).joined(separator: " and ") }
}
