import OpenCoreDataSchema

/// What keeps derived values right where several saves run at once.
///
/// A value that reads only its own row needs nothing. One that reads through a single relationship with an inverse needs a
/// lock on the row that holds it, because a save that changes such a link writes both its ends. For any other, a save could
/// miss an object that another save is linking, so the saves that concern it take turns.
extension Derivations {
    /// The stored objects whose derived values read what the changes write.
    package func holders(readingFrom changes: ChangeSet, in reader: some StoreReader) throws -> [ObjectKey] {
        try all.flatMap { try $0.holders(reaching: $0.sources(changedBy: changes, in: reader.schema), in: reader) }
    }

    package func needsTurn(for changes: ChangeSet, in schema: Schema) -> Bool {
        all.contains { derivation in
            let links = derivation.chain.filter(\.isRelationship)
            guard let first = links.first else { return false }
            if derivation.chain.last?.isDerived == true {
                let keys = changes.inserts.map(\.key) + changes.updates.map(\.row.key) + changes.deletions.map(\.key)
                return keys.contains { concern(schema.entities[$0.entity]) }
            }
            guard links.count > 1 || schema.storedInverse(of: first).flatMap(schema.storedInverse) != first else {
                return false
            }
            return !derivation.holders(changedBy: changes, in: schema).isEmpty
                || derivation.sources(changedBy: changes, in: schema).contains { !$0.keys.isEmpty }
        }
    }
}
