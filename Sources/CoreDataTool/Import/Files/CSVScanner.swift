/// Cuts text into rows and cells, as RFC 4180 has them, with any line ending. Spaces outside quotes are padding.
struct CSVScanner {
    struct Cell {
        let text: String
        let isQuoted: Bool
        let offset: Int
    }

    private static let quote: UInt8 = UInt8(ascii: "\"")

    let bytes: UnsafeRawBufferPointer
    let separator: UInt8
    var position: Int = 0
    /// The number of cells in the last row.
    var width: Int = 0

    var isAtEnd: Bool { position >= bytes.count }

    mutating func row() throws(InputProblem) -> [Cell] {
        // Files that were joined have a byte-order mark at the start of each.
        while bytes.hasByteOrderMark(at: position) { position += 3 }
        var cells: [Cell] = []
        cells.reserveCapacity(width)
        defer { width = cells.count }
        while true {
            cells.append(try cell(number: cells.count + 1))
            guard !isAtEnd, bytes[position] == separator else { break }
            position += 1
        }
        skipLine()
        return cells
    }

    mutating func skipLine() {
        while !isAtEnd, !bytes[position].isLineEnd { position += 1 }
        if !isAtEnd, bytes[position] == 0x0D { position += 1 }
        if !isAtEnd, bytes[position] == 0x0A { position += 1 }
    }

    private var isAtCellEnd: Bool { isAtEnd || bytes[position] == separator || bytes[position].isLineEnd }

    private mutating func skipSpaces() {
        while !isAtEnd, bytes[position] == 0x20 { position += 1 }
    }

    private mutating func cell(number: Int) throws(InputProblem) -> Cell {
        skipSpaces()
        let start = position
        guard !isAtEnd, bytes[position] == Self.quote else {
            position = bytes[start...].firstIndex { [separator] in $0 == separator || $0.isLineEnd } ?? bytes.count
            var end = position
            while end > start, bytes[end - 1] == 0x20 { end -= 1 }
            return Cell(text: bytes.text(start..<end), isQuoted: false, offset: start)
        }
        var text = ""
        while true {
            position += 1
            let piece = position
            while !isAtEnd, bytes[position] != Self.quote { position += 1 }
            guard !isAtEnd else { throw InputProblem("This cell's quote is never closed.", at: start, column: number) }
            text += bytes.text(piece..<position)
            position += 1
            guard !isAtEnd, bytes[position] == Self.quote else { break }
            text += "\""
        }
        skipSpaces()
        guard isAtCellEnd else {
            throw InputProblem(
                "Text follows this cell's closing quote. Inside quotes, write a quote twice.", at: start, column: number
            )
        }
        return Cell(text: text, isQuoted: true, offset: start)
    }
}

extension UnsafeRawBufferPointer {
    func hasByteOrderMark(at offset: Int) -> Bool { self[offset...].starts(with: "\u{FEFF}".utf8) }

    func text(_ range: Range<Int>) -> String {
        String(decoding: UnsafeRawBufferPointer(rebasing: self[range]), as: UTF8.self)
    }
}
