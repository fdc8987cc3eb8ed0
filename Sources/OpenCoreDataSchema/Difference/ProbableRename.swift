/// A removal and an addition that look like a rename whose identifier was forgotten. Inference would drop the data.
package struct ProbableRename: Hashable, Sendable {
    /// `Entity` or `Entity.property`, as the older version has it.
    package let oldSubject: String
    package let newSubject: String
    /// The renaming identifier that would keep the data.
    package let identifier: String
}

extension SchemaDifference {
    /// Nothing is in more than one pair. Of several that could pair up, the most alike do.
    package var probableRenames: [ProbableRename] {
        let entities = Self.pairs(
            source.entities.filter { successor(of: $0) == nil && !$0.definition.isAbstract },
            destination.entities.filter { origin(of: $0) == nil && !$0.definition.isAbstract }, by: likeness)
        let properties = destination.entities.flatMap { renamedProperties(of: $0, renamedEntities: entities) }
        let all =
            entities.map { ProbableRename(oldSubject: $0.name, newSubject: $1.name, identifier: $0.firstName) }
            + properties.map {
                ProbableRename(
                    oldSubject: source.qualifiedName(of: $0), newSubject: destination.qualifiedName(of: $1),
                    identifier: $0.firstName)
            }
        // An inherited property is found once in each sub-entity.
        var seen: Set<ProbableRename> = []
        return all.filter { seen.insert($0).inserted }
    }

    /// Nil unless most of the properties agree. Inherited ones do not count, or all siblings would be alike.
    private func likeness(of old: Entity, to new: Entity) -> Double? {
        func names(_ entity: Entity) -> Set<String> { Set(entity.ownProperties.filter(\.isStored).map(\.name)) }
        let (before, after) = (names(old), names(new))
        let parent = old.parent.flatMap { successor(of: source.entities[$0]) }
        let areBareSiblings = before.isEmpty && after.isEmpty && parent != nil && parent?.index == new.parent
        let share = areBareSiblings ? 1 : before.overlap(with: after)
        return share > 0.5 ? share + old.name.likeness(to: new.name) / 10 : nil
    }

    private func renamedProperties(of entity: Entity, renamedEntities: [(Entity, Entity)]) -> [(Property, Property)] {
        guard let former = origin(of: entity), !former.definition.isAbstract else { return [] }
        let removed = former.properties.filter { property in
            // An inverse that lives on keeps the links, though not their order.
            let inverse = source.storedInverse(of: property).flatMap { successor(of: $0, in: source.owner(of: $0)) }
            return successor(of: property, in: former) == nil && (inverse == nil || property.isOrdered)
        }
        let added = entity.properties.filter { origin(of: $0, in: entity) == nil }
        return Self.pairs(removed.filter(\.holdsOwnData), added.filter(\.holdsOwnData)) { old, new in
            let container = old.container.map { successor(of: source.properties[$0], in: former)?.id ?? -1 }
            guard old.kind == new.kind, old.type == new.type, container == new.container else { return nil }
            if old.isRelationship {
                let target = source.destination(of: old)
                let next = successor(of: target) ?? renamedEntities.first { $0.0 === target }?.1
                guard next?.index == new.destination else { return nil }
            }
            return old.ownName.likeness(to: new.ownName)
        }
    }

    private static func pairs<Part: AnyObject>(_ removed: [Part], _ added: [Part], by likeness: (Part, Part) -> Double?)
        -> [(Part, Part)]
    {
        let candidates = removed.flatMap { old in
            added.compactMap { new in likeness(old, new).map { (old: old, new: new, likeness: $0) } }
        }
        var pairs: [(Part, Part)] = []
        for (old, new, _) in candidates.sorted(by: { $0.likeness > $1.likeness })
        where !pairs.contains(where: { $0 === old || $1 === new }) {
            pairs.append((old, new))
        }
        return pairs
    }
}

extension Renameable {
    /// The renaming identifier that lets a later version match this element in every earlier version.
    fileprivate var firstName: String { renamingIdentifier ?? ownName }
}

extension Property {
    fileprivate var holdsOwnData: Bool { isStored && !isDerived }
}

extension String {
    /// From 0 to 1, by the pairs of neighbouring letters that both have.
    fileprivate func likeness(to other: String) -> Double {
        func neighbours(in name: String) -> Set<String> { Set(zip(name, name.dropFirst()).map { String([$0, $1]) }) }
        return neighbours(in: lowercased()).overlap(with: neighbours(in: other.lowercased()))
    }
}

extension Set {
    /// The part of both sets' members that the other has too.
    fileprivate func overlap(with other: Set) -> Double {
        Double(2 * intersection(other).count) / Double(Swift.max(1, count + other.count))
    }
}
