import OpenCoreDataSchema
import OpenCoreDataStorage

/// Finds the objects that differ between two stores, a page at a time. Entities and properties are matched by name, so
/// the stores may be of two versions of a model. A property that one of them lacks counts as nil there.
struct StoreComparison {
    struct Source {
        let fields: FieldReader
        let reader: any StoreReader

        var schema: Schema { reader.schema }
    }

    private typealias Members = [Property: [ObjectKey: [ObjectKey]]]
    private typealias Match = (old: Property?, new: Property?)

    let old: Source
    let new: Source
    let pairs: ObjectPairs
    let tally: Tally

    /// The removed and changed objects come first, and then the added ones.
    func forEachChange(_ body: (ObjectChange) throws -> Void) throws {
        try tally.start("Comparing", total: [old, new].map { try $0.reader.count(of: $0.schema.roots) }.reduce(0, +))
        for root in old.schema.roots {
            try old.reader.forEachPage(of: root, tally: tally) { try compare($0, body) }
        }
        for root in new.schema.roots {
            try new.reader.forEachPage(of: root, tally: tally) { rows in
                for (row, partner) in zip(rows, try partners(of: rows, on: .new)) where partner == nil {
                    try body(ObjectChange(.added, row, fields: new.fields))
                }
            }
        }
    }

    private func partners(of rows: [Row], on side: ObjectPairs.Side) throws -> [Row?] {
        let (own, other) = side == .old ? (old, new) : (new, old)
        let keys = try rows.map { try pairs.partner(of: $0.key, on: side) }
        let found = try other.reader.rowsByIdentity(for: keys.compactMap(\.self))
        return zip(rows, keys).map { row, key in
            let name = own.schema.entities[row.key.entity].name
            return key.flatMap { found[$0] }.flatMap { other.schema.entities[$0.key.entity].name == name ? $0 : nil }
        }
    }

    private func compare(_ rows: [Row], _ body: (ObjectChange) throws -> Void) throws {
        let partners = try partners(of: rows, on: .old)
        var matches: [Int: [Match]] = [:]
        for case (let row, let partner?) in zip(rows, partners) where matches[row.key.entity] == nil {
            matches[row.key.entity] = self.matches(of: row.key, partner.key)
        }
        let all = matches.values.joined()
        let members = (
            old: try members(of: all.compactMap(\.old), for: rows, in: old),
            new: try members(of: all.compactMap(\.new), for: partners.compactMap(\.self), in: new)
        )
        for (row, partner) in zip(rows, partners) {
            guard let partner else {
                try body(ObjectChange(.removed, row, fields: old.fields))
                continue
            }
            let differences = try matches[row.key.entity, default: []].compactMap { match in
                guard match.old?.kind == .toMany || match.new?.kind == .toMany else {
                    return try difference(in: match, row, partner)
                }
                return try difference(
                    in: match, members: self.members(of: match.old, in: row, members.old),
                    self.members(of: match.new, in: partner, members.new))
            }
            guard !differences.isEmpty else { continue }
            let (former, identifier) = (old.schema.identifier(of: row.key), new.schema.identifier(of: partner.key))
            try body(
                ObjectChange(
                    kind: .changed, identifier: identifier, formerIdentifier: former == identifier ? nil : former,
                    differences: differences))
        }
    }

    /// The properties of two objects, side by side. A to-many that only mirrors its members' to-ones is left out, since
    /// those tell the same, and it may be as large as the store.
    private func matches(of oldKey: ObjectKey, _ newKey: ObjectKey) -> [Match] {
        let (before, after) = (old.schema.entities[oldKey.entity], new.schema.entities[newKey.entity])
        var others = after.properties.filter { $0.hasCell || $0.kind == .toMany && $0.isStored }
        let paired: [Match] = before.properties.filter { $0.hasCell || $0.kind == .toMany && $0.isStored }.map { own in
            let index =
                others.firstIndex { $0.name == own.name }
                ?? others.firstIndex {
                    $0.name.lowercased() == own.name.lowercased() && before.property(named: $0.name) == nil
                }
            return (own, index.map { others.remove(at: $0) })
        }
        func isMirror(_ property: Property?, in schema: Schema) -> Bool {
            property.map { $0.kind == .toMany && !schema.hasOwnLinks($0) } ?? true
        }
        return (paired + others.map { (nil, $0) }).filter {
            !isMirror($0.old, in: old.schema) || !isMirror($0.new, in: new.schema)
        }
    }

    // MARK: Values

    private func difference(in match: Match, _ oldRow: Row, _ newRow: Row) throws -> ObjectChange.Difference? {
        let (before, after) = (match.old.map { oldRow[$0.slot] } ?? .null, match.new.map { newRow[$0.slot] } ?? .null)
        guard try !areEqual(before, after), let name = (match.new ?? match.old)?.name else { return nil }
        func field(_ value: Value, of property: Property?, in row: Row, _ source: Source) -> Field {
            let fields = FieldReader(store: source.fields.store, decodes: source.fields.decodes, readsFiles: true)
            return property.map { fields.field(value, of: $0, in: row.key) } ?? .null
        }
        return ObjectChange.Difference(
            name: name, old: field(before, of: match.old, in: oldRow, old),
            new: field(after, of: match.new, in: newRow, new))
    }

    private func areEqual(_ before: Value, _ after: Value) throws -> Bool {
        switch (before, after) {
        case (.object(let oldKey), .object(let newKey)):
            if let partner = try pairs.partner(of: oldKey, on: .old) {
                return partner == new.schema.identity(of: newKey)
            }
            // A dangling link has no object to match.
            return try oldKey.number == newKey.number && old.reader.rows(for: [oldKey]).isEmpty
                && new.reader.rows(for: [newKey]).isEmpty
        // Whether an inferred model sees a link in a column depends on its values.
        case (.object(let key), .integer(let number)), (.integer(let number), .object(let key)):
            return key.number == number
        default: return resolved(before, in: old) == resolved(after, in: new)
        }
    }

    /// A missing file keeps its name, and so equals only the same missing file.
    private func resolved(_ value: Value, in source: Source) -> Value {
        guard case .external(let name) = value else { return value }
        return (try? source.fields.store.externalData(named: name)).map(Value.bytes) ?? value
    }

    // MARK: To-manys

    private func members(of properties: [Property], for rows: [Row], in source: Source) throws -> Members {
        try Dictionary(
            uniqueKeysWithValues: Set(properties).filter { $0.kind == .toMany }.map {
                ($0, try source.reader.membersByOwner(of: $0, among: rows.map(\.key)))
            })
    }

    /// A to-one that another version has as a to-many counts as one too.
    private func members(of property: Property?, in row: Row, _ loaded: Members) -> [ObjectKey] {
        guard let property else { return [] }
        return property.hasCell ? row.object(at: property.slot).map { [$0] } ?? [] : loaded[property]?[row.key] ?? []
    }

    private func difference(in match: Match, members before: [ObjectKey], _ after: [ObjectKey]) throws
        -> ObjectChange.Difference?
    {
        let (translated, current) = (
            try before.map { try pairs.partner(of: $0, on: .old) }, after.map(new.schema.identity)
        )
        let (kept, present) = (Set(translated), Set(current.map(Optional.some)))
        let isOrdered = match.old?.isOrdered == true && match.new?.isOrdered == true
        guard isOrdered ? translated != current : kept != present, let name = (match.new ?? match.old)?.name else {
            return nil
        }
        let gained = zip(after, current).filter { !kept.contains($1) }.map { new.schema.identifier(of: $0.0) }
        let lost = zip(before, translated).filter { !present.contains($1) }.map { old.schema.identifier(of: $0.0) }
        return ObjectChange.Difference(
            name: name, old: .members(before.map(old.schema.identifier)),
            new: .members(after.map(new.schema.identifier)),
            members: (gained, lost))
    }
}
