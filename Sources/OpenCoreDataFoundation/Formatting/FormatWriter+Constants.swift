import Foundation

extension FormatWriter {
    mutating func write(_ constant: Constant) {
        switch constant {
        case .null: text += "nil"
        case .boolean(let boolean): text += boolean ? "1" : "0"
        case .integer(let integer): text += String(integer)
        case .double(let double): text += Self.numeral(double)
        case .decimal(let decimal):
            if purpose == .comparing, case .double(let double)? = Constant(numeral: decimal.description) {
                text += Self.numeral(double)
            } else {
                text += decimal.description
            }
        case .string(let string): write(quoted: string)
        case .date(let date):
            // Apple writes six decimals, which is kept wherever it loses nothing.
            let seconds = date.timeIntervalSinceReferenceDate
            let rounded = purpose == .reading ? String(format: "%f", seconds) : ""
            text += "CAST(\(Double(rounded) == seconds ? rounded : Self.numeral(seconds)), \"NSDate\")"
        case .array(let members):
            text += "{"
            write(members, separator: ", ") { $0.write($1) }
            text += "}"
        case .set(let members):
            // Sorted, so that equal sets are spelled alike.
            let spelled = members.map { (member: $0, text: ExpressionTree.constant($0).format) }
            write(Constant.array(spelled.sorted { $0.text.utf8.lexicographicallyPrecedes($1.text.utf8) }.map(\.member)))
        case .uuid(let uuid): write(constant, describedAs: uuid.uuidString)
        case .url(let url): write(constant, describedAs: url.absoluteString)
        case .data(let data):
            write(constant, describedAs: "{length = \(data.count), bytes = 0x\(Self.hexadecimal(data))}")
        case .object(let opaque):
            let subject = (opaque.value as? any PredicateIdentity)?.predicateIdentity.base ?? opaque.value
            write(constant, describedAs: String(describing: subject))
        }
    }

    private mutating func write(_ constant: Constant, describedAs description: @autoclosure () -> String) {
        text += purpose == .reading ? description() : "%@"
        if purpose == .comparing { values.append(Equivalence(constant)) }
    }

    private mutating func write(quoted string: String) {
        text += "\""
        for scalar in string.unicodeScalars {
            if scalar != "\"", scalar != "\\", scalar.properties.generalCategory != .control {
                text.unicodeScalars.append(scalar)
            } else if let letter = Lexer.escapes.first(where: { $0.value == scalar })?.key {
                text += "\\\(letter)"
            } else {
                text += String(format: "\\u%04x", scalar.value)
            }
        }
        text += "\""
    }

    private static func numeral(_ double: Double) -> String {
        Int64(exactly: double).map(String.init) ?? double.description
    }

    private static func hexadecimal(_ data: Data) -> String {
        data.prefix(24).map { String(format: "%02x", $0) }.joined() + (data.count > 24 ? " ..." : "")
    }
}
