import OpenCoreDataSchema

extension ChangeSet {
    /// Takes the deletions out, for a later transaction. The change set still fails wherever it would have failed.
    ///
    /// An object stays among the deletions if another one takes over its key or its unique values, since the two
    /// cannot be stored side by side.
    package mutating func postponeDeletions(reading reader: any StoreReader) throws -> [Deletion] {
        let schema = reader.schema
        let versions = Dictionary(deletions.map { ($0.key, $0.version) }) { first, _ in first }
        let written = inserts + updates.map(\.row)
        let returning = Set(inserts.map(\.key))
        var kept = try reader.rows(inAnyHierarchy: deletions.map(\.key)).filter {
            versions[$0.key] == $0.version && !returning.contains($0.key)
        }
        for entity in schema.entities {
            for constraint in entity.uniquenessConstraints {
                func values(of row: Row) -> [Value]? {
                    let values = entity.subtree.contains(row.key.entity) ? constraint.map { row[$0.slot] } : nil
                    // A derived value is not known until the save, so assume that it clashes.
                    return constraint.contains(where: \.isDerived)
                        ? values.map { _ in [] } : values?.contains(where: \.isNull) == true ? nil : values
                }
                let taken = Set(written.compactMap(values))
                kept.removeAll { values(of: $0).map(taken.contains) == true }
            }
        }
        let keys = Set(kept.map(\.key))
        deletions.removeAll { keys.contains($0.key) }
        updates += kept.map { Update(row: $0, slots: [], isOnlyCheck: true) }
        links += try releases(by: kept.map(\.key), reading: reader)
        return kept.map { Deletion(key: $0.key, version: $0.version + 1) }
    }

    /// A member of a to-many without an inverse can have one owner only, so it has to leave an owner that stays for now.
    private func releases(by owners: [ObjectKey], reading reader: any StoreReader) throws -> [Link] {
        let schema = reader.schema
        let gains = links.filter { !$0.added.isEmpty && schema.storedInverse(of: $0.relationship) == nil }
        return try Dictionary(grouping: gains, by: \.relationship).flatMap { relationship, gains in
            let moved = Set(gains.flatMap(\.added))
            let former = owners.filter { schema.owner(of: relationship).subtree.contains($0.entity) }
            return zip(former, try reader.memberKeys(of: relationship, owners: former))
                .map { Link(relationship: relationship, owner: $0, added: [], removed: $1.filter(moved.contains)) }
                .filter { !$0.removed.isEmpty }
        }
    }
}

extension Store {
    /// Writes the deletions that `postponeDeletions` took out. Their save has been committed, so they win over any edit
    /// that came in between.
    package func save(postponed deletions: [ChangeSet.Deletion], as author: Author) throws -> KeyAssignment {
        var changes = ChangeSet()
        (changes.deletions, changes.author) = (deletions, author)
        while true {
            do {
                return try save(changes)
            } catch SaveConflict.versions {
                changes.deletions = try rows(inAnyHierarchy: deletions.map(\.key)).map {
                    ChangeSet.Deletion(key: $0.key, version: $0.version)
                }
            }
        }
    }
}

extension StoreReader {
    fileprivate func rows(inAnyHierarchy keys: [ObjectKey]) throws -> [Row] {
        try Dictionary(grouping: keys) { schema.entities[$0.entity].root }.sorted { $0.key < $1.key }
            .flatMap { try rows(for: $0.value) }
    }
}
