import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Says which object of one store is which of the other: the one with the same ID, or with the same key attributes.
struct ObjectPairs {
    typealias Side = KeyPairing.Side

    private let schemas: [Side: Schema]
    /// Nil without key attributes.
    private let pairing: KeyPairing?
    /// How many objects share their key with another of their store.
    private(set) var ambiguousCount: Int = 0
    /// The entities that have objects and no key attribute.
    private(set) var keylessEntities: Set<String> = []

    /// - Parameter keys: An object is matched by all of these that its entity has, and by its ID if they are nil.
    init(_ readers: [Side: any StoreReader], keys: [String], tally: Tally) throws {
        schemas = readers.mapValues(\.schema)
        pairing = keys.isEmpty ? nil : try KeyPairing()
        guard let pairing else { return }
        try tally.start("Matching", total: readers.values.map { try $0.count(of: $0.schema.roots) }.reduce(0, +))
        for (side, reader) in readers {
            let schema = reader.schema
            try schema.requireKeyAttributes(keys)
            let attributes = schema.entities.map { keys.compactMap($0.property(alike:)).filter(\.canIdentify) }
            for root in schema.roots {
                try reader.forEachPage(of: root, tally: tally) { rows in
                    for row in rows {
                        let (entity, own) = (schema.entities[row.key.entity], attributes[row.key.entity])
                        if own.isEmpty { keylessEntities.insert(entity.name) }
                        let values = AttributeIndex.comparable(own.map { row[$0.slot] })
                        let name = values.allSatisfy(\.isNull) ? [.object(row.key)] : values
                        let text = JSON.array([.string(entity.name)] + name.map { Self.json($0, in: schema) }).compact
                        try pairing.add(schema.identity(of: row.key), on: side, fingerprint: Self.fingerprint(of: text))
                    }
                }
            }
        }
        ambiguousCount = try pairing.pair()
    }

    /// The other store's object, as `Schema.identity(of:)` gives it. When IDs are matched, it need not exist.
    func partner(of key: ObjectKey, on side: Side) throws -> ObjectKey? {
        guard let own = schemas[side], let other = schemas[side == .old ? .new : .old] else { return nil }
        if let pairing { return try pairing.partner(of: own.identity(of: key), on: side) }
        return other.entity(named: own.entities[key.entity].name).map { ObjectKey(entity: $0.root, number: key.number) }
    }

    /// Whatever the attribute's type, which may differ between the stores.
    private static func json(_ value: Value, in schema: Schema) -> JSON {
        Field(value, as: .undefined, in: schema).json
    }

    /// 128 bits from a hash whose seed is random, so the temporary file gives no value of an encrypted store away.
    private static func fingerprint(of text: String) -> (Int64, Int64) {
        (Int64(("<" + text).hashValue), Int64((">" + text).hashValue))
    }
}
