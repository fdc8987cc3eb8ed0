import OpenCoreDataSchema

extension Batch {
    /// The rows that it changes. An insertion has none.
    package var queries: [Query] {
        switch self {
        case .insert: []
        case .update(let update): [update.query]
        case .delete(let deletion): deletion.queries
        }
    }

    /// The batch with each offset and limit turned into the keys that it selects, since no one store can apply those.
    package func withoutWindows(reading reader: some StoreReader) throws -> Batch {
        guard case .delete(let deletion) = self else { return self }
        let queries = try deletion.queries.map { query in
            guard query.offset > 0 || query.limit != nil else { return query }
            let isSelected = Dependencies.condition(reaching: try reader.keys(matching: query), along: [])
            var whole = query
            (whole.offset, whole.limit, whole.orderings) = (0, nil, [])
            whole.condition = .and([query.condition ?? .constant(true), isSelected])
            return whole
        }
        return .delete(BatchDeletion(queries: queries))
    }

    /// What one store has to do, under the keys that it knows.
    package func share(of member: GroupMember, in schema: Schema) throws -> Batch {
        let tagging = Tagging(member.tag)
        switch self {
        case .insert:
            return self
        case .update(let update):
            var local = BatchUpdate(query: tagging.local(update.query))
            local.constants = update.constants
            for (attribute, operand) in update.expressions {
                try local.set(attribute, to: tagging.local(operand), in: schema)
            }
            return .update(local)
        case .delete(let deletion):
            return .delete(BatchDeletion(queries: deletion.queries.filter(member.isAsked).map(tagging.local)))
        }
    }
}
