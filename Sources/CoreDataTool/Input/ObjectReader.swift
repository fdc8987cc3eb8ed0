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
    private let keys: [ObjectKey]
    /// Every stored property that a result can have, those of sub-entities last.
    let properties: [Property]

    init(store: any Store, query: Query) throws {
        self.store = store
        keys = try store.keys(matching: query)
        let added = query.entities.dropFirst().flatMap { store.schema.entities[$0].ownProperties }
        properties = (query.entity.topLevelProperties + added).filter(\.isStored)
    }

    func forEachObject(_ body: (Object) throws -> Void) throws {
        for start in stride(from: 0, to: keys.count, by: Self.batchSize) {
            let batch = Array(keys[start...].prefix(Self.batchSize))
            let found = Dictionary(try store.rows(for: batch).map { ($0.key.number, $0) }) { first, _ in first }
            let rows = batch.compactMap { found[$0.number] }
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
            let owners = keys.filter { store.schema.owner(of: relationship).subtree.contains($0.entity) }
            guard !owners.isEmpty else { continue }
            for (owner, rows) in zip(owners, try store.members(of: relationship, owners: owners)) {
                members[relationship, default: [:]][owner] = .members(rows.map { store.identifier(of: $0.key) })
            }
        }
        return members
    }
}
