/// One object as a file spells it: a row of a table, or a JSON object.
struct Record {
    struct Cell {
        let name: String
        /// A table's cells are strings, or null where they are empty.
        let value: JSON
        /// Of its first byte.
        let offset: Int
        /// In a table, its number from 1.
        var column: Int?

        /// Gives what `body` finds wrong this cell's place.
        func locating<Result>(_ body: () throws -> Result) throws -> Result {
            do {
                return try body()
            } catch let bad as BadValue {
                throw InputProblem(bad.message, in: self)
            }
        }
    }

    /// The bytes that it fills.
    let span: Range<Int>
    let cells: [Cell]
}

/// A file of records, which can be read again and again.
protocol RecordSource: Sendable {
    func forEachRecord(_ body: (Record) throws -> Void) throws
}

/// What is wrong with a value, from code that does not know where it stands.
struct BadValue: Error {
    let message: String

    init(_ message: String) { self.message = message }
}

/// What is wrong at one place in a file. Lines are counted only when it is reported.
struct InputProblem: Error {
    let message: String
    let offset: Int
    var column: Int?
    var name: String?

    init(_ message: String, at offset: Int, column: Int? = nil) {
        (self.message, self.offset, self.column) = (message, offset, column)
    }

    init(_ message: String, in cell: Record.Cell) {
        self.init(message, at: cell.offset, column: cell.column)
        name = cell.name
    }
}

extension UInt8 {
    var isLineEnd: Bool { self == 0x0A || self == 0x0D }
}
