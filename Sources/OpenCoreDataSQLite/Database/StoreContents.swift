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
        if !options.ignoresVersionHashes,
            let mismatch = metadata.mismatch(with: schema, entityNames: options.entityNames)
        {
            throw ErrorCode.incompatibleVersionHash.error(
                file: connection.url, mismatch, userInfo: ["metadata": metadata.values])
        }
        let catalog = try connection.catalog()
        layout = try naming(connection.url) {
            try options.inferredLayout ?? Layout(reading: catalog, schema: schema, entityNames: options.entityNames)
        }
        triggers = catalog.triggers
        schemaVersion = try connection.schemaVersion()
    }
}
