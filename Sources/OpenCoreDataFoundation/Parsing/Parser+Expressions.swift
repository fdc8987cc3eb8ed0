extension Parser {
    /// Parses operands joined by operators that bind more tightly than `precedence`. All group from the left.
    mutating func expression(above precedence: Int = 0) throws -> ExpressionTree {
        let outer = try descend()
        defer { ascend(outer) }
        var left = try suffixes(of: try operand())
        while let infix = peek().infix, infix.precedence > precedence {
            advance()
            try deepen()
            left = infix.build(left, try expression(above: infix.precedence))
        }
        return left
    }

    private mutating func operand() throws -> ExpressionTree {
        switch peek() {
        case .openParenthesis:
            advance()
            let inner = try expression()
            try expect(.closeParenthesis, "an operator or )")
            return inner
        case .openBrace:
            advance()
            return .aggregate(try list(until: .closeBrace, "a comma or }"))
        case .minus where peek(1) != .number, .complement: return try prefixed()
        case .name where peek(1) == .openParenthesis: return try call()
        default: return try leaf()
        }
    }

    private mutating func prefixed() throws -> ExpressionTree {
        let isNegation = advance().kind == .minus
        let operand = try expression(above: .max)
        guard isNegation else { return .function(ScalarFunction.complement.rawValue, [operand]) }
        return .function(ScalarFunction.subtract.rawValue, [.constant(.integer(0)), operand])
    }

    private mutating func leaf() throws -> ExpressionTree {
        let sign = peek(1) != .number ? "" : take(.minus) ? "-" : take(.plus) ? "+" : ""
        let token = advance()
        switch token.kind {
        case .value: return token.value
        case .evaluatedObject: return .evaluatedObject
        case .anyKey: return .anyKey
        case .variable: return .variable(token.text)
        case .keyPath: return ExpressionTree(keyPath: token.text)
        case .name where !token.isKey: throw error("expected ( after the name of a function.")
        case .name, .key: return .keyPath(.evaluatedObject, [token.text])
        case .number:
            guard let number = Constant(numeral: sign == "-" ? sign + token.text : token.text) else {
                throw error("this is not a number, or is too large.", at: token)
            }
            return .constant(number)
        default:
            let hint = token.text.isEmpty ? "" : " To use this reserved word as a key, write #\(token.text)."
            throw error("expected a value or a key path.\(hint)", at: token)
        }
    }

    /// Parses the keys and indexes that follow an operand.
    private mutating func suffixes(of operand: ExpressionTree) throws -> ExpressionTree {
        var result = operand
        while peek() == .dot || peek() == .openBracket {
            try deepen()
            if take(.openBracket) {
                result = .function(Function.index.rawValue, [result, try subscriptIndex()])
                try expect(.closeBracket, "]")
            } else {
                result = result.appending(try keys())
            }
        }
        return result
    }

    private mutating func keys() throws -> [String] {
        var keys: [String] = []
        while take(.dot) {
            let token = advance()
            if token.kind == .keyPath {
                keys += KeyPathReader.keys(of: token.text)
            } else if case .constant(.string(let keyPath)) = token.value {
                keys += KeyPathReader.keys(of: keyPath)
            } else if !token.isKey {
                throw error("expected a key after the dot.", at: token)
            } else if token.kind != .evaluatedObject {
                keys.append(token.text)
            }
        }
        return keys
    }

    private mutating func subscriptIndex() throws -> ExpressionTree {
        guard peek() == .name, peek(1) == .closeBracket, let position = Token.positions[current.text.uppercased()]
        else { return try expression() }
        advance()
        return .position(position)
    }

    private mutating func list(until closing: Token.Kind, _ description: String) throws -> [ExpressionTree] {
        if take(closing) { return [] }
        var items = [try expression()]
        while take(.comma) { items.append(try expression()) }
        try expect(closing, description)
        return items
    }

    private mutating func call() throws -> ExpressionTree {
        let name = advance()
        advance()
        switch name.text.uppercased() {
        case "SUBQUERY": return try subquery()
        case "TERNARY": return try conditional(name)
        default: return try function(name, arguments: try list(until: .closeParenthesis, "a comma or )"))
        }
    }

    private mutating func subquery() throws -> ExpressionTree {
        let collection = try expression()
        try expect(.comma, "a comma")
        let variable = current.text
        try expect(.variable, "a variable such as $x")
        try expect(.comma, "a comma")
        let condition = try predicate()
        try expect(.closeParenthesis, "AND, OR or )")
        return .subquery(collection, variable: variable, condition)
    }

    private mutating func conditional(_ name: Token) throws -> ExpressionTree {
        let condition = try predicate()
        try expect(.comma, "a comma")
        let results = try list(until: .closeParenthesis, "a comma or )")
        guard results.count == 2 else { throw error("TERNARY takes a predicate and two expressions.", at: name) }
        return .conditional(condition, results[0], results[1])
    }

    private func function(_ token: Token, arguments: [ExpressionTree]) throws -> ExpressionTree {
        var (name, arguments) = (token.text, arguments)
        switch name.uppercased() {
        case "CAST": name = Function.cast.rawValue
        case ExpressionTree.fetchFunction:
            guard arguments.count == 3 else {
                throw error("FETCH takes a request, a context, and whether only to count.", at: token)
            }
            return .function(ExpressionTree.fetchFunction, arguments)
        case "FUNCTION":
            if case .constant(.string(let selector))? = arguments.dropFirst().first {
                return .call(arguments[0], selector: selector, Array(arguments.dropFirst(2)))
            }
            guard case .constant(.string(let builtIn))? = arguments.first else {
                throw error("FUNCTION takes a target, a selector in quotes, and then arguments.", at: token)
            }
            (name, arguments) = (builtIn, Array(arguments.dropFirst()))
        default: break
        }
        do {
            return .function(try Function.fullName(of: name, argumentCount: arguments.count), arguments)
        } catch {
            throw self.error(error.localizedDescription, at: token)
        }
    }
}
