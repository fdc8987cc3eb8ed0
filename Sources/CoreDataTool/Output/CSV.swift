import OpenCoreDataCommandLine

/// Writes RFC 4180 records that `CSVRecords` reads back exactly. Nil is an empty cell, and empty text is `""`.
struct CSV {
    /// Stands in the first cell of a record without values, since an empty row is no record.
    static let emptyRecordMark: String = "'"
    /// Without quotes, these words may open a spreadsheet's row of sums.
    static let totalLabels: Set<String> = ["total", "totals", "total:", "grand total", "sum"]
    /// Every separator that a reader may try.
    private static let quotedBytes: Set<UInt8> = Set("\",;\t|\r\n".utf8)

    private let header: [Field]
    private let output: Output
    private let isTerminal: Bool

    /// Writes the header.
    init(header: [String], to output: Output) throws {
        (self.header, self.output, isTerminal) = (header.map(Field.text), output, output.isTerminal)
        // Names need no quotes, and a header that had them throughout would make "" mean nil.
        try write(line: header.map(FormulaGuard.adding).joined(separator: ","))
    }

    func write(_ fields: [Field]) throws {
        // Files that were joined repeat their header. Quotes show that this record is no such repeat.
        try write(line: Self.record(fields, quotingFirst: fields == header))
    }

    /// Without its line ending.
    static func record(_ fields: [Field], quotingFirst: Bool = false) -> String {
        var cells = fields.map(cell)
        if cells.allSatisfy(\.isEmpty) {
            cells[0] = emptyRecordMark
        } else if quotingFirst {
            cells[0] = quoted(cells[0])
        } else if cells[0].utf8.first == UInt8(ascii: "-"), fields.contains(where: \.isText) {
            // To a reader that splits on semicolons the whole line is one cell, and -5,1+f(x) is a formula.
            cells[0] = FormulaGuard.adding(to: cells[0])
        }
        return cells.joined(separator: ",")
    }

    private func write(line: String) throws { try output.write((isTerminal ? line.escapedForTerminal : line) + "\r\n") }

    private static func cell(_ field: Field) -> String {
        switch field {
        case .null: ""
        case .boolean, .number, .decimal: field.summary
        case .text(let text): quotedIfNeeded(FormulaGuard.adding(to: text))
        case .bytes(let data): cell(.text(data.base64EncodedString()))
        case .members, .composite, .list, .contents, .unreadable: cell(.text(field.json.compact))
        }
    }

    private static func quotedIfNeeded(_ text: String) -> String {
        // Outside quotes, import takes spaces for padding, and U+FEFF for a byte-order mark.
        let isPadded = text.utf8.first == UInt8(ascii: " ") || text.utf8.last == UInt8(ascii: " ")
        let isLabel = text.utf8.count < 12 && totalLabels.contains(text.lowercased())
        let needsQuotes = text.isEmpty || isPadded || isLabel || text.unicodeScalars.first == "\u{FEFF}"
        return needsQuotes || text.utf8.contains(where: quotedBytes.contains) ? quoted(text) : text
    }

    private static func quoted(_ text: String) -> String {
        var quoted = "\""
        for scalar in text.unicodeScalars {
            if scalar == "\"" { quoted += "\"" }
            quoted.unicodeScalars.append(scalar)
        }
        return quoted + "\""
    }
}

extension Field {
    fileprivate var isText: Bool {
        switch self {
        case .null, .boolean, .number, .decimal: false
        default: true
        }
    }
}
