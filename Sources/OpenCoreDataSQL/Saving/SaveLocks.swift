import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Takes every lock that a save needs before it writes, and in the order in which all saves do. So no two saves can each
/// hold what the other waits for: first whole tables, then unique values, and then rows by table and primary key.
struct SaveLocks {
    /// The server has room for about this many locks for each connection. A larger save locks a table's values all at once.
    private static let valueLimit: Int = 64

    let reader: SQLReader
    let derivations: Derivations

    private var schema: Schema { reader.schema }

    func take(for changes: ChangeSet) throws {
        guard reader.dialect.hasRowLocks else { return }
        let values = try uniqueValues(in: changes)
        let isLarge = values.values.reduce(0) { $0 + ($1?.count ?? 0) } > Self.valueLimit
        let whole = Set(values.filter { isLarge || $1 == nil }.keys)
        let derived: Set<String> = derivations.needsTurn(for: changes, in: schema) ? ["derived"] : []
        try reader.connection.lock(exclusively: whole.union(derived), sharing: Set(values.keys).subtracting(whole))
        try reader.connection.lock(
            exclusively: Set(values.filter { !whole.contains($0.key) }.flatMap { $1 ?? [] }), sharing: [])

        // The members of an ordered to-many, or of one without an inverse, have that link in their own rows.
        let members = changes.links.filter { reader.layout.membership(of: $0.relationship)?.isJoinTable == false }
            .flatMap { [$0.added, $0.removed, $0.order ?? []].joined() }
        let holders = try derivations.holders(readingFrom: changes, in: reader)
        let written: [[ObjectKey]] = [changes.updates.map(\.row.key), changes.deletions.map(\.key), members, holders]
        let keys = written.joined().filter { !$0.isTemporary }
        guard keys.count > 1 || !holders.isEmpty else { return }
        let byRoot = Dictionary(grouping: Set(keys.map(schema.identity)), by: \.entity)
        // By name, since two releases of a model may number their entities differently.
        for (root, keys) in byRoot.sorted(by: { reader.layout.tableNames[$0.key] < reader.layout.tableNames[$1.key] }) {
            try reader.connection.lockRows(
                keys, of: schema.entities[root], layout: reader.layout, dialect: reader.dialect)
        }
    }

    /// By table, the names of the unique values that the save writes, frees or holds. Nil where they cannot be known.
    ///
    /// An index makes an insertion wait for whoever has written any row with its value, even if that value stays.
    private func uniqueValues(in changes: ChangeSet) throws -> [String: Set<String>?] {
        let constraints = Dictionary(grouping: schema.entities.flatMap(\.uniquenessConstraints)) {
            schema.owner(of: $0[0]).root
        }
        guard !constraints.isEmpty else { return [:] }
        func own(_ key: ObjectKey) -> [[Property]] {
            constraints[schema.entities[key.entity].root, default: []].filter {
                $0.allSatisfy { schema.owner(of: $0).subtree.contains(key.entity) }
            }
        }
        let freeing =
            changes.deletions.map(\.key).filter { !own($0).isEmpty }
            + changes.updates.filter { update in
                own(update.row.key).joined().contains { update.slots.contains($0.slot) }
            }.map(\.row.key)
        let isFew = freeing.count <= Self.valueLimit
        var values: [String: Set<String>?] = [:]
        for key in freeing where !isFew { values[reader.layout.tableNames[key.entity]] = .some(nil) }
        let former = isFew ? Array(try reader.rowsByIdentity(for: freeing).values) : []
        for row in [changes.inserts, changes.updates.map(\.row), former].joined() {
            let table = reader.layout.tableNames[row.key.entity]
            guard let known = values[table] ?? [], case let constraints = own(row.key), !constraints.isEmpty else {
                continue
            }
            let isKnowable = known.count <= Self.valueLimit && !constraints.joined().contains(where: \.isDerived)
            values[table] = .some(isKnowable ? known.union(constraints.compactMap { name(of: $0, in: row) }) : nil)
        }
        return values
    }

    /// Nil where a value is nil, which never conflicts. Equal values get equal names.
    private func name(of constraint: [Property], in row: Row) -> String? {
        let parts: [String] = constraint.compactMap { cell in
            switch row[cell.slot] {
            case .null: nil
            case .text(let text), .external(let text): text
            case .bytes(let data): data.base64EncodedString()
            case .object(let key): String(key.number)
            case let number: String((number.double ?? 0) + 0)
            }
        }
        return parts.count == constraint.count
            ? (constraint.map(reader.layout.qualifiedColumn).sorted() + parts.sorted()).joined(separator: " ") : nil
    }
}
