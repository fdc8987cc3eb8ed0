import OpenCoreDataFoundation
import OpenCoreDataSchema

extension ChangeSet {
    /// Inserts everything that a store holds, as of one moment where it can be read so. All of it is in memory.
    ///
    /// - Parameter originals: Gets the key that each of the `inserts` has in the store.
    package init(copying store: any Store, originals: inout [ObjectKey]) throws {
        self.init()
        let schema = store.schema
        let reader: any StoreReader = (try? store.snapshot()) ?? store
        let rows = try schema.entities.filter { $0.parent == nil }.flatMap {
            try reader.rows(matching: Query(entity: $0))
        }
        originals = rows.map(\.key)
        let identity = schema.identity(of:)
        let pairs = rows.enumerated().map { count, row in
            (identity(row.key), ObjectKey(entity: row.key.entity, number: -Int64(count) - 1))
        }
        let copies = try Dictionary(pairs) { first, _ in
            throw ErrorCode.fileReadCorrupt.error(
                "The store is damaged: two objects of \(schema.entities[first.entity].name) have the same key.")
        }
        for var row in rows {
            (row.key, row.version) = (copies[identity(row.key)] ?? row.key, 0)
            for slot in 0..<row.cellCount {
                switch row[slot] {
                case .object(let key): row.setObject(copies[identity(key)], at: slot)
                case .external(let name): row[slot] = .bytes(try store.externalData(named: name))
                default: break
                }
            }
            inserts.append(row)
        }
        for relationship in schema.properties where relationship.kind == .toMany && relationship.isStored {
            let owners = rows.map(\.key).filter { schema.owner(of: relationship).subtree.contains($0.entity) }
            for (owner, members) in zip(owners, try reader.members(of: relationship, owners: owners)) {
                guard let copy = copies[identity(owner)], !members.isEmpty else { continue }
                let added = members.compactMap { copies[identity($0.key)] }
                links.append(Link(relationship: relationship, owner: copy, added: added, removed: []))
            }
        }
    }
}
