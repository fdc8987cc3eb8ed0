import Foundation

/// What a range asks of a value. A predicate compares with the ends, so a range of any size costs the same.
package struct Bounds {
    /// One or two comparisons, such as `>= 1` and `< 5`. A value in the range passes them all.
    package let tests: [(operator: Comparison.Operator, end: Constant)]

    fileprivate init(_ tests: (Comparison.Operator, Any)...) { self.tests = tests.map { ($0, Constant($1)) } }
}

extension Constant {
    /// Nil unless the constant is a range.
    package var bounds: Bounds? {
        guard case .object(let opaque) = self else { return nil }
        return (opaque.value as? any Bounded)?.bounds
    }
}

extension Comparison {
    /// The same test without its range, for Apple's formats and archives, which have none. Nil if it tests no range.
    package var withoutRange: PredicateTree? {
        guard `operator` == .in || `operator` == .between, case .constant(let range) = right,
            let tests = range.bounds?.tests
        else { return nil }
        func comparison(_ subject: ExpressionTree, _ test: Operator, _ operand: Constant, _ quantifier: Quantifier)
            -> PredicateTree
        {
            .comparison(Comparison(subject, test, .constant(operand), quantifier: quantifier, options: options))
        }
        if tests.count == 1 { return comparison(left, tests[0].operator, tests[0].end, quantifier) }
        if tests[1].operator == .lessOrEqual { return comparison(left, .between, .array(tests.map(\.end)), quantifier) }
        if quantifier != .any { return .and(tests.map { comparison(left, $0.operator, $0.end, quantifier) }) }
        // One and the same member must pass both tests.
        let isInside = PredicateTree.and(tests.map { comparison(.variable("member"), $0.operator, $0.end, .direct) })
        let inside = ExpressionTree.subquery(left, variable: "member", isInside)
        return comparison(inside.appending(["@count"]), .greater, .integer(0), .direct)
    }
}

private protocol Bounded {
    var bounds: Bounds { get }
}

extension Range: Bounded {
    fileprivate var bounds: Bounds { Bounds((.greaterOrEqual, lowerBound), (.less, upperBound)) }
}

extension ClosedRange: Bounded {
    fileprivate var bounds: Bounds { Bounds((.greaterOrEqual, lowerBound), (.lessOrEqual, upperBound)) }
}

extension PartialRangeFrom: Bounded {
    fileprivate var bounds: Bounds { Bounds((.greaterOrEqual, lowerBound)) }
}

extension PartialRangeUpTo: Bounded {
    fileprivate var bounds: Bounds { Bounds((.less, upperBound)) }
}

extension PartialRangeThrough: Bounded {
    fileprivate var bounds: Bounds { Bounds((.lessOrEqual, upperBound)) }
}

extension NSRange: Bounded {
    fileprivate var bounds: Bounds { Bounds((.greaterOrEqual, location), (.less, Int128(location) + Int128(length))) }
}

extension DateInterval: Bounded {
    fileprivate var bounds: Bounds { Bounds((.greaterOrEqual, start), (.lessOrEqual, end)) }
}
