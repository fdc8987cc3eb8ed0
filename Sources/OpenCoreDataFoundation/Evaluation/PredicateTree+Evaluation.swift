import Foundation

extension PredicateTree {
    /// Tests one object by Foundation's rule, under which nil equals only nil and is neither less nor greater.
    ///
    /// - Throws: An error for an unknown key or variable, an invalid pattern, operands of the wrong type, or overflow.
    package func evaluate(with object: Any?, variables: [String: Constant] = [:]) throws -> Bool {
        try evaluator(variables: variables)(object)
    }

    /// `evaluate(with:variables:)` for many objects: patterns are compiled and lists are hashed once.
    package func evaluator(variables: [String: Constant] = [:]) throws -> (Any?) throws -> Bool {
        let test = try compiled()
        return { try test(Scope($0, variables: variables)) }
    }

    func compiled() throws -> (Scope) throws -> Bool {
        switch self {
        case .constant(let result): return { _ in result }
        case .and(let parts):
            let tests = try parts.map { try $0.compiled() }
            return { scope in try tests.allSatisfy { try $0(scope) } }
        case .or(let parts):
            let tests = try parts.map { try $0.compiled() }
            return { scope in try tests.contains { try $0(scope) } }
        case .not(let part):
            let test = try part.compiled()
            return { try !test($0) }
        case .comparison(let comparison): return try comparison.compiled()
        case .opaque(let opaque):
            guard let predicate = opaque.value as? NSPredicate, type(of: predicate) != NSPredicate.self else {
                throw NSPredicate.emptyError
            }
            return { scope in
                // A subclass may override either method, and the shorter one calls the longer.
                scope.variables.isEmpty
                    ? predicate.evaluate(with: scope.original)
                    : predicate.evaluate(with: scope.original, substitutionVariables: scope.variables.publicValues)
            }
        }
    }
}

extension Comparison {
    private typealias Test = (Constant) throws -> Bool

    fileprivate func compiled() throws -> (Scope) throws -> Bool {
        let (leftValue, rightValue) = (try compiledLeft(), try right.compiled())
        let literal = right.literal
        let fixedTest = try literal.map { try test(against: $0, isReused: true) }
        return { scope in
            let value = try leftValue(scope)
            let operand = try literal ?? rightValue(scope)
            let test = try fixedTest ?? test(against: operand, isReused: false)
            switch quantifier {
            case .direct: return try test(value)
            case .any: return try candidates(in: value, against: operand).contains(where: test)
            case .all: return try candidates(in: value, against: operand).allSatisfy(test)
            }
        }
    }

    private func compiledLeft() throws -> ExpressionTree.Compiled {
        guard quantifier != .direct, case .keyPath(let base, let keys) = left, keys.count > 1 else {
            return try left.compiled()
        }
        let start = try base.compiled()
        return { try KeyPathReader.read(keys[...], from: start($0), orderedAsSets: true) }
    }

    /// The values that `ANY` and `ALL` range over. As in a fetch, a path through several to-many relationships reaches
    /// all their members.
    private func candidates(in value: Constant, against operand: Constant) throws -> [Constant] {
        func flattened(_ value: Constant) -> [Constant] {
            guard case .set(let members) = value else { return [value] }
            // An object contains nothing, so `ANY items.tags CONTAINS %@` asks about each whole set.
            if `operator` == .contains, (members.first ?? operand).isObject { return [value] }
            return members.flatMap(flattened)
        }
        guard value == .null || value.isCollection else { return [value] }
        let members = try value.members(for: "A quantifier")
        guard case .keyPath(_, let keys) = left, keys.count > 1 else { return members }
        return members.flatMap(flattened)
    }

    private func test(against right: Constant, isReused: Bool) throws -> Test {
        if `operator` == .in || `operator` == .between, let bounds = right.bounds { return try test(within: bounds) }
        switch `operator` {
        case .equal: return { $0.isEquivalent(to: right, options: options) }
        case .notEqual: return { !$0.isEquivalent(to: right, options: options) }
        case .less: return { try order($0, right) == .orderedAscending }
        case .greater: return { try order($0, right) == .orderedDescending }
        case .lessOrEqual: return { try isAscending($0, right) }
        case .greaterOrEqual: return { try isAscending(right, $0) }
        case .between:
            if right == .null { return { _ in false } }
            guard case .array(let ends) = right, ends.count == 2 else {
                throw ErrorCode.general.error(
                    "BETWEEN needs a range, or an array of two values, the lower and the upper end.")
            }
            return { try isAscending(ends[0], $0) && isAscending($0, ends[1]) }
        case .matches: return try textTest(.matches, pattern: right)
        case .like: return try textTest(.like, pattern: right)
        case .beginsWith: return try textTest(.beginsWith, pattern: right)
        case .endsWith: return try textTest(.endsWith, pattern: right)
        case .contains: return { try contains(right, in: $0) }
        case .in:
            guard isReused, let members = right.members else { return { try contains($0, in: right) } }
            // Not a `Set`, which would keep only one of two equal objects, though either may change later.
            let byHash = Dictionary(grouping: members.lazy.map { Equivalence(folded($0)) }, by: \.hashValue)
            return { value in
                let wanted = Equivalence(folded(value))
                return byHash[wanted.hashValue]?.contains(wanted) ?? false
            }
        }
    }

    private func test(within bounds: Bounds) throws -> Test {
        let tests = try bounds.tests.map {
            try Comparison(left, $0.operator, right, options: options).test(against: $0.end, isReused: false)
        }
        return { value in try tests.allSatisfy { try $0(value) } }
    }

    private func folded(_ value: Constant) -> Constant {
        guard options.folds, case .string(let text) = value else { return value }
        return .string(options.fold(text))
    }

    private func order(_ left: Constant, _ right: Constant) throws -> ComparisonResult? {
        let isOrdered = { (value: Constant) in value != .null && Number(value)?.isNaN != true }
        return isOrdered(left) && isOrdered(right) ? try folded(left).compare(folded(right)) : nil
    }

    private func isAscending(_ left: Constant, _ right: Constant) throws -> Bool {
        try order(left, right).map { $0 != .orderedDescending } ?? false
    }

    private func contains(_ part: Constant, in whole: Constant) throws -> Bool {
        if case .string = whole { return try textTest(.contains, pattern: part)(whole) }
        if let bounds = whole.bounds { return try test(within: bounds)(part) }
        return try whole.members(for: `operator`.spelling).contains { $0.isEquivalent(to: part, options: options) }
    }

    private func textTest(_ operation: TextOperation, pattern: Constant) throws -> Test {
        if pattern == .null { return { _ in false } }
        let name = `operator`.spelling
        let matcher = try TextMatcher(operation, pattern: pattern.string(for: name), options: options)
        return { try $0 != .null && matcher.matches($0.string(for: name)) }
    }
}
