/// A predicate as an immutable value. `NSPredicate` and its subclasses are faces over it.
package indirect enum PredicateTree: Hashable, Sendable {
    case constant(Bool)
    case and([PredicateTree])
    case or([PredicateTree])
    case not(PredicateTree)
    case comparison(Comparison)
    /// An `NSPredicate` that only its own code can answer: a block or a user's subclass.
    case opaque(Opaque)
}

/// Two expressions and the operator between them. `NONE` is `NOT ANY`, and `SOME` is `ANY`.
package struct Comparison: Hashable, Sendable {
    /// The raw values are Apple's.
    package enum Operator: UInt, Sendable {
        case less = 0
        case lessOrEqual = 1
        case greater = 2
        case greaterOrEqual = 3
        case equal = 4
        case notEqual = 5
        case matches = 6
        case like = 7
        case beginsWith = 8
        case endsWith = 9
        case `in` = 10
        case contains = 99
        case between = 100
    }

    /// The raw values are Apple's.
    package enum Quantifier: UInt, Sendable {
        case direct = 0
        case all = 1
        case any = 2
    }

    package var left: ExpressionTree
    package var `operator`: Operator
    package var right: ExpressionTree
    package var quantifier: Quantifier
    package var options: TextOptions

    package init(
        _ left: ExpressionTree, _ operator: Operator, _ right: ExpressionTree,
        quantifier: Quantifier = .direct, options: TextOptions = []
    ) {
        self.left = left
        self.operator = `operator`
        self.right = right
        self.quantifier = quantifier
        self.options = options
    }
}
