import OpenCoreDataCommandLine

/// Aligned columns for a terminal. It keeps only their widths: measure every row, then ask for each one's line.
struct Table {
    struct Column {
        let title: String
        var isNumeric: Bool = false
        /// Text wider than this is cut. A number never is.
        var widthLimit: Int?
    }

    private let columns: [Column]
    private var widths: [Int]

    init(_ columns: [Column]) {
        self.columns = columns
        widths = columns.map(\.title.escapedForTerminal.displayWidth)
    }

    /// The titles, and a rule under them.
    var header: String {
        aligned(columns.map(\.title.escapedForTerminal)) + aligned(widths.map { String(repeating: "-", count: $0) })
    }

    mutating func measure(_ row: [String]) { widths = zip(widths, shown(row)).map { max($0, $1.displayWidth) } }

    func line(_ row: [String]) -> String { aligned(shown(row)) }

    /// A whole table whose rows are at hand.
    static func text(_ columns: [Column], rows: [[String]]) -> String {
        var table = Table(columns)
        for row in rows { table.measure(row) }
        return table.header + rows.map(table.line).joined()
    }

    /// Labelled values, one to a line. Those that are nil or empty are left out.
    static func text(facts: KeyValuePairs<String, String?>) -> String {
        let rows = facts.compactMap { label, value in value.flatMap { $0.isEmpty ? nil : [label + ":", $0] } }
        var table = Table([Column(title: ""), Column(title: "")])
        for row in rows { table.measure(row) }
        return rows.map(table.line).joined()
    }

    private func shown(_ row: [String]) -> [String] {
        zip(columns, row).map { column, cell in
            if let limit = column.widthLimit, !column.isNumeric {
                cell.fitted(to: limit)
            } else {
                cell.escapedForTerminal
            }
        }
    }

    private func aligned(_ cells: [String]) -> String {
        var line = cells.indices.map { cells[$0].padded(to: widths[$0], onLeft: columns[$0].isNumeric) }
            .joined(separator: "  ")
        while line.last == " " { line.removeLast() }
        return line + "\n"
    }
}
