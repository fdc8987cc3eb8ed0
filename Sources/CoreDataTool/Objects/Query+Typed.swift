import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension Query {
    /// The query for a predicate and sort keys that a user typed.
    init(entity: Entity, in schema: Schema, predicate: PredicateTree?, sortKeys: [SortKey] = []) throws {
        let binder = QueryBinder(typedFor: entity, in: schema)
        self.init(entity: entity)
        condition = try withoutObjects { try predicate.map(binder.condition) }
        orderings = try sortKeys.map { key in
            let operand = try binder.operand(spelt: key.keyPath)
            return try withoutObjects { try binder.ordering(by: operand, as: key) }
        }
    }
}

extension QueryBinder {
    init(typedFor entity: Entity, in schema: Schema) {
        self.init(schema: schema, entity: entity)
        isTyped = true
    }

    /// A key path, or an expression in `NSExpression`'s format. A total of the objects may be spelt as in SQL, too.
    func operand(spelt spelling: String) throws -> Operand {
        var binder = self
        binder.allowsTotals = true
        let isCount = ["count", "count()", "count(*)"].contains(spelling.lowercased())
        let text =
            isCount && entity.property(named: spelling) == nil
            ? "@count" : spelling.replacing(/\bavg\(/.wordBoundaryKind(.simple), with: "average(")
        // A plain key path may have words that the format reserves, such as `size`.
        let isPath = text.allSatisfy { $0.isLetter || $0.isNumber || "_.@".contains($0) } && Double(text) == nil
        return try withoutObjects { try binder.column(isPath ? .path(text) : ExpressionTree(parsing: text)) }
    }
}

private func withoutObjects<Result>(_ bind: () throws -> Result) throws -> Result {
    do {
        return try bind()
    } catch let error as NeedsObjects {
        throw ErrorCode.featureUnsupported.error(
            "The query needs \(error.reason), which only an app with managed objects can evaluate.")
    }
}

extension SortKey {
    static let spellings: String = "KEY, KEY:asc or KEY:desc"

    /// Nil for text that is none of the `spellings`.
    init?(spelling: String) {
        let parts = spelling.wholeMatch(of: /(.*?)(?::(\w*))?/)
        guard let key = parts?.1, !key.isEmpty, case let direction = parts?.2?.lowercased() ?? "asc",
            ["asc", "desc"].contains(direction)
        else { return nil }
        self.init(keyPath: String(key), isAscending: direction == "asc")
    }
}

extension Path {
    func leads(to key: ObjectKey) -> Condition {
        .compare(.object(self), .equal, .constant(.object(key), .objectID), [])
    }

    func leads(toAnyOf keys: some Sequence<ObjectKey>) -> Condition {
        .member(.object(self), Set(keys.map(Value.object)), [])
    }
}
