import OpenCoreDataSchema

extension StoreReader {
    /// An evaluator that follows relationships by asking this reader, once for each object.
    package func evaluator(_ nilRule: NilRule) -> Evaluator {
        Evaluator(schema: schema, source: RelatedRows(self), nilRule: nilRule)
    }

    /// `values(matching:projection:)` for a reader that can find rows, but not reduce them.
    package func projectRows(matching query: Query, projection: Projection, nilRule: NilRule) throws -> [[Value]] {
        var selection = query.fromStart
        if projection.groups != nil || projection.isDistinct { (selection.orderings, selection.limit) = ([], nil) }
        let (rows, related) = (try rows(matching: selection), RelatedRows(self))
        var used = Query(entity: query.entity, condition: projection.having)
        used.orderings = query.orderings + (projection.columns + (projection.groups ?? [])).map { Ordering($0) }
        try related.load(Dependencies(used), from: rows)
        let evaluator = Evaluator(schema: schema, source: related, nilRule: nilRule)
        return query.window(of: try evaluator.project(rows, projection, orderings: query.orderings))
    }
}

/// The rows that an evaluator reaches through relationships, as a reader gives them.
package final class RelatedRows: RowSource {
    /// How many rows may be kept from earlier batches.
    private static let limit: Int = 20_000

    private let reader: any StoreReader
    private var rows: [ObjectKey: Row?] = [:]
    private var members: [Property: [Int64: [Row]]] = [:]
    private var memberCount: Int = 0

    package init(_ reader: any StoreReader) { self.reader = reader }

    /// Reads what a batch of rows leads to, with one request for each relationship on the way.
    package func load(_ dependencies: Dependencies, from batch: [Row]) throws {
        if rows.count + memberCount > Self.limit { (rows, members, memberCount) = ([:], [:], 0) }
        for route in dependencies.reads.keys {
            // Many rows may share the owner of a later to-many, and the evaluator reads that only once for them all.
            let end = route.indices.dropFirst().first { route[$0].kind == .toMany && route[$0 - 1].kind == .toOne }
            _ = try route[..<(end ?? route.count)].reduce(batch) { try follow($1, from: $0) }
        }
    }

    package func row(for key: ObjectKey) throws -> Row? {
        if let known = rows[key] { return known }
        let row = try reader.rows(for: [key]).first
        rows[key] = .some(row)
        return row
    }

    package func members(of relationship: Property, owner: ObjectKey) throws -> [Row] {
        try members[relationship]?[owner.number] ?? reader.members(of: relationship, owners: [owner]).first ?? []
    }

    private func follow(_ relationship: Property, from batch: [Row]) throws -> [Row] {
        let owners = batch.filter { reader.schema.owner(of: relationship).subtree.contains($0.key.entity) }
        guard relationship.kind == .toOne else {
            let keys = Set(owners.map(\.key))
            let missing = keys.filter { members[relationship]?[$0.number] == nil }.map(\.self)
            for (owner, found) in zip(missing, try reader.members(of: relationship, owners: missing)) {
                members[relationship, default: [:]][owner.number] = found
                memberCount += found.count + 1
            }
            return keys.flatMap { members[relationship]?[$0.number] ?? [] }
        }
        let keys = Set(owners.compactMap { $0.object(at: relationship.slot) })
        let missing = keys.filter { rows[$0] == nil }
        let found = try reader.rowsByIdentity(for: missing)
        for key in missing { rows[key] = .some(found[reader.schema.identity(of: key)]) }
        return keys.compactMap { rows[$0] ?? nil }
    }
}
