import Foundation

extension MappingDefinition {
    /// Whether this is the mapping for exactly these two models.
    package func maps(from source: ModelDefinition, to destination: ModelDefinition) -> Bool {
        func abstract(in model: ModelDefinition) -> Set<String> { Set(model.entities.filter(\.isAbstract).map(\.name)) }
        return maps(
            from: source.entityHashes, to: destination.entityHashes,
            abstract: (abstract(in: source), abstract(in: destination)))
    }

    /// Each entity that it names must be there, with its hash if it gives one. Unless `modelChecksums` vouch for the
    /// rest, it must name those too, except abstract ones and those that the destination no longer has.
    package func maps(
        from source: [String: Data], to destination: [String: Data],
        abstract: (source: Set<String>, destination: Set<String>) = ([], [])
    ) -> Bool {
        func fits(_ name: String?, _ hash: Data?, _ hashes: [String: Data]) -> Bool {
            guard let name else { return true }
            return hashes[name].map { $0 == hash ?? $0 } ?? false
        }
        let namedFit = entities.allSatisfy {
            fits($0.sourceName, $0.sourceHash, source) && fits($0.destinationName, $0.destinationHash, destination)
        }
        guard namedFit else { return false }
        let unread = Set(source.keys).subtracting(entities.compactMap(\.sourceName)).subtracting(abstract.source)
        let unfilled = Set(destination.keys).subtracting(entities.compactMap(\.destinationName))
        return unread.isDisjoint(with: destination.keys) && unfilled.isSubset(of: abstract.destination)
            || modelChecksums == [source.versionChecksum, destination.versionChecksum]
    }

    /// The version hashes of the entities that are read from, which need not be all of a model's.
    package var sourceHashes: [String: Data] { hashes(\.sourceName, \.sourceHash) }

    /// The version hashes of the entities that are written to.
    package var destinationHashes: [String: Data] { hashes(\.destinationName, \.destinationHash) }

    /// Whether every entity that is read from has this version in a model with these entity hashes.
    package func fitsSource(_ hashes: [String: Data]) -> Bool { sourceHashes.allSatisfy { hashes[$0] == $1 } }

    /// Whether every entity that is written to has this version in a model with these entity hashes.
    package func fitsDestination(_ hashes: [String: Data]) -> Bool { destinationHashes.allSatisfy { hashes[$0] == $1 } }

    /// A missing hash is empty, so that it fits nothing.
    private func hashes(_ name: (EntityMappingDefinition) -> String?, _ hash: (EntityMappingDefinition) -> Data?)
        -> [String: Data]
    {
        Dictionary(entities.compactMap { entity in name(entity).map { ($0, hash(entity) ?? Data()) } }) { first, _ in
            first
        }
    }
}
