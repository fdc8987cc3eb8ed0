import OpenCoreDataCommandLine

/// RFC 4180 records. Nil is an empty cell, and empty text is `""`.
///
/// Text that a spreadsheet would run as a formula gets an apostrophe in front, and so does text that starts with one.
/// Dropping one leading apostrophe from any cell therefore gives the stored text back.
enum CSV {
    private static let formulaStarts: Set<Unicode.Scalar> = ["=", "+", "-", "@", "＝", "＋", "－", "＠"]
    private static let guardedStarts: Set<Unicode.Scalar> = ["'", "\t", "\r", "\n"]
    /// Semicolons and tabs too, since spreadsheets in some regions would start a new cell there.
    private static let quotedBytes: Set<UInt8> = Set("\",;\t\r\n".utf8)

    /// Without its line ending.
    static func record(_ fields: [Field]) -> String { fields.map(cell).joined(separator: ",") }

    private static func cell(_ field: Field) -> String {
        switch field {
        case .null: ""
        case .boolean, .number, .decimal: field.summary
        case .text(let text): cell(text: text)
        case .bytes(let data): cell(text: data.base64EncodedString())
        case .members, .composite: cell(text: field.json.compact)
        }
    }

    private static func cell(text: String) -> String {
        guard let first = text.unicodeScalars.first else { return "\"\"" }
        let visible = text.unicodeScalars.first { !$0.properties.isWhitespace && !$0.steersTerminal }
        let guarded = guardedStarts.contains(first) || formulaStarts.contains(visible ?? first) ? "'" + text : text
        guard guarded.utf8.contains(where: quotedBytes.contains) else { return guarded }
        var quoted = "\""
        for scalar in guarded.unicodeScalars {
            if scalar == "\"" { quoted += "\"" }
            quoted.unicodeScalars.append(scalar)
        }
        return quoted + "\""
    }
}
