import OpenCoreDataFoundation

/// Reads JSON a value at a time. Unlike Foundation's parser, it keeps numbers as they are spelt and knows its place.
struct JSONScanner {
    private static let depthLimit: Int = 64
    private static let escapes: [UInt8: Unicode.Scalar] = Dictionary(
        uniqueKeysWithValues: zip("\"\\/bfnrt".utf8, "\"\\/\u{8}\u{C}\n\r\t".unicodeScalars))

    let bytes: UnsafeRawBufferPointer
    private(set) var position: Int = 0

    init(bytes: UnsafeRawBufferPointer) { self.bytes = bytes }

    /// Reads a value that a table's cell holds.
    static func parse(_ text: String) throws(BadValue) -> JSON {
        do {
            return try Array(text.utf8).withUnsafeBytes { bytes in
                var scanner = JSONScanner(bytes: bytes)
                let value = try scanner.value()
                guard scanner.peek() == nil else { throw scanner.expected("the end") }
                return value
            }
        } catch {
            throw BadValue("\(text.quoted) is not valid JSON. \((error as? InputProblem)?.message ?? "")")
        }
    }

    /// The next byte that is not white space.
    mutating func peek() -> UInt8? {
        while position < bytes.count {
            let byte = bytes[position]
            guard byte == 0x20 || byte == 0x09 || byte.isLineEnd else { return byte }
            position += 1
        }
        return nil
    }

    /// Files that were joined have a byte-order mark at the start of each.
    mutating func takeByteOrderMark() -> Bool {
        guard bytes.hasByteOrderMark(at: position) else { return false }
        position += 3
        return true
    }

    mutating func take(_ symbol: Unicode.Scalar) -> Bool {
        guard peek() == UInt8(ascii: symbol) else { return false }
        position += 1
        return true
    }

    /// Reads what commas separate, after the opening bracket.
    mutating func items(until closing: Unicode.Scalar, _ item: (inout JSONScanner) throws -> Void) throws {
        while !take(closing) {
            try item(&self)
            if take(closing) { return }
            guard take(",") else { throw expected("a comma or \(closing)") }
        }
    }

    /// Reads up to the start of the value.
    mutating func key() throws -> String {
        guard take("\"") else { throw expected("a name in double quotes") }
        let name = try restOfString()
        guard take(":") else { throw expected("a colon") }
        _ = peek()
        return name
    }

    mutating func value(depth: Int = 0) throws -> JSON {
        guard depth < Self.depthLimit else { throw InputProblem("The JSON is nested too deeply.", at: position) }
        if take("\"") { return .string(try restOfString()) }
        if take("[") {
            var values: [JSON] = []
            try items(until: "]") { values.append(try $0.value(depth: depth + 1)) }
            return .array(values)
        }
        if take("{") {
            var pairs: [(key: String, value: JSON)] = []
            try items(until: "}") { pairs.append((try $0.key(), try $0.value(depth: depth + 1))) }
            return .object(pairs)
        }
        let start = position
        while position < bytes.count, Self.isInWord(bytes[position]) { position += 1 }
        switch bytes.text(start..<position) {
        case "null": return .null
        case "true": return .boolean(true)
        case "false": return .boolean(false)
        // Double also reads the NaN and Infinity that Python writes, and hexadecimal.
        case let word where Double(word) != nil && !word.utf8.contains { $0 | 0x20 == UInt8(ascii: "x") }:
            return .number(word)
        default:
            position = start
            throw expected("a value")
        }
    }

    func expected(_ what: String) -> InputProblem {
        let rest = bytes[position...].prefix(64).prefix { !$0.isLineEnd }
        let found = position < bytes.count ? String(decoding: rest, as: UTF8.self).quoted : "the end"
        // ASCII in UTF-16 is valid UTF-8, with a zero in every other byte.
        let hint = rest.first == 0 ? " If the file is not UTF-8, pass --encoding." : ""
        return InputProblem("JSON needs \(what) here, not \(found).\(hint)", at: position)
    }

    private static func isInWord(_ byte: UInt8) -> Bool {
        byte.isDigit || byte | 0x20 >= 0x61 && byte | 0x20 <= 0x7A || byte == 0x2B || byte == 0x2D || byte == 0x2E
    }

    private mutating func restOfString() throws -> String {
        let opening = position - 1
        var text = ""
        while true {
            let start = position
            while position < bytes.count, case let byte = bytes[position], byte != 0x22, byte != 0x5C, !byte.isLineEnd {
                position += 1
            }
            guard position < bytes.count, !bytes[position].isLineEnd else {
                throw InputProblem("This string is not closed on its line. Write a line break as \\n.", at: opening)
            }
            text += bytes.text(start..<position)
            if bytes[position] == 0x22 { break }
            text.unicodeScalars.append(try escape())
        }
        position += 1
        return text
    }

    private mutating func escape() throws -> Unicode.Scalar {
        let start = position
        if position + 1 < bytes.count, let scalar = Self.escapes[bytes[position + 1]] {
            position += 2
            return scalar
        }
        guard var code = codeUnit() else { throw InputProblem("JSON has no such escape. Write \\ as \\\\.", at: start) }
        if (0xD800..<0xDC00).contains(code), let low = codeUnit(), (0xDC00..<0xE000).contains(low) {
            code = 0x10000 + (code - 0xD800) << 10 + (low - 0xDC00)
        }
        guard let scalar = Unicode.Scalar(code) else { throw InputProblem("This is half a character.", at: start) }
        return scalar
    }

    private mutating func codeUnit() -> UInt32? {
        guard position + 6 <= bytes.count, bytes[position] == 0x5C, bytes[position + 1] == UInt8(ascii: "u"),
            case let digits = bytes.text(position + 2..<position + 6), digits.allSatisfy(\.isHexDigit)
        else { return nil }
        position += 6
        return UInt32(digits, radix: 16)
    }
}
