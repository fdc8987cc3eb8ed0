import Foundation

/// The rows of a table under its header, which is the early row that names the most properties.
///
/// A first row of two or more properties and nothing else is the header, whatever the text in the rows below it.
struct CSVRecords: RecordSource {
    private struct Header {
        let separator: UInt8
        let cells: [CSVScanner.Cell]
        let span: Range<Int>
        let score: Int
    }

    private static let searchedRows: Int = 50

    private let data: Data
    private let header: Header
    private let names: [String]
    /// Where every cell has quotes, they cannot tell empty text from nil.
    private let quotesEverything: Bool

    /// Nil when no row is a header.
    init?(_ data: Data, isColumn: (String) -> Bool) {
        var best: Header?
        data.withUnsafeBytes { bytes in
            for separator in ",;\t|".utf8 {
                var scanner = CSVScanner(bytes: bytes, separator: separator)
                for _ in 0..<Self.searchedRows where !scanner.isAtEnd {
                    let start = scanner.position
                    guard let cells = try? scanner.row() else {
                        scanner.position = start
                        scanner.skipLine()
                        continue
                    }
                    let names = cells.map(\.text).filter { $0.utf8.count < 256 && isColumn($0) }
                    let score = start == 0 && names.count == cells.count && names.count > 1 ? .max : Set(names).count
                    guard score > best?.score ?? 0 || score == best?.score && start < best?.span.lowerBound ?? 0
                    else { continue }
                    best = Header(separator: separator, cells: cells, span: start..<scanner.position, score: score)
                }
            }
        }
        guard let best else { return nil }
        (self.data, header) = (data, best)
        names = best.cells.map { $0.text.trimmingCharacters(in: .whitespaces) }
        quotesEverything = best.cells.allSatisfy { $0.isQuoted || $0.text.isEmpty }
    }

    var headerOffset: Int { header.span.lowerBound }

    var usesCommas: Bool { header.separator == UInt8(ascii: ",") }

    func forEachRecord(_ body: (Record) throws -> Void) throws {
        try data.withUnsafeBytes { bytes in
            var scanner = CSVScanner(bytes: bytes, separator: header.separator, position: header.span.upperBound)
            var last: [CSVScanner.Cell] = []
            while !scanner.isAtEnd {
                let start = scanner.position
                var cells = try scanner.row()
                if cells.allSatisfy(isBlank) || repeatsHeader(cells, isMarked: bytes.hasByteOrderMark(at: start)) {
                    continue
                }
                if cells[0].text == CSV.emptyRecordMark, !cells[0].isQuoted, cells.dropFirst().allSatisfy(isBlank) {
                    cells[0] = CSVScanner.Cell(text: "", isQuoted: false, offset: cells[0].offset)
                }
                try body(Record(span: start..<scanner.position, cells: named(cells)))
                last = cells
            }
            try refuseTotals(in: last)
        }
    }

    /// Files that were joined repeat their header. A single name could be a value, unless a byte-order mark opens it.
    private func repeatsHeader(_ cells: [CSVScanner.Cell], isMarked: Bool) -> Bool {
        guard cells.elementsEqual(header.cells, by: { $0.text == $1.text }) else { return false }
        // `CSV` quotes only the first cell of a record that equals its header.
        let isRecord = cells.count == 1 || cells[0].isQuoted && !cells[1].isQuoted && !header.cells[0].isQuoted
        return isMarked || !isRecord
    }

    private func isBlank(_ cell: CSVScanner.Cell) -> Bool { cell.text.isEmpty && (!cell.isQuoted || quotesEverything) }

    private func named(_ cells: [CSVScanner.Cell]) throws -> [Record.Cell] {
        if let missing = names.indices.dropFirst(cells.count).first(where: { !names[$0].isEmpty }) {
            throw InputProblem(
                "The row ends before the column \(names[missing].quoted).", at: cells[cells.count - 1].offset,
                column: missing + 1)
        }
        var named: [Record.Cell] = []
        named.reserveCapacity(cells.count)
        for (index, cell) in cells.enumerated() {
            guard index < names.count, !names[index].isEmpty else {
                if cell.text.isEmpty { continue }
                throw InputProblem(
                    "\(cell.text.quoted) is in a column without a name. A cell that holds the separator needs quotes.",
                    at: cell.offset, column: index + 1)
            }
            let value: JSON = isBlank(cell) ? .null : .string(FormulaGuard.removing(from: cell.text))
            named.append(Record.Cell(name: names[index], value: value, offset: cell.offset, column: index + 1))
        }
        return named
    }

    /// A spreadsheet's row of sums could pass for an object.
    private func refuseTotals(in row: [CSVScanner.Cell]) throws {
        let filled = row.filter { !$0.text.isEmpty }
        guard let label = filled.first, !label.isQuoted, CSV.totalLabels.contains(label.text.lowercased()),
            filled.count > 1, filled.dropFirst().allSatisfy({ NumberSpelling($0.text) != nil })
        else { return }
        throw InputProblem(
            "This looks like a row of totals. Remove it, or put \(label.text.quoted) in quotes if it is an object.",
            at: label.offset, column: row.prefix { $0.text.isEmpty }.count + 1)
    }
}
