import OpenCoreDataSchema

/// Above a coordinator's stores, a permanent key has its store's tag in the bits over `numberLimit`. A store never sees
/// a tag, and the tag 0 changes nothing, so the keys of a lone store need no translating.
extension ObjectKey {
    package static let tagLimit: Int = 128
    private static let tagShift: Int = numberLimit.nonzeroBitCount

    /// Nil for a temporary key.
    package var tag: Int? { isTemporary ? nil : Int(number >> Self.tagShift) }

    /// The key as its store knows it.
    package var untagged: ObjectKey { tagged(0) }

    package func tagged(_ tag: Int) -> ObjectKey {
        isTemporary ? self : ObjectKey(entity: entity, number: number & Self.numberLimit | Int64(tag) << Self.tagShift)
    }
}

/// Translates keys between one store and the level above it.
package struct Tagging {
    package let tag: Int

    package init(_ tag: Int) { self.tag = tag }

    package func tagged(_ row: Row) -> Row { tag == 0 ? row : row.mappingKeys { $0.tagged(tag) } }

    package func tagged(_ value: Value) -> Value {
        guard case .object(let key) = value else { return value }
        return .object(key.tagged(tag))
    }

    package func local(_ query: Query) -> Query {
        var query = query
        query.condition = query.condition.map(local)
        for index in query.orderings.indices { query.orderings[index].operand = local(query.orderings[index].operand) }
        return query
    }

    func local(_ projection: Projection) -> Projection {
        var projection = projection
        projection.columns = projection.columns.map(local)
        projection.groups = projection.groups?.map(local)
        projection.having = projection.having.map(local)
        return projection
    }

    func local(_ operand: Operand) -> Operand {
        switch operand {
        case .attribute, .object: operand
        case .constant(let value, let type): .constant(local(value), type)
        case .aggregate(let aggregate, let members, let inner): .aggregate(aggregate, local(members), inner.map(local))
        case .total(let aggregate, let inner): .total(aggregate, local(inner))
        case .function(let function, let arguments): .function(function, arguments.map(local))
        case .conditional(let test, let first, let second): .conditional(local(test), local(first), local(second))
        }
    }

    private func local(_ condition: Condition) -> Condition {
        switch condition {
        case .constant, .isEntity: condition
        case .and(let parts): .and(parts.map(local))
        case .or(let parts): .or(parts.map(local))
        case .not(let inner): .not(local(inner))
        case .isTrue(let inner): .isTrue(local(inner))
        case .isNil(let operand): .isNil(local(operand))
        case .compare(let left, let relation, let right, let options):
            .compare(local(left), relation, local(right), options)
        case .member(let operand, let values, let options): .member(local(operand), Set(values.map(local)), options)
        case .match(let text, let operation, let pattern, let options):
            .match(local(text), operation, local(pattern), options)
        case .exists(let members): .exists(local(members))
        }
    }

    private func local(_ members: Members) -> Members {
        Members(steps: members.steps, filter: members.filter.map(local))
    }

    /// No row has the primary key 0, so an object of another store matches nothing.
    private func local(_ value: Value) -> Value {
        guard case .object(let key) = value, !key.isTemporary else { return value }
        return .object(key.tag == tag ? key.untagged : ObjectKey(entity: key.entity, number: 0))
    }
}

extension Row {
    /// The row with other keys for itself and in its to-one cells.
    func mappingKeys(_ transform: (ObjectKey) -> ObjectKey) -> Row {
        var row = self
        row.key = transform(key)
        for slot in 0..<cellCount {
            if let key = object(at: slot) { row.setObject(transform(key), at: slot) }
        }
        return row
    }
}
