import OpenCoreDataCommandLine

/// Aligned columns for a terminal. It keeps only their widths: measure every row, then ask for each one's line.
struct Table {
    struct Column {
        enum Kind {
            /// Cut where it is long, or where the terminal is narrow.
            case value
            /// Cut only where the terminal is narrow.
            case prose
            /// These two are never cut, since a part of one would read as another.
            case identifier, number
        }

        let title: String
        var kind: Kind = .prose
    }

    /// Wide enough for a UUID.
    private static let valueWidth: Int = 40
    /// Wide enough for a date's day.
    private static let leastWidth: Int = 12
    private static let gap: String = "  "

    private let columns: [Column]
    /// The terminal's width, or nil if lines may be of any length.
    private let room: Int?
    private var widths: [Int]
    private var isBlank: [Bool]
    private var shown: [Int]

    init(_ columns: [Column], room: Int? = nil) {
        (self.columns, self.room, shown) = (columns, room, Array(columns.indices))
        widths = columns.map(\.title.escapedForTerminal.displayWidth)
        isBlank = columns.map { _ in true }
    }

    /// The titles, and a rule under them.
    var header: String { line(columns.map(\.title)) + line(widths.map { String(repeating: "-", count: $0) }) }

    /// The titles of the columns for which `fit()` found no room.
    var hiddenTitles: [String] { columns.indices.filter { !shown.contains($0) }.map { columns[$0].title } }

    mutating func measure(_ row: [String]) {
        for (index, cell) in zip(columns.indices, row) {
            let isCut = columns[index].kind == .value
            let text = isCut ? cell.fitted(to: max(Self.valueWidth, room ?? 0)) : cell.escapedForTerminal
            widths[index] = max(widths[index], text.displayWidth)
            isBlank[index] = isBlank[index] && (cell.isEmpty || cell == Field.null.summary)
        }
    }

    /// Narrows the widest columns until a line fits the terminal. If that is not enough, it hides the columns without
    /// values, and then those at the right.
    mutating func fit() {
        guard let room else { return }
        func widths(cutAt limit: Int) -> [Int] {
            zip(columns, self.widths).map { column, width in
                [.identifier, .number].contains(column.kind) ? width : min(width, max(limit, column.title.displayWidth))
            }
        }
        func fits(_ widths: [Int]) -> Bool {
            shown.reduce(0) { $0 + widths[$1] } + Self.gap.count * (shown.count - 1) <= room
        }
        let least = widths(cutAt: Self.leastWidth)
        while shown.count > 1, !fits(least) {
            shown.remove(at: shown.lastIndex { $0 > 0 && isBlank[$0] } ?? shown.count - 1)
        }
        let limit = (Self.leastWidth..<max(room, Self.leastWidth)).last { fits(widths(cutAt: $0)) }
        self.widths = widths(cutAt: limit ?? Self.leastWidth)
    }

    func line(_ row: [String]) -> String {
        var line = shown.map { index in
            let (kind, cell) = (columns[index].kind, row[index])
            let isWhole = kind == .identifier || kind == .number || kind == .prose && room == nil
            return (isWhole ? cell.escapedForTerminal : cell.fitted(to: widths[index]))
                .padded(to: widths[index], onLeft: kind == .number)
        }.joined(separator: Self.gap)
        while line.last == " " { line.removeLast() }
        return line + "\n"
    }

    /// A whole table whose rows are at hand.
    static func text(_ columns: [Column], rows: [[String]], room: Int?) -> String {
        var table = Table(columns, room: room)
        for row in rows { table.measure(row) }
        table.fit()
        return table.header + rows.map(table.line).joined()
    }

    /// Labelled values, one to a line. Those that are nil or empty are left out.
    static func text(facts: KeyValuePairs<String, String?>) -> String {
        let rows = facts.compactMap { label, value in value.flatMap { $0.isEmpty ? nil : [label + ":", $0] } }
        var table = Table([Column(title: ""), Column(title: "")])
        for row in rows { table.measure(row) }
        return rows.map(table.line).joined()
    }
}
