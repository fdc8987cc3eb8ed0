import OpenCoreDataSchema

/// The permanent keys that a save gave to temporary ones.
package struct KeyAssignment: Sendable {
    private var permanent: KeyMap<ObjectKey> = KeyMap()
    /// The number under which the save is in its store's history, if it is.
    package var transactionNumber: Int64?

    package init() {}

    /// Numbers the temporary keys in order, calling `reserve` once per hierarchy with its root and a count.
    package init(_ keys: [ObjectKey], schema: Schema, reserve: (Entity, Int) throws -> Range<Int64>) rethrows {
        let roots = schema.entities.map(\.root)
        var counts = [Int](repeating: 0, count: roots.count)
        for key in keys where key.isTemporary { counts[roots[key.entity]] += 1 }
        var next = try counts.enumerated().map { $1 == 0 ? 0 : try reserve(schema.entities[$0], $1).lowerBound }
        if !keys.isEmpty { permanent.reserve(keys.count) }
        for key in keys where key.isTemporary {
            permanent[key] = ObjectKey(entity: key.entity, number: next[roots[key.entity]])
            next[roots[key.entity]] += 1
        }
    }

    package var isEmpty: Bool { permanent.isEmpty }

    package mutating func assign(_ key: ObjectKey, to temporary: ObjectKey) { permanent[temporary] = key }

    /// The permanent form of a key; any other key is returned as it is.
    package subscript(key: ObjectKey) -> ObjectKey { key.isTemporary ? permanent[key] ?? key : key }

    /// Makes the row's own key and those in its to-one cells permanent.
    package func apply(to row: inout Row) {
        if row.key.isTemporary { row.key = self[row.key] }
        for slot in 0..<row.cellCount {
            if let key = row.object(at: slot), key.isTemporary { row.setObject(self[key], at: slot) }
        }
    }
}
