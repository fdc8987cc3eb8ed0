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
