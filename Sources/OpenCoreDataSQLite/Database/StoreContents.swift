import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What opening a store finds in it, checked against the model.
struct StoreContents {
    let metadata: StoreMetadata
    let layout: Layout
    let catalog: Catalog
    let schemaVersion: Int64

    /// Only reads. The caller holds a transaction.
    ///
    /// - Parameter earlier: A reading with the same schema and options, whose layout serves again if the tables are the same.
    init(of connection: SQLiteConnection, schema: Schema, options: SQLiteOptions, earlier: StoreContents? = nil) throws
    {
        try connection.requireStore()
        metadata = try connection.metadata()
        if !options.ignoresVersionHashes,
            let mismatch = metadata.mismatch(with: schema, entityNames: options.entityNames)
        {
            throw ErrorCode.incompatibleVersionHash.error(
                file: connection.url, mismatch, userInfo: ["metadata": metadata.values])
        }
        let catalog = try connection.catalog()
        let known = options.inferredLayout ?? (earlier?.catalog == catalog ? earlier?.layout : nil)
        layout = try naming(connection.url) {
            try known ?? Layout(reading: catalog, schema: schema, entityNames: options.entityNames)
        }
        self.catalog = catalog
        schemaVersion = try connection.schemaVersion()
    }
}
