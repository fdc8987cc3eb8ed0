import OpenCoreDataCommandLine

/// The apostrophes that keep a spreadsheet from running text as a formula. Removing them gives back the exact text.
///
/// One goes at the start of a cell, and one after each semicolon, tab, bar or line break inside it. A spreadsheet that
/// splits on one of those ignores quotes that open after a comma, and so starts a new cell there.
enum FormulaGuard {
    private typealias Scalars = Substring.UnicodeScalarView

    private static let formulaStarts: Set<Unicode.Scalar> = ["=", "+", "-", "@", "＝", "＋", "－", "＠"]
    private static let guardedStarts: Set<Unicode.Scalar> = ["'", "\t", "\r", "\n"]

    static func adding(to text: String) -> String {
        let guarded = editingParts(of: text) { part, result in
            if isFormula(part) { result.append("'") }
            result += part
        }
        return startNeedsGuard(guarded) ? "'" + guarded : guarded
    }

    /// An apostrophe that guards nothing, as in `'Tis`, is part of the text.
    static func removing(from cell: String) -> String {
        guard cell.containsByte(where: { $0 == UInt8(ascii: "'") }) else { return cell }
        var text = cell
        if cell.utf8.first == UInt8(ascii: "'"), case let rest = String(cell.unicodeScalars.dropFirst()),
            startNeedsGuard(rest)
        {
            text = rest
        }
        return editingParts(of: text) { part, result in
            result += part.first == "'" && isFormula(part) ? part.dropFirst() : part
        }
    }

    private static func startNeedsGuard(_ text: String) -> Bool {
        guard let first = text.unicodeScalars.first else { return false }
        let visible = text.unicodeScalars.first { !$0.isInvisible }
        return guardedStarts.contains(first) || formulaStarts.contains(visible ?? first)
    }

    /// Whether a part is a formula, or would be without its apostrophes. A reader may take its quotes for its own.
    private static func isFormula(_ part: Scalars) -> Bool {
        part.drop { $0 == "'" }.first { !$0.isInvisible && $0 != "\"" }.map(formulaStarts.contains) ?? false
    }

    /// Lets `edit` append each part that follows a separator, up to the next one. The rest of the text stays.
    private static func editingParts(of text: String, _ edit: (Scalars, inout String.UnicodeScalarView) -> Void)
        -> String
    {
        guard text.utf8.contains(where: { Unicode.Scalar($0).isSeparator }) else { return text }
        var rest = text[...].unicodeScalars
        var result = String.UnicodeScalarView()
        func takePart() -> Scalars {
            let part = rest.prefix { !$0.isSeparator }
            rest = rest[part.endIndex...]
            return part
        }
        result += takePart()
        while let separator = rest.popFirst() {
            result.append(separator)
            edit(takePart(), &result)
        }
        return String(result)
    }
}

extension Unicode.Scalar {
    fileprivate var isSeparator: Bool { self == ";" || self == "\t" || self == "|" || self == "\r" || self == "\n" }

    fileprivate var isInvisible: Bool { properties.isWhitespace || steersTerminal }
}
