import Foundation
import OpenCoreDataFoundation

// Version hashes decide whether a model can open a store, so every byte here has to be the one that Apple hashes.

extension PropertyDefinition {
    /// The hash of what decides how this property is stored.
    ///
    /// - Parameter entityName: The entity that declares the property.
    package func versionHash(entityName: String) -> Data { Data(hashBytes(entityName: entityName)) }

    fileprivate func hashBytes(entityName: String) -> [UInt8] {
        switch kind {
        case .attribute(let attribute):
            if attribute.type == .composite {
                let sorted = leaves.sorted { $0.name.precedesByBytes($1.name) }
                return SHA2.sha256(sorted.flatMap { $0.hashBytes(entityName: entityName) })
            }
            if let derivation = attribute.derivation { return SHA2.sha256(Array(derivation.derivationText.utf8)) }
            var bytes = baseHash + littleEndian(Int(attribute.type.rawValue))
            if attribute.allowsExternalStorage { bytes.append(1) }
            if attribute.isPreservedOnDeletion { bytes.append(1) }
            return SHA2.sha256(bytes)
        case .relationship(let relationship):
            var bytes = baseHash + (relationship.destination ?? "").utf8
            let isOwnInverse = relationship.inverse == name && relationship.destination == entityName
            if !isOwnInverse { bytes += (relationship.inverse ?? "").utf8 }
            bytes += littleEndian(relationship.maxCount) + littleEndian(relationship.minCount)
            if relationship.isOrdered { bytes += [1, 0] }
            return SHA2.sha256(bytes)
        case .fetched:
            return baseHash
        }
    }

    fileprivate var affectsEntityHash: Bool {
        if case .fetched = kind { false } else { !isTransient }
    }

    /// A composite's innermost elements, or any other property itself.
    private var leaves: [PropertyDefinition] {
        guard case .attribute(let attribute) = kind, attribute.type == .composite else { return [self] }
        return attribute.elements.flatMap(\.leaves)
    }

    private var baseHash: [UInt8] {
        let flags: UInt8 = (isOptional ? 1 : 0) | (isTransient ? 2 : 0) | (isReadOnly ? 4 : 0)
        return SHA2.sha256(Array(name.utf8) + [flags, 0] + Array((versionHashModifier ?? "").utf8))
    }

    private func littleEndian(_ number: Int) -> [UInt8] {
        [0, 8, 16, 24].map { UInt8(truncatingIfNeeded: number >> $0) }
    }
}

extension ModelDefinition {
    /// Entity name to version hash. The model need not be valid: a parent that is missing, or that would close a
    /// cycle, is left out.
    package var entityHashes: [String: Data] {
        let byName = Dictionary(entities.map { ($0.name, $0) }) { first, _ in first }
        var hashed: [String: HashedEntity] = [:]
        for entity in entities {
            var lineage: [EntityDefinition] = []
            var visited: Set<String> = []
            var next: EntityDefinition? = entity
            while let current = next, hashed[current.name] == nil, visited.insert(current.name).inserted {
                lineage.append(current)
                next = current.parent.flatMap { byName[$0] }
            }
            for member in lineage.reversed() {
                hashed[member.name] = HashedEntity(member, parent: member.parent.flatMap { hashed[$0] })
            }
        }
        return hashed.mapValues { Data($0.hash) }
    }
}

/// An entity's hash, with the property hashes that its sub-entities take over.
private struct HashedEntity {
    let hash: [UInt8]
    let properties: [(name: String, hash: [UInt8])]

    init(_ entity: EntityDefinition, parent: HashedEntity?) {
        let own = entity.properties.filter(\.affectsEntityHash).map {
            (name: $0.name, hash: $0.hashBytes(entityName: entity.name))
        }
        properties = ((parent?.properties ?? []) + own).sorted { $0.name.precedesByBytes($1.name) }
        var bytes = Array(entity.name.utf8) + [entity.isAbstract ? 1 : 0] + (parent?.hash ?? [])
        for property in properties { bytes += property.hash }
        bytes += (entity.versionHashModifier ?? "").utf8
        let constraints = entity.uniquenessConstraints.map { $0.joined(separator: ".") }
        for constraint in constraints.sorted(by: { $0.precedesByBytes($1) }) { bytes += constraint.utf8 }
        hash = SHA2.sha256(bytes)
    }
}

extension [String: Data] {
    /// For entity hashes, the value of `NSStoreModelVersionChecksumKey`.
    package var versionChecksum: String {
        Data(SHA2.sha256(sortedByName.flatMap(\.value))).base64EncodedString()
    }

    /// For entity hashes, the value of `NSStoreModelVersionHashesDigest`.
    package var hashesDigest: String {
        Data(SHA2.sha512(sortedByName.flatMap { [UInt8]($0.key.utf8) + $0.value })).base64EncodedString()
    }

    private var sortedByName: [(key: String, value: Data)] { sorted { $0.key.precedesByBytes($1.key) } }
}

extension String {
    fileprivate func precedesByBytes(_ other: String) -> Bool { utf8.lexicographicallyPrecedes(other.utf8) }
}
