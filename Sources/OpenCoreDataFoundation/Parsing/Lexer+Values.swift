import Foundation

extension Lexer {
    mutating func quotedString() throws -> String {
        let (start, quote) = (position, peek())
        position += 1
        var string = ""
        while true {
            string += text(skip { $0 != quote && $0 != "\\" })
            guard !isAtEnd else { throw error("the string has no closing quote.", at: start) }
            let isClosed = peek() == quote
            position += 1
            if isClosed { return string }
            string.unicodeScalars.append(try escapedScalar())
        }
    }

    /// Reads a specifier such as `%@`, `%K`, `%lld` or `%2$.1f`. Except for `%K`, the argument decides the type.
    mutating func argument() throws -> Token {
        let start = position
        position += 1
        var index = nextArgument
        let digits = skip(while: \.isDigit)
        if peek() == "$" {
            position += 1
            index = (Int(text(digits)) ?? 0) - 1
        } else {
            nextArgument += 1
        }
        skip { $0.isDigit || ".hlqLztj".unicodeScalars.contains($0) }
        let conversion = peek()
        guard "@KdDiuUxXoOfFeEgGaAcCsS".unicodeScalars.contains(conversion) else {
            throw error("this is not a format specifier. Use %@ for a value and %K for a key path.", at: start)
        }
        position += 1
        guard arguments.indices.contains(index) else {
            throw error("there is no argument for this specifier (\(arguments.count) given).", at: start)
        }
        var argument = arguments[index]
        if conversion == "s", let characters = argument as? UnsafePointer<CChar> {
            argument = String(cString: characters)
        }
        let value = ExpressionTree(value: Constant(argument))
        switch (conversion, value) {
        case ("K", .constant(.string(let keyPath))): return Token(kind: .keyPath, start: start, text: keyPath)
        case ("K", .keyPath(.evaluatedObject, let keys)):
            return Token(kind: .keyPath, start: start, text: keys.joined(separator: "."))
        case ("K", _): throw error("the argument for %K must be a string that holds a key path.", at: start)
        default: return Token(kind: .value, start: start, value: value)
        }
    }

    /// Reads what follows a backslash. An unknown escape keeps its backslash, which patterns need.
    private mutating func escapedScalar() throws -> Unicode.Scalar {
        let (start, letter) = (position - 1, peek())
        if let scalar = Self.escapes[letter] {
            position += 1
            return scalar
        }
        var code: UInt32?
        switch letter {
        case "0"..."7": code = digits(skipping: 0, count: 1...3, radix: 8)
        case "x", "X": code = digits(skipping: 1, count: 2...2, radix: 16)
        case "u", "U": code = digits(skipping: 1, count: 4...4, radix: 16)
        default: break
        }
        guard var code else { return "\\" }
        if (0xD800..<0xDC00).contains(code), peek() == "\\", peek(1) == "u" || peek(1) == "U",
            let low = digits(skipping: 2, count: 4...4, radix: 16), (0xDC00..<0xE000).contains(low)
        {
            code = 0x10000 + (code - 0xD800) << 10 + (low - 0xDC00)
        }
        guard let scalar = Unicode.Scalar(code) else { throw error("this is half of a surrogate pair.", at: start) }
        return scalar
    }

    /// The scalar that each letter stands for after a backslash.
    static let escapes: [Unicode.Scalar: Unicode.Scalar] = [
        "\\": "\\", "\"": "\"", "'": "'", "a": "\u{7}", "b": "\u{8}", "t": "\t", "n": "\n", "v": "\u{B}",
        "f": "\u{C}", "r": "\r",
    ]

    /// Moves on only if there are enough digits.
    private mutating func digits(skipping prefixLength: Int, count: ClosedRange<Int>, radix: Int) -> UInt32? {
        let digits = (0..<count.upperBound).map { UInt32(String(peek(prefixLength + $0)), radix: radix) }
            .prefix { $0 != nil }.compactMap(\.self)
        guard count.contains(digits.count) else { return nil }
        position += prefixLength + digits.count
        return digits.reduce(0) { $0 * UInt32(radix) + $1 }
    }
}

extension Constant {
    /// A decimal, hexadecimal, octal or binary number. One with more digits than a double holds is a decimal.
    init?(numeral: String) {
        if let integer = Int64(numeral) {
            self = .integer(integer)
            return
        }
        let isNegative = numeral.hasPrefix("-")
        let magnitude = numeral.dropFirst(isNegative ? 1 : 0)
        if let radix = ["0x": 16, "0o": 8, "0b": 2][magnitude.prefix(2).lowercased()] {
            guard let value = UInt64(magnitude.dropFirst(2), radix: radix) else { return nil }
            self.init(isNegative ? -Int128(value) : Int128(value))
            return
        }
        guard let double = Double(numeral), double.isFinite else { return nil }
        if magnitude.utf8.count > 15, magnitude.unicodeScalars.allSatisfy({ $0.isDigit || $0 == "." }),
            let decimal = Decimal(string: numeral),
            !magnitude.contains(".") || decimal != Decimal(string: double.description)
        {
            self = .decimal(decimal)
        } else {
            self = .double(double)
        }
    }
}
