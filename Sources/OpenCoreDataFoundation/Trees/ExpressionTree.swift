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

    /// A dotted key path on the evaluated object, with every key taken as it is.
    package static func path(_ keyPath: String) -> ExpressionTree {
        .keyPath(.evaluatedObject, KeyPathReader.keys(of: keyPath))
    }
}

extension ExpressionTree {
    /// A constant, or the tree of the `NSExpression` that it holds.
    init(value: Constant) {
        func expression(in value: Constant) -> NSExpression? {
            guard case .object(let opaque) = value else { return nil }
            return opaque.value as? NSExpression
        }
        if let expression = expression(in: value) {
            self = expression.tree
        } else if let members = value.members, members.contains(where: { expression(in: $0) != nil }) {
            self = .aggregate(members.map(ExpressionTree.init(value:)))
        } else {
            self = .constant(value)
        }
    }

    /// A dotted key path given as text, which may start with `SELF`.
    init(keyPath: String) {
        let keys = KeyPathReader.keys(of: keyPath).drop { $0 == "self" || $0 == "SELF" }
        self = ExpressionTree.evaluatedObject.appending(Array(keys))
    }

    /// Reads further keys, keeping consecutive keys in one node.
    package func appending(_ keys: [String]) -> ExpressionTree {
        if case .keyPath(let base, let leading) = self { return .keyPath(base, leading + keys) }
        return keys.isEmpty ? self : .keyPath(self, keys)
    }
}
