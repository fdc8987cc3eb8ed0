import OpenCoreDataSQL

extension ColumnDeclaration {
    private static let closingQuotes: [Unicode.Scalar: Unicode.Scalar] = ["\"": "\"", "'": "'", "`": "`", "[": "]"]
    private static let constraintWords: Set<String> = ["CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"]

    /// The columns of a `CREATE TABLE` statement. No pragma tells their checks, collations and expressions.
    static func all(in statement: String) -> [ColumnDeclaration] {
        parts(of: statement).compactMap { part in
            var rest = part.unicodeScalars.drop(while: \.properties.isWhitespace)
            guard let first = rest.first else { return nil }
            let token = String(takeToken(from: &rest)).uppercased()
            guard let closing = closingQuotes[first].map(String.init) else {
                return constraintWords.contains(token) ? nil : ColumnDeclaration(name: token, text: SQL(verbatim: part))
            }
            let name = token.dropFirst().dropLast().replacing(closing + closing, with: closing)
            return ColumnDeclaration(name: String(name), text: SQL(verbatim: part))
        }
    }

    /// What stands between the commas of the outermost parentheses, without comments.
    private static func parts(of statement: String) -> [String] {
        var (rest, depth, parts) = (statement[...].unicodeScalars, 0, [""])
        while !rest.isEmpty {
            let token = String(takeToken(from: &rest))
            if token == ")" { depth -= 1 }
            if token == ",", depth == 1 {
                parts.append("")
            } else if depth > 0 {
                parts[parts.count - 1] += token.hasPrefix("--") || token.hasPrefix("/*") ? " " : token
            }
            if token == "(" { depth += 1 }
        }
        return parts
    }

    /// Takes a comment, something in quotes, a word, or else one character.
    private static func takeToken(from rest: inout Substring.UnicodeScalarView) -> Substring.UnicodeScalarView {
        let whole = rest
        func skip(past end: String) {
            while !rest.isEmpty, !rest.starts(with: end.unicodeScalars) { rest = rest.dropFirst() }
            rest = rest.dropFirst(end.unicodeScalars.count)
        }
        func isInWord(_ scalar: Unicode.Scalar) -> Bool {
            !scalar.isASCII || scalar.properties.isIDContinue || scalar == "$"
        }
        guard let first = rest.popFirst() else { return rest }
        if let closing = closingQuotes[first] {
            skip(past: String(closing))
            // A quote inside quotes is doubled.
            while rest.first == closing {
                rest = rest.dropFirst()
                skip(past: String(closing))
            }
        } else if first == "-" && rest.first == "-" || first == "/" && rest.first == "*" {
            rest = rest.dropFirst()
            skip(past: first == "-" ? "\n" : "*/")
        } else if isInWord(first) {
            rest = rest.drop(while: isInWord)
        }
        return whole[..<rest.startIndex]
    }
}
