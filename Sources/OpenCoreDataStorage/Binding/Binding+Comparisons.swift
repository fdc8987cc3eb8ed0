import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension Binding {
    mutating func condition(_ predicate: PredicateTree) throws -> Condition {
        switch predicate {
        case .constant(let truth): return .constant(truth)
        case .and(let parts): return .and(try parts.map { try condition($0) })
        case .or(let parts): return .or(try parts.map { try condition($0) })
        case .not(let inner): return .not(try condition(inner))
        case .opaque: throw NeedsObjects(reason: "a block predicate or a custom selector")
        case .comparison(let comparison): return try condition(comparison)
        }
    }

    private mutating func condition(_ comparison: Comparison) throws -> Condition {
        let (left, right) = (try term(comparison.left), try term(comparison.right))
        let isAll = comparison.quantifier == .all
        if comparison.quantifier != .direct || Self.isImplicitJoin(left, comparison.operator) {
            if let members = Self.emptinessTest(comparison, left, right) { return .not(.exists(members)) }
            if case .collection(var members, let element) = left {
                let test = try direct(element, comparison.operator, right, comparison.options)
                members.narrow(to: isAll ? .not(.isTrue(test)) : test)
                return isAll ? .not(.exists(members)) : .exists(members)
            }
            if let elements = Self.elements(of: left) {
                let tests = try elements.map { try direct($0, comparison.operator, right, comparison.options) }
                return .isTrue(isAll ? .and(tests) : .or(tests))
            }
        }
        return try direct(left, comparison.operator, right, comparison.options)
    }

    /// The members that `ANY items == nil` is about, or nil for any other test. No member is nil, but Apple's outer
    /// join gives an empty relationship one such row.
    static func emptinessTest(_ comparison: Comparison, _ left: Term, _ right: Term) -> Members? {
        guard comparison.quantifier == .any, comparison.operator == .equal, case .constant(.null) = right,
            case .collection(let members, .object(let path, _)) = left, path.hops.isEmpty
        else { return nil }
        return members
    }

    /// Whether a test on a to-many means ANY without saying so, as it does in Apple's SQLite store.
    static func isImplicitJoin(_ left: Term, _ test: Comparison.Operator) -> Bool {
        guard case .collection(_, let element) = left else { return false }
        if test == .in { return true }
        guard case .value(let operand) = element, operand.type.isText else { return false }
        return test.testsText
    }

    private static func elements(of term: Term) -> [Term]? {
        switch term {
        case .list(let terms): terms
        case .constant(.array(let constants)), .constant(.set(let constants)): constants.map(Term.constant)
        default: nil
        }
    }

    private static func isNumber(_ constant: Constant) -> Bool {
        if case .boolean = constant { return false }
        return Value.natural(constant)?.type.isNumeric == true
    }

    private func direct(_ left: Term, _ test: Comparison.Operator, _ right: Term, _ options: TextOptions) throws
        -> Condition
    {
        if case .constant(let left) = left, case .constant(let right) = right {
            // A name in quotes, or one such as `no`, would otherwise make the test true for every object.
            guard !binder.isTyped || Self.isNumber(left) && Self.isNumber(right) else {
                throw failure(
                    "a test compares two constants. Write a property's name without quotes, and one such as no or yes as #no."
                )
            }
            let tree = PredicateTree.comparison(Comparison(.constant(left), test, .constant(right), options: options))
            return .constant(try tree.evaluate(with: nil, variables: [:]))
        }
        switch test {
        case .equal: return try compare(left, .equal, right, options)
        case .notEqual: return try compare(left, .notEqual, right, options)
        case .less: return try compare(left, .less, right, options)
        case .lessOrEqual: return try compare(left, .lessOrEqual, right, options)
        case .greater: return try compare(left, .greater, right, options)
        case .greaterOrEqual: return try compare(left, .greaterOrEqual, right, options)
        case .beginsWith: return try match(left, .beginsWith, right, options)
        case .endsWith: return try match(left, .endsWith, right, options)
        case .like: return try match(left, .like, right, options)
        case .matches: return try match(left, .matches, right, options)
        case .in: return try containment(of: left, in: right, options)
        case .contains: return try containment(of: right, in: left, options)
        case .between:
            if let test = try bounding(left, by: right, options) { return test }
            guard let ends = Self.elements(of: right), ends.count == 2 else {
                throw failure("BETWEEN needs a range, or a list of two values, such as {1, 10}.")
            }
            return .and([
                try direct(left, .greaterOrEqual, ends[0], options), try direct(left, .lessOrEqual, ends[1], options),
            ])
        }
    }

    private func compare(_ left: Term, _ relation: Condition.Relation, _ right: Term, _ options: TextOptions) throws
        -> Condition
    {
        if case .constant = left {
            if case .constant = right { return try direct(left, .equal, right, options) }
            return try compare(right, relation.mirrored, left, options)
        }
        let isEquality = relation == .equal || relation == .notEqual
        func signed(_ condition: Condition) -> Condition { relation == .equal ? condition : .not(condition) }
        if isEquality, case .entity(let path, let isName) = left, case .constant(let constant) = right {
            return signed(.isEntity(path, try entities([constant], byName: isName)))
        }
        if isEquality, case .composite(let path, let composite) = left, case .constant(let constant) = right,
            constant == .null || Value.natural(constant) == nil
        {
            let tests = try schema.parts(of: constant.publicValue, for: composite).filter(\.property.hasCell).map {
                try compare(.value(.attribute(path, $0)), .equal, .constant(Constant($1)), options)
            }
            return signed(.isTrue(.and(tests)))
        }
        let subject = try operand(left)
        if isEquality, case .constant(.null) = right { return signed(.isNil(subject)) }
        try Self.requireComparable(subject)
        if isEquality, case .constant(let constant) = right, isWord(constant, comparedWith: subject) {
            // Unlike a constant, this keeps the store's rule for nil.
            return .compare(subject, relation == .equal ? .notEqual : .equal, subject, [])
        }
        let other = try operand(right, comparedWith: subject)
        let test = Condition.compare(subject, relation, other, subject.type.isText && options.folds ? options : [])
        // A key tells only the hierarchy, so Cat/p2 would match Dog/p2.
        guard binder.isTyped, isEquality, case .object(let path) = subject, case .constant(.object(let key), _) = other,
            schema.entities[key.entity].parent != nil
        else { return test }
        return signed(
            .and([.compare(subject, .equal, other, []), .isEntity(path, Set(schema.entities[key.entity].subtree))]))
    }

    /// The test that `element` lies in `range`. Nil if `range` is not a range constant.
    private func bounding(_ element: Term, by range: Term, _ options: TextOptions) throws -> Condition? {
        guard case .constant(let constant) = range, let bounds = constant.bounds else { return nil }
        return .and(try bounds.tests.map { try direct(element, $0.operator, .constant($0.end), options) })
    }

    private func containment(of element: Term, in container: Term, _ options: TextOptions) throws -> Condition {
        if let test = try bounding(element, by: container, options) { return test }
        switch container {
        case .collection(var members, let member):
            members.narrow(to: try compare(member, .equal, element, options))
            return .exists(members)
        case .list(let terms):
            return .or(try terms.map { try compare(element, .equal, $0, options) })
        case .constant(.array(let constants)), .constant(.set(let constants)):
            return try membership(of: element, in: constants, options)
        case .constant(.object(let opaque)):
            guard let dictionary = opaque.value as? [AnyHashable: Any] else {
                return try compare(element, .equal, container, options)
            }
            return try membership(of: element, in: dictionary.values.map { Constant($0) }, options)
        case .object:
            return try compare(container, .equal, element, options)
        case .constant(.null) where try !operand(element).type.isText:
            return try membership(of: element, in: [], options)
        default:
            return try match(container, .contains, element, options)
        }
    }

    private func membership(of element: Term, in constants: [Constant], _ options: TextOptions) throws -> Condition {
        if case .entity(let path, let isName) = element {
            return .isEntity(path, try entities(constants, byName: isName))
        }
        let subject = try operand(element)
        if binder.isTyped, subject.type == .objectID, schema.entities[root(of: subject) ?? 0].subtree.count > 1 {
            return .or(try constants.map { try compare(element, .equal, .constant($0), options) })
        }
        try Self.requireComparable(subject)
        let options = subject.type.isText && options.folds ? options : []
        var values = Set<Value>(minimumCapacity: constants.count)
        for constant in constants where !isWord(constant, comparedWith: subject) {
            values.insert(try value(constant, comparedWith: subject).folded(options))
        }
        // A nil in the list becomes an explicit test for nil. In SQL, a NULL in the list keeps NOT IN from ever being
        // true.
        guard values.remove(.null) != nil else { return .member(subject, values, options) }
        return .or([.isNil(subject), .member(subject, values, options)])
    }

    private func match(_ text: Term, _ operation: TextOperation, _ pattern: Term, _ options: TextOptions) throws
        -> Condition
    {
        let operands = try [text, pattern].map { term -> Operand in
            if case .constant(.integer(let number)) = term { return .constant(.text(String(number)), .string) }
            let operand = try operand(term)
            try Self.requireComparable(operand)
            if case .value = term, operand.type.isNumeric { throw NeedsObjects(reason: "a number used as text") }
            guard operand.type.isText || operand.type == .undefined else {
                throw failure("\(String(describing: operation).uppercased()) needs text, not \(describe(operand)).")
            }
            return operand
        }
        // A bad pattern is an error even when there is no row to test it on.
        if operation == .matches, case .constant(.text(let pattern), _) = operands[1] {
            _ = try TextMatcher(operation, pattern: pattern, options: options)
        }
        return .match(operands[0], operation, operands[1], options)
    }

    private func entities(_ constants: [Constant], byName: Bool) throws -> Set<Int> {
        Set(
            try constants.map { constant in
                if byName, case .string(let name) = constant { return try schema.requireEntity(named: name).index }
                guard !byName, case .object(let opaque) = constant, case .entity(let entity)? = binder.resolve(opaque)
                else { throw failure("an entity cannot be compared with \(Self.kind(of: constant)).") }
                return entity.index
            })
    }
}

extension Comparison.Operator {
    var testsText: Bool { [.contains, .beginsWith, .endsWith, .like, .matches].contains(self) }
}

extension Condition.Relation {
    /// The relation with its sides exchanged.
    fileprivate var mirrored: Condition.Relation {
        switch self {
        case .less: .greater
        case .lessOrEqual: .greaterOrEqual
        case .greater: .less
        case .greaterOrEqual: .lessOrEqual
        case .equal, .notEqual: self
        }
    }
}
