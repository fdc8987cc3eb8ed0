import Foundation
import OpenCoreDataFoundation

/// A table's sections, and the line that each header and row is on. It holds nothing for a single row.
struct TableShape {
    let rowCounts: [Int]
    let headers: [String?]
    /// The first line of each section, and then the number of lines.
    private var starts: [Int] = [0]

    init(rowCounts: [Int] = [], headers: [String?] = []) {
        self.rowCounts = rowCounts
        self.headers = headers
        for (count, header) in zip(rowCounts, headers) { starts.append(lineCount + count + (header == nil ? 0 : 1)) }
    }

    var lineCount: Int { starts[starts.count - 1] }

    /// Also for the place just after a section's last row, and for the section after the last.
    func line(of indexPath: IndexPath) -> Int {
        guard indexPath.section < rowCounts.count else { return lineCount }
        return starts[indexPath.section] + (headers[indexPath.section] == nil ? 0 : 1) + indexPath.row
    }

    /// What is on one of the lines. A header is its section's row -1.
    func indexPath(atLine line: Int) -> IndexPath {
        var (low, high) = (0, rowCounts.count)
        while high - low > 1 {
            let middle = (low + high) / 2
            if starts[middle] <= line { low = middle } else { high = middle }
        }
        return IndexPath(row: line - self.line(of: IndexPath(row: 0, section: low)), section: low)
    }

    /// The first row from a line on in the given direction, or failing that in the other. Nil if there are no rows.
    func row(nearLine line: Int, searchingDown: Bool = true) -> IndexPath? {
        guard lineCount > 0 else { return nil }
        let start = min(max(line, 0), lineCount - 1)
        func search(to end: Int, by step: Int) -> IndexPath? {
            stride(from: start, to: end, by: step).lazy.map(indexPath(atLine:)).first { $0.row >= 0 }
        }
        return searchingDown
            ? search(to: lineCount, by: 1) ?? search(to: -1, by: -1)
            : search(to: -1, by: -1) ?? search(to: lineCount, by: 1)
    }
}

extension IndexPath {
    func isRow(in rowCounts: [Int]) -> Bool {
        rowCounts.indices.contains(section) && row >= 0 && row < rowCounts[section]
    }

    var rowDescription: String { "row \(row) of section \(section)" }
}
