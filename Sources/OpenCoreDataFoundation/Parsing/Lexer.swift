import Foundation

/// Splits a format string into tokens, and puts the arguments in place of their specifiers.
struct Lexer {
    /// In bytes of UTF-8. Arguments do not count.
    static let maximumLength: Int = 4 << 20

    private let bytes: [UInt8]
    let arguments: [Any?]
    var position: Int = 0
    var nextArgument: Int = 0

    init(_ format: String, arguments: [Any?]) throws {
        guard format.utf8.count <= Self.maximumLength else {
            throw ErrorCode.formatting.error(
                "The format is longer than \(Self.maximumLength >> 20) MB. Pass long values and lists as arguments.")
        }
        bytes = Array(format.utf8)
        self.arguments = arguments
    }

    /// The last token is always `end`.
    mutating func tokens() throws -> [Token] {
        var tokens: [Token] = []
        tokens.reserveCapacity(16)
        var level = 0
        repeat {
            skip { $0.isASCII ? $0 == " " || (9...13).contains($0.value) : $0.properties.isWhitespace }
            let token = try token()
            // The parser looks ahead from each parenthesis, so it would find this only after many passes.
            if token.kind == .openParenthesis { level += 1 }
            if token.kind == .closeParenthesis { level -= 1 }
            guard level <= Parser.maximumDepth else { throw error(Parser.tooDeep, at: token.start) }
            tokens.append(token)
        } while tokens[tokens.count - 1].kind != .end
        return tokens
    }

    /// An error that shows where the format broke.
    func error(_ problem: String, at offset: Int) -> NSError {
        let character = text(0..<offset).count + 1
        let excerpt = String(text(offset..<bytes.count).unicodeScalars.prefix(24))
        let before = String(text(0..<offset).unicodeScalars.suffix(24))
        let place = excerpt.isEmpty ? "at its end, after \(before.debugDescription)" : "at \(excerpt.debugDescription)"
        return ErrorCode.formatting.error("The format cannot be parsed \(place) (character \(character)): \(problem)")
    }

    /// Once all is read: whether the specifier at this offset took the last argument, in its turn and unconverted.
    func isPlainLastArgument(at offset: Int) -> Bool {
        bytes[offset] == UInt8(ascii: "%") && nextArgument == arguments.count && !bytes.contains(UInt8(ascii: "$"))
            && !bytes[offset...].contains(UInt8(ascii: "s"))
    }

    var isAtEnd: Bool { position == bytes.count }

    /// A byte ahead as a scalar, which is only meaningful for ASCII. NUL beyond the end.
    func peek(_ distance: Int = 0) -> Unicode.Scalar {
        Unicode.Scalar(position + distance < bytes.count ? bytes[position + distance] : 0)
    }

    func text(_ range: Range<Int>) -> String { String(decoding: bytes[range], as: UTF8.self) }

    /// Moves past the scalars that pass a test, and returns their range.
    @discardableResult
    mutating func skip(while isIncluded: (Unicode.Scalar) -> Bool) -> Range<Int> {
        let start = position
        while !isAtEnd {
            var scalar = peek()
            if !scalar.isASCII {
                scalar = text(position..<min(position + 4, bytes.count)).unicodeScalars.first ?? scalar
            }
            guard isIncluded(scalar) else { break }
            position += UTF8.width(scalar)
        }
        return start..<position
    }

    private mutating func token() throws -> Token {
        let start = position
        if isAtEnd { return Token(kind: .end, start: start) }
        if let (kind, length) = sign() {
            position += length
            return Token(kind: kind, start: start)
        }
        switch peek() {
        case "\"", "'": return Token(kind: .value, start: start, value: .constant(.string(try quotedString())))
        case "0"..."9", ".": return Token(kind: .number, start: start, text: number())
        case "%": return try argument()
        case "$": return Token(kind: .variable, start: start, text: try name(after: 1))
        case "#": return Token(kind: .key, start: start, text: try name(after: 1))
        case "@": return Token(kind: .key, start: start, text: "@" + (try name(after: 1)))
        case ":" where peek(1) == "=": throw error("assignment to a variable is not supported.", at: start)
        default: return try word()
        }
    }

    private func sign() -> (Token.Kind, length: Int)? {
        switch (peek(), peek(1)) {
        case ("=", "="): (.equal, 2)
        case ("!", "="), ("<", ">"): (.notEqual, 2)
        case ("<", "="), ("=", "<"): (.lessOrEqual, 2)
        case (">", "="), ("=", ">"): (.greaterOrEqual, 2)
        case ("<", "<"): (.leftShift, 2)
        case (">", ">"): (.rightShift, 2)
        case ("&", "&"): (.and, 2)
        case ("|", "|"): (.or, 2)
        case ("*", "*"): (.power, 2)
        case (".", "0"..."9"): nil
        case ("=", _): (.equal, 1)
        case ("<", _): (.less, 1)
        case (">", _): (.greater, 1)
        case ("!", _): (.not, 1)
        case ("+", _): (.plus, 1)
        case ("-", _): (.minus, 1)
        case ("*", _): (.times, 1)
        case ("/", _): (.divide, 1)
        case ("&", _): (.bitAnd, 1)
        case ("|", _): (.bitOr, 1)
        case ("^", _): (.bitXor, 1)
        case ("~", _): (.complement, 1)
        case ("(", _): (.openParenthesis, 1)
        case (")", _): (.closeParenthesis, 1)
        case ("[", _): (.openBracket, 1)
        case ("]", _): (.closeBracket, 1)
        case ("{", _): (.openBrace, 1)
        case ("}", _): (.closeBrace, 1)
        case (",", _): (.comma, 1)
        case (".", _): (.dot, 1)
        default: nil
        }
    }

    private mutating func name(after prefixLength: Int) throws -> String {
        let start = position
        position += prefixLength
        let range = skip(while: \.continuesName)
        guard !range.isEmpty else {
            throw error(prefixLength == 0 ? "this character has no meaning here." : "expected a name.", at: start)
        }
        return text(range)
    }

    private mutating func word() throws -> Token {
        var token = Token(kind: .name, start: position)
        token.text = try name(after: 0)
        // The name of a function may have several parts, as modulus:by: has.
        if peek() == ":", peek(1) != "=" { token.text += text(skip { $0 == ":" || $0.continuesName }) }
        guard let keyword = Self.asciiUppercased(token.text) else { return token }
        if let kind = Token.keywords[keyword] {
            token.kind = kind
        } else if let literal = Token.literals[keyword] {
            (token.kind, token.value) = (.value, .constant(literal))
        }
        return token
    }

    /// Nil for a word that is too long to be reserved. Only ASCII changes, since "ın" is not "IN".
    static func asciiUppercased(_ word: String) -> String? {
        guard word.utf8.count <= 15 else { return nil }
        return String(unsafeUninitializedCapacity: 15) { buffer in
            buffer.initialize(fromContentsOf: word.utf8.lazy.map { (97...122).contains($0) ? $0 - 32 : $0 })
        }
    }

    /// Takes any letters that follow too, so that `12abc` is refused as a whole.
    private mutating func number() -> String {
        let start = position
        let isHexadecimal = peek(1) == "x" || peek(1) == "X"
        var previous: Unicode.Scalar = " "
        skip { scalar in
            defer { previous = scalar }
            let signsExponent = (scalar == "-" || scalar == "+") && (previous == "e" || previous == "E")
            return scalar.continuesName || scalar == "." || (signsExponent && !isHexadecimal)
        }
        return text(start..<position)
    }
}

extension Unicode.Scalar {
    var isDigit: Bool { value &- 48 < 10 }

    fileprivate var continuesName: Bool {
        isASCII ? (value | 32) &- 97 < 26 || isDigit || self == "_" : properties.isIDContinue
    }
}
