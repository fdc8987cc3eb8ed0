import Foundation

extension PredicateTree {
    /// Parses a predicate format string.
    ///
    /// - Throws: An error that says where the format is malformed or lacks an argument.
    package init(parsing format: String, arguments: [Any?] = []) throws {
        self = try KnownFormats.predicate(format, arguments)
    }
}

extension ExpressionTree {
    /// Parses an expression format string.
    ///
    /// - Throws: An error that says where the format is malformed or lacks an argument.
    package init(parsing format: String, arguments: [Any?] = []) throws {
        var parser = try Parser(format, arguments: arguments)
        self = try parser.expression()
        try parser.expect(.end, "an operator or the end")
    }
}

/// A recursive-descent parser that never backtracks. This file has the predicates; expressions are in an extension.
struct Parser {
    /// Everything that walks a tree recurses, and this many levels fit a 512 KB stack in a debug build.
    static let maximumDepth: Int = 64
    static let tooDeep: String = "it nests more than \(maximumDepth) levels deep."

    private let lexer: Lexer
    private let tokens: [Token]
    private var index: Int = 0
    private var depth: Int = 0
    /// The lowest level that the expression being parsed reaches.
    var deepest: Int = 0

    init(_ format: String, arguments: [Any?]) throws {
        var lexer = try Lexer(format, arguments: arguments)
        tokens = try lexer.tokens()
        self.lexer = lexer
    }

    var current: Token { tokens[index] }

    /// Whether the format ends with a comparison's operator and then the last argument, which it uses nowhere else and as it is.
    var endsWithArgument: Bool {
        let before = tokens.dropLast(2).suffix(4).map(\.kind)
        let hasOptions = before.suffix(3) == [.openBracket, .name, .closeBracket]
        guard before.dropLast(hasOptions ? 3 : 0).last?.comparisonOperator != nil, let last = tokens.dropLast().last
        else { return false }
        return last.kind == .value && lexer.isPlainLastArgument(at: last.start)
    }

    func peek(_ distance: Int = 0) -> Token.Kind { tokens[min(index + distance, tokens.count - 1)].kind }

    @discardableResult
    mutating func advance() -> Token {
        defer { index = min(index + 1, tokens.count - 1) }
        return current
    }

    mutating func take(_ kind: Token.Kind) -> Bool {
        guard peek() == kind else { return false }
        advance()
        return true
    }

    mutating func expect(_ kind: Token.Kind, _ description: String) throws {
        guard take(kind) else { throw error("expected \(description).") }
    }

    func error(_ problem: String, at token: Token? = nil) -> NSError {
        lexer.error(problem, at: (token ?? current).start)
    }

    /// Goes a level down. Returns what `ascend(_:)` needs.
    mutating func descend() throws -> Int {
        let outer = deepest
        deepest = depth
        depth += 1
        try deepen()
        return outer
    }

    mutating func ascend(_ outer: Int) {
        depth -= 1
        deepest = max(deepest, outer)
    }

    /// Counts a node put above what has been parsed, as each link of `a + b + c` is.
    mutating func deepen() throws {
        deepest += 1
        guard deepest <= Self.maximumDepth else { throw error(Self.tooDeep) }
    }

    mutating func predicate() throws -> PredicateTree {
        let outer = try descend()
        defer { ascend(outer) }
        var alternatives: [PredicateTree] = []
        repeat {
            var parts = [try negation()]
            // As on Apple's platforms, `(a AND b) AND c` is one conjunction of three.
            if peek() == .and, case .and(let leading) = parts[0] { parts = leading }
            while take(.and) { parts.append(try negation()) }
            alternatives.append(parts.count == 1 ? parts[0] : .and(parts))
        } while take(.or)
        if alternatives.count > 1, case .or(let leading) = alternatives[0] {
            alternatives.replaceSubrange(0...0, with: leading)
        }
        return alternatives.count == 1 ? alternatives[0] : .or(alternatives)
    }

    private mutating func negation() throws -> PredicateTree {
        if take(.not) {
            let outer = try descend()
            defer { ascend(outer) }
            return .not(try negation())
        }
        if take(.truePredicate) { return .constant(true) }
        if take(.falsePredicate) { return .constant(false) }
        guard peek() == .openParenthesis, parenthesisHoldsPredicate else { return try comparison() }
        advance()
        let inner = try predicate()
        try expect(.closeParenthesis, "AND, OR or )")
        return inner
    }

    /// Tells `(a == 1) AND …` from `(a + 1) == …` by what follows the closing parenthesis.
    private var parenthesisHoldsPredicate: Bool {
        var (distance, level) = (1, 1)
        while level > 0, peek(distance) != .end {
            if peek(distance) == .openParenthesis { level += 1 }
            if peek(distance) == .closeParenthesis { level -= 1 }
            distance += 1
        }
        let next = peek(distance)
        return next.comparisonOperator == nil && next.infix == nil && next != .dot && next != .openBracket
    }

    private mutating func comparison() throws -> PredicateTree {
        let isNegated = take(.noneOf)
        let quantifier: Comparison.Quantifier = isNegated || take(.any) ? .any : take(.all) ? .all : .direct
        let left = try expression()
        guard let comparisonOperator = peek().comparisonOperator else {
            throw error("expected a comparison operator such as ==, <, IN or CONTAINS.")
        }
        advance()
        let options = try textOptions()
        let comparison = Comparison(
            left, comparisonOperator, try expression(), quantifier: quantifier, options: options)
        return isNegated ? .not(.comparison(comparison)) : .comparison(comparison)
    }

    private mutating func textOptions() throws -> TextOptions {
        guard take(.openBracket) else { return [] }
        let letters = current.text.lowercased().unicodeScalars
        let options = letters.compactMap { letter in TextOptions.letters.first { $0.letter == letter }?.option }
        guard !options.isEmpty, options.count == letters.count else {
            throw error("expected the options c, d, n or l.")
        }
        advance()
        try expect(.closeBracket, "]")
        return TextOptions(options)
    }
}

extension TextOptions {
    /// The options as formats spell them, in Apple's order.
    static let letters: [(letter: Unicode.Scalar, option: TextOptions)] = [
        ("c", .caseInsensitive), ("d", .diacriticInsensitive), ("n", .normalized), ("l", .localeSensitive),
    ]
}
