import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The other versions of the model with which a store is made, or to which it is migrated, by their checksums.
package struct ModelLineage: Sendable {
    /// Oldest first. It reads the model's files, so it is called only when a store is made or migrated.
    package let earlier: @Sendable () -> [String]
    /// Given only when the user has named the version, and so may be taking the store back on purpose.
    package let later: [String]

    package init(earlier: @escaping @Sendable () -> [String] = { [] }, later: [String] = []) {
        self.earlier = earlier
        self.later = later
    }
}

/// A store remembers the versions that came before its own. Without that, an old release of a program would take a
/// newer store for an older one, and migrate it back.
extension StoreMetadata {
    package static let formerVersionsKey: String = "OpenCoreDataFormerModelVersions"

    /// Their checksums, oldest first.
    package var formerVersions: [String] {
        get { values[Self.formerVersionsKey] as? [String] ?? [] }
        set {
            var seen: Set<String> = []
            values[Self.formerVersionsKey] = newValue.isEmpty ? nil : newValue.filter { seen.insert($0).inserted }
        }
    }

    /// The checksums of the versions to which the store has since only been added, so that their programs can go on.
    package var compatibleVersions: [String] {
        get { values[Self.formatKeyPrefix + "CompatibleVersions"] as? [String] ?? [] }
        set { values[Self.formatKeyPrefix + "CompatibleVersions"] = newValue.isEmpty ? nil : Set(newValue).sorted() }
    }

    /// The former versions to record once the store has this schema. A store that is migrated back forgets the later
    /// versions, so that it can be migrated to them again.
    package func formerVersions(onceOf schema: Schema, lineage: ModelLineage) -> [String] {
        let checksum = schema.versionChecksum
        let past = (formerVersions + [entityHashes?.versionChecksum].compactMap(\.self)).prefix { $0 != checksum }
        return (past.filter { !lineage.later.contains($0) } + lineage.earlier()).filter { $0 != checksum }
    }

    /// With the former versions of other metadata as well as its own.
    package func keepingFormerVersions(of other: StoreMetadata) -> StoreMetadata {
        var copy = self
        copy.formerVersions = other.formerVersions + formerVersions
        return copy
    }
}
