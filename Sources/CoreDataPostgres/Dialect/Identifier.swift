/// The names that tables, columns and indexes have on the server.
enum Identifier {
    /// The server cuts longer names off, which could make two alike.
    private static let byteLimit: Int = 63

    /// In lower case, as the server folds a name without quotes. A long one ends in a hash of the whole.
    static func stored(_ name: String) -> String {
        let bytes = name.utf8.map { (65...90).contains($0) ? $0 + 32 : $0 }
        guard bytes.count > byteLimit else { return String(decoding: bytes, as: UTF8.self) }
        let digits = String(hash(bytes), radix: 16)
        var end = byteLimit - 17
        while UTF8.isContinuation(bytes[end]) { end -= 1 }
        return "\(String(decoding: bytes[..<end], as: UTF8.self))_\(digits)"
    }

    static func quoted(_ name: String) -> String { "\"\(stored(name).replacing("\"", with: "\"\""))\"" }

    /// FNV-1a. Stored names depend on it.
    static func hash(_ bytes: some Sequence<UInt8>) -> UInt64 {
        bytes.reduce(0xCBF2_9CE4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }
    }
}

extension String {
    /// A statement of the SQL module as the server takes it: with stored names, and numbered parameters.
    ///
    /// - Parameter isNull: Whether the parameter at a position becomes a plain `NULL`, whose type need not be known.
    func inServerForm(isNull: (Int) -> Bool) -> String {
        let (quote, apostrophe) = (UInt8(ascii: "\""), UInt8(ascii: "'"))
        var (result, rest) = ([UInt8](), Array(utf8)[...])
        var (position, number) = (0, 0)
        while let byte = rest.popFirst() {
            switch byte {
            case UInt8(ascii: "?"):
                if !isNull(position) { number += 1 }
                result += (isNull(position) ? "NULL" : "$\(number)").utf8
                position += 1
            case apostrophe:
                let literal = rest.prefix { $0 != apostrophe }
                result += [apostrophe] + literal + [apostrophe]
                rest = rest.dropFirst(literal.count + 1)
            case quote:
                var name: [UInt8] = []
                // A doubled quote stands for itself.
                while let next = rest.popFirst(), next != quote || rest.first == quote {
                    if next == quote { rest.removeFirst() }
                    name.append(next)
                }
                result += Identifier.quoted(String(decoding: name, as: UTF8.self)).utf8
            default:
                result.append(byte)
            }
        }
        return String(decoding: result, as: UTF8.self)
    }
}
