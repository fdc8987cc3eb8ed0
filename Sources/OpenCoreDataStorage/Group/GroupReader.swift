import OpenCoreDataSchema

/// Reads several stores as one, under tagged keys.
///
/// No link leads from one store to another, so each answers a condition by itself. A query that only one store can
/// answer runs wholly there. For any other, the stores' rows are sorted, cut and reduced in memory.
package struct GroupReader: StoreReader {
    package typealias Part = (member: GroupMember, reader: any StoreReader)

    package let schema: Schema
    private let parts: [Part]
    private let nilRule: (Entity) -> NilRule

    /// - Parameter nilRule: The rule for the conditions within an entity's columns and orderings.
    package init(schema: Schema, parts: [Part], nilRule: @escaping (Entity) -> NilRule) {
        self.schema = schema
        self.parts = parts.sorted { $0.member.tag < $1.member.tag }
        self.nilRule = nilRule
    }

    package func rows(matching query: Query) throws -> [Row] {
        try gather(query) { reader, local, tagging in
            try reader.rows(matching: local).map(tagging.tagged)
        } merge: { rows in
            query.orderings.isEmpty ? rows : try evaluator(nilRule(query.entity)).sorted(rows, by: query.orderings)
        }
    }

    package func keys(matching query: Query) throws -> [ObjectKey] {
        guard query.orderings.isEmpty || parts(for: query).count == 1 else {
            return try rows(matching: query).map(\.key)
        }
        return try gather(query) { reader, local, tagging in
            try reader.keys(matching: local).map { $0.tagged(tagging.tag) }
        } merge: {
            $0
        }
    }

    package func count(matching query: Query) throws -> Int {
        let total = try parts(for: query).reduce(0) { total, part in
            try total + part.reader.count(matching: Tagging(part.member.tag).local(query.fromStart))
        }
        return min(max(total - query.offset, 0), query.limit ?? .max)
    }

    package func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        let parts = parts(for: query)
        guard parts.count == 1 else {
            return try projectRows(matching: query, projection: projection, nilRule: nilRule(query.entity))
        }
        let tagging = Tagging(parts[0].member.tag)
        return try parts[0].reader.values(matching: tagging.local(query), projection: tagging.local(projection))
            .map { $0.map(tagging.tagged) }
    }

    package func rows(for keys: [ObjectKey]) throws -> [Row] {
        try parts.flatMap { member, reader -> [Row] in
            let own = keys.filter { $0.tag == member.tag }.map(\.untagged)
            return own.isEmpty ? [] : try reader.rows(for: own).map(Tagging(member.tag).tagged)
        }
    }

    package func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        var result = [[Row]](repeating: [], count: owners.count)
        for (member, reader) in parts {
            let positions = owners.indices.filter { owners[$0].tag == member.tag }
            guard !positions.isEmpty else { continue }
            let lists = try reader.members(of: relationship, owners: positions.map { owners[$0].untagged })
            for (position, rows) in zip(positions, lists) { result[position] = rows.map(Tagging(member.tag).tagged) }
        }
        return result
    }

    private func parts(for query: Query) -> [Part] { parts.filter { $0.member.isAsked(by: query) } }

    /// `merge` is given the stores' answers one after another, which for unsorted ones is the order of their keys.
    private func gather<Element>(
        _ query: Query, ask: (any StoreReader, Query, Tagging) throws -> [Element],
        merge: ([Element]) throws -> [Element]
    ) throws -> [Element] {
        let parts = parts(for: query)
        let asked = parts.count == 1 ? query : query.fromStart
        let answers = try parts.flatMap { member, reader in
            let tagging = Tagging(member.tag)
            return try ask(reader, tagging.local(asked), tagging)
        }
        return parts.count == 1 ? answers : query.window(of: try merge(answers))
    }
}
