import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What opening a store finds in it, checked against the model.
struct StoreContents {
    let metadata: StoreMetadata
    let layout: Layout
    let triggers: [String]
    let schemaVersion: Int64

    /// Only reads. The caller holds a transaction.
    init(of connection: SQLiteConnection, schema: Schema, options: SQLiteOptions) throws {
        try connection.requireStore()
        metadata = try connection.metadata()
        if !options.ignoresVersionHashes {
            try Self.compare(metadata, with: schema, entityNames: options.entityNames, file: connection.url)
        }
        let catalog = try connection.catalog()
        layout = try naming(connection.url) {
            try Layout(reading: catalog, schema: schema, entityNames: options.entityNames)
        }
        triggers = catalog.triggers
        schemaVersion = try connection.schemaVersion()
    }

    private static func compare(
        _ metadata: StoreMetadata, with schema: Schema, entityNames: Set<String>?, file: URL
    ) throws {
        let (stored, expected) = (metadata.entityHashes ?? [:], schema.entityHashes)
        let different = (entityNames ?? Set(stored.keys).union(expected.keys)).filter { stored[$0] != expected[$0] }
        guard !different.isEmpty else { return }
        let list = different.sorted().map { name in
            "\(name) (\(stored[name] == nil ? "only in the model" : expected[name] == nil ? "only in the store" : "changed"))"
        }
        throw ErrorCode.incompatibleVersionHash.error(
            file: file,
            "The store was made with another version of the model. These entities differ: "
                + "\(list.joined(separator: ", ")). Open it with its own version, or migrate it.",
            userInfo: ["metadata": metadata.values])
    }
}
