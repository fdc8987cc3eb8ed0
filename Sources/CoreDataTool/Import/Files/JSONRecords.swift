import Foundation

/// JSON objects that follow one another, on lines of their own or not, or are the items of an array.
struct JSONRecords: RecordSource {
    let data: Data

    func forEachRecord(_ body: (Record) throws -> Void) throws {
        try data.withUnsafeBytes { bytes in
            var scanner = JSONScanner(bytes: bytes)
            while scanner.peek() != nil {
                if scanner.takeByteOrderMark() { continue }
                if scanner.take("[") {
                    try scanner.items(until: "]") { try body(Self.record(from: &$0)) }
                } else {
                    try body(Self.record(from: &scanner))
                }
            }
        }
    }

    private static func record(from scanner: inout JSONScanner) throws -> Record {
        guard scanner.take("{") else { throw scanner.expected("an object in braces") }
        let start = scanner.position - 1
        var cells: [Record.Cell] = []
        try scanner.items(until: "}") { scanner in
            let name = try scanner.key()
            let offset = scanner.position
            cells.append(Record.Cell(name: name, value: try scanner.value(), offset: offset))
        }
        return Record(span: start..<scanner.position, cells: cells)
    }
}
