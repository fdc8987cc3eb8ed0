import OpenCoreDataSchema

/// Finds the *holders* whose derived value a change set may alter. A holder is an object that has the derived
/// attribute.
extension Derivation {
    /// The holders whose own row or links the changes concern.
    func holders(changedBy changes: ChangeSet, in schema: Schema) -> [ObjectKey] {
        let holders = schema.owner(of: attribute).subtree
        let changed =
            chain.first.map(changes.objects(changing:)) ?? changes.updates.filter { !$0.isOnlyCheck }.map(\.row.key)
        return (changes.inserts.map(\.key) + changed).filter { holders.contains($0.entity) }
    }

    /// For each step along the chain, the objects there that can alter the value of a holder that reaches them.
    func sources(changedBy changes: ChangeSet, in schema: Schema) -> [Source] {
        chain.indices.filter { chain[$0].isRelationship }.map { step in
            let relationship = chain[step]
            var keys = changes.inserts.map(\.key) + changes.deletions.map(\.key)
            if step + 1 < chain.count { keys += changes.objects(changing: chain[step + 1]) }
            if relationship.kind == .toMany, let inverse = schema.storedInverse(of: relationship) {
                keys += changes.objects(changing: inverse)
            }
            let root = schema.destination(of: relationship).root
            return Source(route: Array(chain[...step]), keys: keys.filter { schema.entities[$0.entity].root == root })
        }
    }

    /// The holders that reach any of the sources in the store as it is now.
    func holders(reaching sources: [Source], in reader: some StoreReader) throws -> [ObjectKey] {
        try sources.flatMap { source -> [ObjectKey] in
            let keys = source.keys.filter { !$0.isTemporary }
            guard !keys.isEmpty else { return [] }
            let condition = Dependencies.condition(reaching: keys, along: source.route)
            return try reader.keys(matching: Query(entity: reader.schema.owner(of: attribute), condition: condition))
        }
    }

    /// Objects at the end of a chain of relationships from the holders.
    struct Source {
        let route: [Property]
        var keys: [ObjectKey]
    }
}

extension ChangeSet {
    /// The owners of a to-many's links, or the updated objects that have this cell written.
    fileprivate func objects(changing property: Property) -> [ObjectKey] {
        property.kind == .toMany
            ? links.filter { $0.relationship == property }.map(\.owner)
            : updates.filter { $0.slots.contains(property.slot) }.map(\.row.key)
    }
}
