import Foundation

extension MappingDefinition {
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
