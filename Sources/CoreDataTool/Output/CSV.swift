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

    static func write(_ fields: [Field], to output: Output, isTerminal: Bool) throws {
        let record = record(fields)
        try output.write((isTerminal ? record.escapedForTerminal : record) + "\r\n")
    }

    /// The text that a cell stands for. An apostrophe that guards nothing, as in `'Tis`, is part of it.
    static func unguarded(_ cell: String) -> String {
        guard cell.utf8.first == UInt8(ascii: "'") else { return cell }
        let rest = String(cell.unicodeScalars.dropFirst())
        return needsGuard(rest) ? rest : cell
    }

    private static func needsGuard(_ text: String) -> Bool {
        guard let first = text.unicodeScalars.first else { return false }
        let visible = text.unicodeScalars.first { !$0.properties.isWhitespace && !$0.steersTerminal }
        return guardedStarts.contains(first) || formulaStarts.contains(visible ?? first)
    }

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
        guard !text.isEmpty else { return "\"\"" }
        let guarded = needsGuard(text) ? "'" + text : text
        // Spaces around a cell count only inside quotes.
        let isPadded = guarded.utf8.first == UInt8(ascii: " ") || guarded.utf8.last == UInt8(ascii: " ")
        guard isPadded || guarded.utf8.contains(where: quotedBytes.contains) else { return guarded }
        var quoted = "\""
        for scalar in guarded.unicodeScalars {
            if scalar == "\"" { quoted += "\"" }
            quoted.unicodeScalars.append(scalar)
        }
        return quoted + "\""
    }
}
