import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The rows that an `Evaluator` reaches through relationships.
package protocol RowSource {
    func row(for key: ObjectKey) throws -> Row?
    func members(of relationship: Property, owner: ObjectKey) throws -> [Row]
}

/// Answers conditions and operands on rows in memory: for the in-memory store, and for a context's unsaved objects.
///
/// It remembers results, so it must not be used across a change to its source.
package final class Evaluator {
    private struct Pattern: Hashable {
        let text: Value
        let operation: TextOperation
        let options: TextOptions
    }

    /// What one subquery has given for each owner. The results are nil if it depends on more than the owner.
    private struct Memo {
        let aggregate: Aggregate?
        let members: Members
        let operand: Operand?
        var results: [ObjectKey: Value]?
    }

    private let schema: Schema
    private let source: any RowSource
    private let nilRule: NilRule
    /// Unsaved objects that have these keys already sort by them.
    let reservedKeys: KeyAssignment
    private var scopes: [Int: Row] = [:]
    private var subject: Row?
    /// The objects that totals reduce.
    private var group: [Row] = []
    private var matchers: [Pattern: TextMatcher] = [:]
    private var memos: [Memo] = []

    package init(schema: Schema, source: any RowSource, nilRule: NilRule, reservedKeys: KeyAssignment = KeyAssignment())
    {
        self.schema = schema
        self.source = source
        self.nilRule = nilRule
        self.reservedKeys = reservedKeys
    }

    package func accepts(_ row: Row, _ condition: Condition?) throws -> Bool {
        guard let condition else { return true }
        subject = row
        return try truth(condition) == true
    }

    package func value(of operand: Operand, for row: Row) throws -> Value {
        subject = row
        return try value(operand)
    }

    /// Runs `body` with totals reducing these rows, and everything else read from the first.
    func inGroup<Result>(_ rows: [Row], _ body: () throws -> Result) rethrows -> Result {
        (group, subject) = (rows, rows.first)
        return try body()
    }

    /// Nil is SQL's unknown.
    func truth(_ condition: Condition) throws -> Bool? {
        let unknown: Bool? = nilRule == .sql ? nil : false
        switch condition {
        case .constant(let truth): return truth
        case .and(let parts): return try combine(parts, decidedBy: false)
        case .or(let parts): return try combine(parts, decidedBy: true)
        case .not(let inner): return try truth(inner).map(!)
        case .isTrue(let inner): return try truth(inner) == true
        case .isNil(let operand): return try value(operand).isNull
        case .compare(let left, let relation, let right, let options):
            return try compare(value(left).folded(options), relation, value(right).folded(options))
        case .member(let operand, let values, let options):
            let value = try value(operand)
            return value.isNull && !values.isEmpty ? unknown : values.contains(value.folded(options))
        case .match(let text, let operation, let pattern, let options):
            guard case .text(let text) = try value(text), case .text(let pattern) = try value(pattern) else {
                return unknown
            }
            return try matcher(operation, pattern: pattern, options: options).matches(text)
        case .exists(let members):
            return try memoized(nil, over: members, of: nil) { try visit(members) { false } ? .null : .integer(1) }
                != .null
        case .isEntity(let path, let entities):
            return try row(at: path).map { entities.contains($0.key.entity) } ?? unknown
        }
    }

    func value(_ operand: Operand) throws -> Value {
        switch operand {
        case .constant(let value, _): return normalized(value)
        case .attribute(let path, let attribute):
            return try row(at: path, having: attribute).map { normalized($0[attribute.slot]) } ?? .null
        case .object(let path):
            guard let last = path.hops.last else { return try row(at: path).map { .object($0.key) } ?? .null }
            return try row(at: Path(scope: path.scope, hops: path.hops.dropLast()), having: last)?[last.slot] ?? .null
        case .aggregate(let aggregate, let members, let operand):
            return try memoized(aggregate, over: members, of: operand) {
                var accumulator = Accumulator<Value>(aggregate)
                _ = try visit(members) {
                    try accumulator.add(operand.map(value) ?? .integer(1))
                    return true
                }
                return try accumulator.result()
            }
        case .total(let aggregate, let operand):
            defer { subject = group.first }
            var accumulator = Accumulator<Value>(aggregate)
            for row in group { try accumulator.add(value(of: operand, for: row)) }
            return try accumulator.result()
        case .function(let function, let arguments): return try function.apply(arguments.map(argument))
        case .conditional(let condition, let first, let second):
            return try value(truth(condition) == true ? first : second)
        }
    }

    /// Computes a subquery once for all the rows that lead to one owner. The aggregate is nil for `exists`.
    private func memoized(
        _ aggregate: Aggregate?, over members: Members, of operand: Operand?, _ compute: () throws -> Value
    ) throws -> Value {
        guard let path = members.sharedOwner, let owner = try row(at: path)?.key else { return try compute() }
        let index =
            memos.firstIndex { ($0.aggregate, $0.members, $0.operand) == (aggregate, members, operand) } ?? memos.count
        if index == memos.count {
            let results: [ObjectKey: Value]? = members.dependsOnOwnerAlone(reading: operand) ? [:] : nil
            memos.append(Memo(aggregate: aggregate, members: members, operand: operand, results: results))
        }
        if let known = memos[index].results?[owner] { return known }
        let result = try compute()
        memos[index].results?[owner] = result
        return result
    }

    /// The sum of no values is the integer 0, even where they would have been fractions.
    private func argument(_ operand: Operand) throws -> Value {
        let value = try value(operand)
        guard case .integer(0) = value else { return value }
        return .zero(of: operand.type)
    }

    private func combine(_ parts: [Condition], decidedBy decisive: Bool) throws -> Bool? {
        var result: Bool? = !decisive
        for part in parts {
            let truth = try truth(part)
            if truth == decisive { return decisive }
            if truth == nil { result = nil }
        }
        return result
    }

    private func compare(_ left: Value, _ relation: Condition.Relation, _ right: Value) -> Bool? {
        if left.isNull || right.isNull {
            guard nilRule == .foundation else { return nil }
            let areBothNil = left.isNull && right.isNull
            return relation == .equal ? areBothNil : relation == .notEqual && !areBothNil
        }
        if left.isNotANumber || right.isNotANumber { return relation == .notEqual }
        let order = left.compare(right)
        return switch relation {
        case .less: order == .orderedAscending
        case .lessOrEqual: order != .orderedDescending
        case .greater: order == .orderedDescending
        case .greaterOrEqual: order != .orderedAscending
        case .equal: order == .orderedSame
        case .notEqual: order != .orderedSame
        }
    }

    private func normalized(_ value: Value) -> Value { nilRule == .sql && value.isNotANumber ? .null : value }

    private func matcher(_ operation: TextOperation, pattern: String, options: TextOptions) throws -> TextMatcher {
        let key = Pattern(text: .text(pattern), operation: operation, options: options)
        if let matcher = matchers[key] { return matcher }
        let matcher = try TextMatcher(operation, pattern: pattern, options: options)
        // Patterns that come from rows would otherwise pile up.
        if matchers.count < 256 { matchers[key] = matcher }
        return matcher
    }

    private func row(at path: Path, having property: Property? = nil) throws -> Row? {
        var row = path.scope == 0 ? subject : scopes[path.scope]
        for hop in path.hops {
            guard let owner = row, has(owner, hop), let key = owner.object(at: hop.slot) else { return nil }
            row = try source.row(for: key)
        }
        guard let row, let property else { return row }
        return has(row, property) ? row : nil
    }

    private func has(_ row: Row, _ property: Property) -> Bool {
        schema.entities[property.owner].subtree.contains(row.key.entity)
    }

    /// Calls `body` for each member that passes the filter until it returns false, and says whether it never did.
    private func visit(_ members: Members, from depth: Int = 0, _ body: () throws -> Bool) throws -> Bool {
        guard depth < members.steps.count else {
            if let filter = members.filter, try truth(filter) != true { return true }
            return try body()
        }
        let step = members.steps[depth]
        guard let owner = try row(at: step.owner, having: step.relationship) else { return true }
        for member in try source.members(of: step.relationship, owner: owner.key) {
            scopes[step.scope] = member
            guard try visit(members, from: depth + 1, body) else { return false }
        }
        return true
    }
}
