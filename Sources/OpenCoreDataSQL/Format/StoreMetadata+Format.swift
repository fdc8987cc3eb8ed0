import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The number of a store's format. Format 2 has Apple's hashes and column names for composites, Apple's order of bits
/// in the history, and the digits of long decimals.
extension StoreMetadata {
    package static let currentFormat: Int = 2
    /// The prefix of our own metadata keys. Every release keeps keys with this prefix when an app replaces the
    /// metadata.
    static let formatKeyPrefix: String = "_NSOpenCoreData"
    static let formatKey: String = formatKeyPrefix + "Format"
    static let revisionKey: String = formatKeyPrefix + "LayoutRevision"

    /// A store of Apple's has no number either, and counts as format 1, since format 1 may have added to its history.
    package var format: Int { values[Self.formatKey] as? Int ?? 1 }

    /// Changes whenever columns may have changed their meaning. The hashes do not show all such changes.
    package var layoutRevision: String? { values[Self.revisionKey] as? String }

    /// Marked as a store of the current format.
    package var inCurrentFormat: StoreMetadata {
        StoreMetadata(values.merging([Self.formatKey: Self.currentFormat]) { $1 })
    }

    /// With the hashes that the store's model has today, so that all other code compares one kind of hash.
    ///
    /// - Parameter modelCache: Is read only for a store of format 1.
    /// - Throws: An error for a store of a later format.
    package func withCurrentHashes(modelCache: () throws -> Data?) throws -> StoreMetadata {
        guard format <= Self.currentFormat else {
            throw ErrorCode.storeOpen.error("The store was written by a later release of OpenCoreData.")
        }
        guard format == 1, let cache = try modelCache(), ModelDefinition.hasCompositesOfFormat1(inModelCache: cache)
        else { return self }
        return recording(hashes: try ModelDefinition(modelCache: cache).entityHashes)
    }
}
