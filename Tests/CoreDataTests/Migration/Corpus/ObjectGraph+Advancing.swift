import CoreData

extension ObjectGraph {
    /// What the next version should hold, by names and renaming identifiers alone.
    func advanced(to next: NSManagedObjectModel) -> ObjectGraph {
        var successors: [String: NSEntityDescription] = [:]
        for entity in next.entities {
            if let name = entity.origin(among: model.entities)?.name { successors[name] = entity }
        }
        func successor(of key: Key) -> Key? { successors[key.entity]?.name.map { Key(entity: $0, number: key.number) } }

        var result = ObjectGraph(model: next)
        var newInverses: [(owner: Key, name: String, member: Key)] = []
        for old in model.entities {
            guard let name = old.name, let entity = successors[name] else { continue }
            let attributes = entity.storedAttributes.map {
                (attribute: $0, origin: $0.origin(among: old.storedAttributes)?.name)
            }
            let relationships = entity.storedRelationships.compactMap { relationship in
                relationship.origin(among: old.storedRelationships).map { (relationship, $0) }
            }
            for key in keys(name) {
                let newKey = Key(entity: entity.name ?? "", number: key.number)
                var node = Node()
                for (attribute, origin) in attributes {
                    let fallback = origin == nil || !attribute.isOptional ? attribute.defaultValue : nil
                    node.values[attribute.name] = origin.flatMap { self[key, $0] } ?? Constant(stored: fallback)
                }
                for (relationship, origin) in relationships {
                    let members = members(origin.name, of: key).compactMap(successor)
                    if !members.isEmpty {
                        node.links[relationship.name] = origin.isOrdered ? members : members.sorted()
                    }
                    guard let inverse = relationship.inverseRelationship, !inverse.isTransient,
                        inverse.origin(among: origin.destinationEntity?.storedRelationships ?? []) == nil
                    else { continue }
                    newInverses += members.map { ($0, inverse.name, newKey) }
                }
                result.nodes[newKey] = node
            }
        }
        for (owner, name, member) in newInverses.sorted(by: { $0.member < $1.member })
        where !result.members(name, of: owner).contains(member) {
            result.nodes[owner]?.links[name, default: []].append(member)
        }
        return result
    }
}

private protocol Versioned {
    var currentName: String? { get }
    var renamingIdentifier: String? { get }
}

extension Versioned {
    private var identity: String? { renamingIdentifier?.isEmpty == false ? renamingIdentifier : currentName }

    fileprivate func origin(among older: [Self]) -> Self? {
        older.first { $0.identity == identity } ?? older.first { $0.currentName == identity }
            ?? older.first { $0.currentName == currentName }
    }
}

extension NSEntityDescription: Versioned {
    fileprivate var currentName: String? { name }
}

extension NSPropertyDescription: Versioned {
    fileprivate var currentName: String? { name }
}
