import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The results of a query. It keeps only their keys, and reads the values a batch at a time.
///
/// An object that another process deletes in the meantime is left out.
struct ObjectReader {
    /// An object's ID and stored properties.
    struct Object {
        let identifier: String
        let fields: [(name: String, value: Field)]
    }

    static let identifierKey: String = "$id"
    private static let batchSize: Int = 256

    private let store: any Store
    private let reader: any StoreReader
    private let forEachBatch: (_ body: ([Row]) throws -> Void) throws -> Void
    /// Every stored property that a result can have, those of sub-entities last.
    let properties: [Property]

    init(store: any Store, query: Query) throws {
        let keys = try store.keys(matching: query)
        (self.store, reader, properties) = (store, store, Self.properties(for: query, in: store.schema))
        forEachBatch = { body in
            for start in stride(from: 0, to: keys.count, by: Self.batchSize) {
                let batch = Array(keys[start...].prefix(Self.batchSize))
                let found = try store.rowsByIdentity(for: batch)
                try body(batch.compactMap { found[store.schema.identity(of: $0)] })
            }
        }
    }

    /// All the objects of an entity, without keeping even their keys.
    init(store: any Store, reader: any StoreReader, entity: Entity, tally: Tally) {
        (self.store, self.reader) = (store, reader)
        properties = Self.properties(for: Query(entity: entity), in: store.schema)
        forEachBatch = { try reader.forEachPage(of: entity, tally: tally, $0) }
    }

    private static func properties(for query: Query, in schema: Schema) -> [Property] {
        let added = query.entities.dropFirst().flatMap { schema.entities[$0].ownProperties }
        return (query.entity.topLevelProperties + added).filter(\.isStored)
    }

    func forEachObject(_ body: (Object) throws -> Void) throws {
        try forEachBatch { rows in
            let members = try members(of: rows.map(\.key))
            for row in rows {
                let fields = try store.schema.entities[row.key.entity].topLevelProperties.filter(\.isStored).map {
                    property in
                    let value = try members[property]?[row.key] ?? store.field(of: property, in: row)
                    return (property.name, value)
                }
                try body(Object(identifier: store.identifier(of: row.key), fields: fields))
            }
        }
    }

    private func members(of keys: [ObjectKey]) throws -> [Property: [ObjectKey: Field]] {
        var members: [Property: [ObjectKey: Field]] = [:]
        for relationship in properties where relationship.kind == .toMany {
            members[relationship] = try reader.membersByOwner(of: relationship, among: keys).mapValues {
                .members($0.map(store.identifier))
            }
        }
        return members
    }
}
