/// One word, value or sign of a format string.
struct Token {
    enum Kind {
        /// A word that is not reserved: a key, a function or a position.
        case name
        /// A name escaped with `#`, or a collection operator.
        case key
        /// The argument of `%K`.
        case keyPath
        case variable
        /// A number's digits, left unconverted until its sign is known.
        case number
        /// A string, a Boolean, nil or an argument.
        case value
        case and, or, not, any, all, noneOf
        case truePredicate, falsePredicate, evaluatedObject, anyKey
        case less, lessOrEqual, greater, greaterOrEqual, equal, notEqual
        case matches, like, beginsWith, endsWith, `in`, contains, between
        case union, intersect, minusSet
        case plus, minus, times, divide, power, bitAnd, bitOr, bitXor, complement, leftShift, rightShift
        case openParenthesis, closeParenthesis, openBracket, closeBracket, openBrace, closeBrace, comma, dot
        case end
    }

    var kind: Kind
    /// The offset in the format's UTF-8 bytes.
    var start: Int
    /// The spelling of a word or a number. Even a reserved word is a key after a dot.
    var text: String = ""
    var value: ExpressionTree = .constant(.null)

    /// Whether the token can be a key after a dot.
    var isKey: Bool { !text.isEmpty && kind != .variable && kind != .number && !text.utf8.contains(UInt8(ascii: ":")) }

    /// The reserved words, in upper case.
    static let keywords: [String: Kind] = [
        "AND": .and, "OR": .or, "NOT": .not, "ANY": .any, "SOME": .any, "ALL": .all, "NONE": .noneOf,
        "TRUEPREDICATE": .truePredicate, "FALSEPREDICATE": .falsePredicate, "SELF": .evaluatedObject,
        "ANYKEY": .anyKey, "MATCHES": .matches, "LIKE": .like, "BEGINSWITH": .beginsWith, "ENDSWITH": .endsWith,
        "IN": .in, "CONTAINS": .contains, "BETWEEN": .between, "UNION": .union, "INTERSECT": .intersect,
        "MINUS": .minusSet,
    ]

    static let literals: [String: Constant] = [
        "NIL": .null, "NULL": .null, "TRUE": .boolean(true), "YES": .boolean(true), "FALSE": .boolean(false),
        "NO": .boolean(false),
    ]

    static let positions: [String: ExpressionTree.Position] = ["FIRST": .first, "LAST": .last, "SIZE": .size]
}

extension Token.Kind {
    var comparisonOperator: Comparison.Operator? {
        switch self {
        case .less: .less
        case .lessOrEqual: .lessOrEqual
        case .greater: .greater
        case .greaterOrEqual: .greaterOrEqual
        case .equal: .equal
        case .notEqual: .notEqual
        case .matches: .matches
        case .like: .like
        case .beginsWith: .beginsWith
        case .endsWith: .endsWith
        case .in: .in
        case .contains: .contains
        case .between: .between
        default: nil
        }
    }

    /// How tightly an operator between two expressions binds, and what it builds.
    var infix: (precedence: Int, build: (ExpressionTree, ExpressionTree) -> ExpressionTree)? {
        func call(_ function: ScalarFunction) -> (ExpressionTree, ExpressionTree) -> ExpressionTree {
            { .function(function.rawValue, [$0, $1]) }
        }
        return switch self {
        case .union: (1, { .setOperation(.union, $0, $1) })
        case .intersect: (1, { .setOperation(.intersect, $0, $1) })
        case .minusSet: (1, { .setOperation(.minus, $0, $1) })
        case .bitOr: (2, call(.bitwiseOr))
        case .bitXor: (3, call(.bitwiseXor))
        case .bitAnd: (4, call(.bitwiseAnd))
        case .leftShift: (5, call(.leftShift))
        case .rightShift: (5, call(.rightShift))
        case .plus: (6, call(.add))
        case .minus: (6, call(.subtract))
        case .times: (7, call(.multiply))
        case .divide: (7, call(.divide))
        case .power: (8, call(.power))
        default: nil
        }
    }
}
