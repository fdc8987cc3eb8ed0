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
}
