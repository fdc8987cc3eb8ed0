import SwiftParser

extension String {
    /// The text as a Swift string literal.
    var literal: String {
        let escaped = unicodeScalars.map {
            $0 == "\"" || $0 == "\\" || $0.value < 32 ? $0.escaped(asASCII: true) : String($0)
        }
        return "\"\(escaped.joined())\""
    }

    var capitalizingFirst: String { prefix(1).uppercased() + dropFirst() }

    var lowercasingFirst: String { prefix(1).lowercased() + dropFirst() }

    /// The text with all but letters and digits replaced, for use inside an identifier.
    var identifierPart: String { String(map { $0.isLetter || $0.isNumber ? $0 : "_" }) }

    /// The name, in backticks if it is a keyword.
    var asIdentifier: String {
        isValidSwiftIdentifier(for: .variableName) && self != "Type" && self != "Protocol" ? self : "`\(self)`"
    }
}
