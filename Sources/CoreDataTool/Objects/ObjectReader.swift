import OpenCoreDataSchema
import OpenCoreDataStorage

/// Objects that are read a batch at a time, as often as they are needed.
struct ObjectReader {
    static let identifierKey: String = "$id"
    private static let batchSize: Int = 256

    private let forEachBatch: (_ body: ([Row]) throws -> Void) throws -> Void

    /// The results of a query. It keeps their keys. An object that another process deletes meanwhile is left out.
    init(reader: any StoreReader, query: Query) throws {
        let keys = try reader.keys(matching: query)
        forEachBatch = { body in
            for start in stride(from: 0, to: keys.count, by: Self.batchSize) {
                let batch = Array(keys[start...].prefix(Self.batchSize))
                let found = try reader.rowsByIdentity(for: batch)
                try body(batch.compactMap { found[reader.schema.identity(of: $0)] })
            }
        }
    }

    /// The objects of an entity in the order of their primary keys, without keeping even those.
    init(reader: any StoreReader, entity: Entity, where condition: Condition?, tally: Tally) {
        forEachBatch = { try reader.forEachPage(of: entity, where: condition, tally: tally, $0) }
    }

    func listing(_ columns: [Column]) -> Listing {
        Listing(columns: columns.map(\.heading)) { body in
            try forEachBatch { rows in
                let readers = try columns.map { try $0.load(rows) }
                for row in rows { try body(readers.map { try $0(row) }) }
            }
        }
    }
}
