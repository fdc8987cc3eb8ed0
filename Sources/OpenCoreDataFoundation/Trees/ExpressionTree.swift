/// An expression as an immutable value. `NSExpression` is a face over it.
package indirect enum ExpressionTree: Hashable, Sendable {
    package enum SetOperation: Sendable {
        case union, intersect, minus
    }

    package enum Position: Sendable {
        case first, last, size
    }

    case constant(Constant)
    /// `SELF`.
    case evaluatedObject
    /// `$name`, without the dollar sign.
    case variable(String)
    /// Keys read from a base, which is `SELF` in a plain key path. Collection operators keep their `@`.
    case keyPath(ExpressionTree, [String])
    /// A built-in function or arithmetic operator under Apple's name, such as `add:to:` or `sum:`.
    case function(String, [ExpressionTree])
    /// `FUNCTION(target, "selector", arguments…)`.
    case call(ExpressionTree, selector: String, [ExpressionTree])
    /// `{a, b}`.
    case aggregate([ExpressionTree])
    case subquery(ExpressionTree, variable: String, PredicateTree)
    case setOperation(SetOperation, ExpressionTree, ExpressionTree)
    /// `TERNARY(condition, then, else)`.
    case conditional(PredicateTree, ExpressionTree, ExpressionTree)
    /// `FIRST`, `LAST` or `SIZE`, as the second argument of `objectFrom:withIndex:`.
    case position(Position)
    /// `ANYKEY`.
    case anyKey
    /// An `NSExpression` that only its own code can answer: a block or a user's subclass.
    case opaque(Opaque)

    /// Each key can nest the result a level deeper, and whatever follows a key path recurses through the levels.
    package static func checkLength(ofKeyPath keys: ArraySlice<String>) throws {
        guard keys.count <= Parser.maximumDepth else {
            throw ErrorCode.general.error("A key path has more than \(Parser.maximumDepth) keys.")
        }
    }

    /// A dotted key path on the evaluated object.
    package static func path(_ keyPath: String) -> ExpressionTree {
        .keyPath(.evaluatedObject, keyPath.split(separator: ".", omittingEmptySubsequences: false).map(String.init))
    }
}
