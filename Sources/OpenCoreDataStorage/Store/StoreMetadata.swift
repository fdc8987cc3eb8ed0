import Foundation

/// A store's metadata: a property list with the keys of Core Data and of the app.
///
/// Unchecked because it holds property-list values only.
package struct StoreMetadata: @unchecked Sendable {
    package static let typeKey: String = "NSStoreType"
    package static let identifierKey: String = "NSStoreUUID"
    package static let hashesKey: String = "NSStoreModelVersionHashes"

    package var values: [String: Any]

    package init(_ values: [String: Any]) { self.values = values }

    /// Without the keys that belong to Core Data.
    package var appValues: [String: Any] {
        values.filter { entry in !["NS", "_NS", "PFCloudKit"].contains(where: entry.key.hasPrefix) }
    }

    package var entityHashes: [String: Data]? { values[Self.hashesKey] as? [String: Data] }
}
