import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What a store says about its version of the model.
struct StoredVersion {
    let metadata: StoreMetadata
    /// The model that the store carries, if that is the one it was last written with.
    let model: ModelVersion?

    init(metadata: StoreMetadata, cachedModel: ModelDefinition?) {
        self.metadata = metadata
        // A cache that cannot be read is as good as none.
        let schema = cachedModel.flatMap { try? Schema($0) }
        model = schema.flatMap {
            $0.entityHashes == metadata.entityHashes ? ModelVersion(name: "the store's own model", schema: $0) : nil
        }
    }

    var hashes: [String: Data] { metadata.entityHashes ?? [:] }

    var checksum: String { hashes.versionChecksum }

    /// Whether migrating to the version with this checksum would be a downgrade.
    ///
    /// - Parameter order: The checksums of the program's versions, up to that one. Where they show that it undoes the
    ///   store's version and so repeats an earlier one, the way there leads forwards.
    func hasLeft(_ target: String, order: [String]) -> Bool {
        guard metadata.formerVersions.contains(target) else { return false }
        guard let own = order.lastIndex(of: checksum) else { return true }
        return !order[..<own].contains(target)
    }
}
