import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension QueryCompiler {
    enum Use {
        /// Only truth matters, so false may stand for unknown. This allows forms that an index can answer.
        case filter
        /// False and unknown must stay apart.
        case threeValued
    }

    /// The most terms that one level of a chain holds. Databases limit how deep an expression is, and parse a flat
    /// chain into a tree as deep as it is long.
    private static let chainWidth: Int = 32

    /// The result can stand beside `AND`, `OR` and `NOT` without parentheses.
    mutating func condition(_ condition: Condition, as use: Use) throws -> SQL {
        switch condition {
        case .constant(let truth): return .truth(truth)
        case .and: return try chain(condition, isConjunction: true, as: use)
        case .or: return try chain(condition, isConjunction: false, as: use)
        case .not(.not(let inner)): return try self.condition(inner, as: use)
        case .not(let inner): return "NOT \(try self.condition(inner, as: .threeValued))"
        case .isTrue(let inner):
            let test = try self.condition(inner, as: .filter)
            return use == .filter ? test : "COALESCE(\(test), \(.truth(false)))"
        case .isNil(let operand):
            guard operand.isToOne else { return "\(try term(operand).sql) IS NULL" }
            let key = try term(operand, objects: .storedKey).sql
            return "(\(key) IS NULL OR \(key) = 0)"
        case .compare(let left, let relation, let right, let options):
            return try compare(left, relation, right, options: options, as: use)
        case .member(let operand, let values, let options):
            return try member(operand, values, options: options, as: use)
        case .match(let text, let operation, let pattern, let options):
            let (text, pattern) = (try term(text), try term(pattern))
            guard [text.kind, pattern.kind].allSatisfy({ $0 == .text || $0 == .natural }) else { return "NULL" }
            guard assumedASCII != nil, options.folds, case .text(let constant)? = pattern.sql.constant else {
                return try dialect.match(text.sql, operation, pattern: pattern.sql, options: options)
            }
            let folded: SQL = "\(bind: .text(options.fold(constant)))"
            return try dialect.match(fold(text.sql, options: options), operation, pattern: folded, options: [])
        case .exists(let members):
            if use == .filter, let lookup = try ownerLookup(members) { return lookup }
            return memoized("EXISTS (\(try subquery(members) { _, _ in "1" }))", over: members, reading: nil)
        case .isEntity(let path, let entities):
            let source = source(at: path)
            let test = entityTest(source, isIn: entities) ?? .truth(true)
            if use == .filter, path.hops.isEmpty { return test }
            return "CASE WHEN \(source.primaryKey) IS NOT NULL THEN COALESCE(\(test), \(.truth(false))) END"
        }
    }

    private mutating func chain(_ root: Condition, isConjunction: Bool, as use: Use) throws -> SQL {
        var (pending, terms) = ([root], [SQL]())
        while let next = pending.popLast() {
            switch (next, isConjunction) {
            case (.and(let parts), true), (.or(let parts), false): pending += parts.reversed()
            default: terms.append(try condition(next, as: use))
            }
        }
        guard terms.count > 1 else { return terms.first ?? .truth(isConjunction) }
        let word: SQL = isConjunction ? " AND " : " OR "
        while terms.count > Self.chainWidth {
            terms = stride(from: 0, to: terms.count, by: Self.chainWidth).map { start in
                let group = Array(terms[start..<min(start + Self.chainWidth, terms.count)]).joined(by: word)
                // SQLite's planner takes conjunctions apart and chains their terms again, so it sees only the first.
                return isConjunction && start > 0 ? "COALESCE(\(group), NULL)" : "(\(group))"
            }
        }
        return "(\(terms.joined(by: word)))"
    }

    private mutating func compare(
        _ leftOperand: Operand, _ relation: Condition.Relation, _ rightOperand: Operand, options: TextOptions,
        as use: Use
    ) throws -> SQL {
        // A stored key of 0 means nil. The only constant that could equal it stands for an object that is not there.
        if relation == .equal, case .constant(.object(let key), _) = rightOperand, key.number == 0 {
            return try member(leftOperand, [.object(key)], options: options, as: use)
        }
        let isLookup = use == .filter && relation == .equal && (leftOperand.isConstant || rightOperand.isConstant)
        let left = try folded(leftOperand, options, objects: isLookup ? .storedKey : .primaryKey)
        let right = try folded(rightOperand, options, objects: isLookup ? .storedKey : .primaryKey)
        if let leftRank = left.kind.rank, let rightRank = right.kind.rank, leftRank != rightRank {
            // Decided here, because a database would convert one side to the other's type.
            let test: SQL = "\(literal: leftRank) \(relation.sql) \(literal: rightRank)"
            return "CASE WHEN \(left.sql) IS NOT NULL AND \(right.sql) IS NOT NULL THEN \(test) END"
        }
        try dialect.checkComparison(of: left, with: right)
        guard left.isExact || right.isExact else { return "\(left.sql) \(relation.sql) \(right.sql)" }
        let test: SQL =
            "\(dialect.compareExact(exact(left, leftOperand), exact(right, rightOperand))) \(relation.sql) 0"
        guard case .constant(let value, _) = rightOperand, let rounded = relation.afterRounding else { return test }
        return narrowing(test, of: leftOperand, to: [value], by: "\(rounded.sql) \(bind: value)")
    }

    private mutating func member(
        _ operand: Operand, _ values: Set<Value>, options: TextOptions, as use: Use
    ) throws -> SQL {
        guard !values.isEmpty else { return .truth(false) }
        let term = try folded(operand, options, objects: use == .filter ? .storedKey : .primaryKey)
        let rank = term.kind.rank
        let candidates: [Value] = values.compactMap { value in
            guard !value.isNull, !value.isNotANumber, rank == nil || ValueKind(of: value).rank == rank else {
                return nil
            }
            if case .object(let key) = value { return key.number == 0 && operand.isToOne ? nil : .integer(key.rank) }
            // Bound as it is, a long decimal would be rounded, and could then equal a short one.
            return term.isExact || term.kind == .real || !isLong(value) ? value : nil
        }
        guard !candidates.isEmpty else {
            return use == .filter ? .truth(false) : "CASE WHEN \(term.sql) IS NOT NULL THEN \(.truth(false)) END"
        }
        let forms = term.isExact ? candidates.map(dialect.exactForm) : candidates
        try dialect.checkMembership(of: term, in: forms)
        let test: SQL = "\(term.sql) \(dialect.isIn(forms))"
        return term.isExact ? narrowing(test, of: operand, to: candidates, by: dialect.isIn(candidates)) : test
    }

    private mutating func folded(_ operand: Operand, _ options: TextOptions, objects: ObjectForm) throws -> Term {
        if case .constant(.text(let text), _) = operand {
            return Term(sql: SQL(.value(.text(options.fold(text)))), kind: .text)
        }
        var term = try term(operand, objects: objects)
        if options.folds, term.kind == .text { term.sql = try fold(term.sql, options: options) }
        return term
    }
}

extension Condition.Relation {
    /// What still holds of two numbers in this relation when both are rounded.
    fileprivate var afterRounding: Self? {
        switch self {
        case .less, .lessOrEqual: .lessOrEqual
        case .greater, .greaterOrEqual: .greaterOrEqual
        case .equal: .equal
        case .notEqual: nil
        }
    }

    fileprivate var sql: SQL {
        switch self {
        case .less: "<"
        case .lessOrEqual: "<="
        case .greater: ">"
        case .greaterOrEqual: ">="
        case .equal: "="
        case .notEqual: "<>"
        }
    }
}

extension Operand {
    fileprivate var isConstant: Bool {
        guard case .constant = self else { return false }
        return true
    }

    fileprivate var isToOne: Bool {
        guard case .object(let path) = self else { return false }
        return !path.hops.isEmpty
    }
}
