import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataSQL
import OpenCoreDataSchema

/// The table that holds, as text, each decimal that its column rounds. A store gets it with its first such value.
///
/// Other programs change the columns without knowing of it. So an entry counts only while its column still holds the
/// number that it rounds to.
struct DigitTable: DecimalDigits {
    static let name: String = "OCD_DECIMALS"

    let connection: SQLiteConnection

    private var table: SQL { SQL(name: Self.name) }

    func fitsColumn(_ decimal: Decimal) -> Bool { StoredDecimal.fits(decimal) }

    func hasDigits(in column: String) throws -> Bool {
        try connection.hasTable(Self.name)
            && !connection.integers("SELECT 1 FROM \(table) WHERE ZCOLUMN = \(bind: .text(column)) LIMIT 1").isEmpty
    }

    func setDigits(of cells: [(row: Int64, value: Value)], in column: String) throws {
        let name: SQL = "\(bind: .text(column))"
        if try hasDigits(in: column) {
            let isListed = SQLiteDialect().isAmong(cells.map { .integer($0.row) })
            try connection.execute("DELETE FROM \(table) WHERE ZCOLUMN = \(name) AND ZROW \(isListed)")
        }
        let long = cells.filter { isLong($0.value) }
        guard !long.isEmpty else { return }
        try connection.execute(
            """
            CREATE TABLE IF NOT EXISTS \(table) \
            (ZCOLUMN VARCHAR, ZROW INTEGER, ZDIGITS VARCHAR, PRIMARY KEY (ZCOLUMN, ZROW)) WITHOUT ROWID
            """)
        for (row, value) in long {
            let digits = SQLiteDialect().exactForm(of: value)
            try connection.execute("INSERT INTO \(table) VALUES (\(name), \(bind: .integer(row)), \(bind: digits))")
        }
    }

    func keepOnlyDigits(inColumnsPrefixed prefix: String) throws {
        guard try connection.hasTable(Self.name) else { return }
        let length = prefix.unicodeScalars.count
        try connection.execute(
            "DELETE FROM \(table) WHERE SUBSTR(ZCOLUMN, 1, \(literal: length)) <> \(bind: .text(prefix))")
        try connection.execute("UPDATE \(table) SET ZCOLUMN = SUBSTR(ZCOLUMN, \(literal: length + 1))")
    }
}

extension SQLiteConnection {
    var decimalDigits: (any DecimalDigits)? { DigitTable(connection: self) }

    /// `cd_whole(cell, column, row)` gives a cell's digits if the table has them, and otherwise the cell.
    ///
    /// A join could not do this, since a statement must also run while there is no such table.
    func addDigitsFunction() throws {
        try addFunction("cd_whole", argumentCount: 3) { [handle, url] call in
            let cell = call[0].value(as: .natural)
            guard !cell.isNull else { return cell }
            let search = try call.cached(forArgument: 1) { try DigitSearch(in: call[1].text, on: handle, file: url) }
            guard let digits = try search?.digits(ofRow: call[2].integer),
                Decimal(string: digits).map(StoredDecimal.value) == cell
            else { return cell }
            return .text(digits)
        }
    }
}

/// A prepared search of one column's digits. It runs inside another statement, and so sees the same moment.
private final class DigitSearch {
    private let statement: OpaquePointer
    private let file: URL

    /// Nil while the store has no table of digits.
    init?(in column: String, on database: OpaquePointer, file: URL) throws {
        guard
            sqlite3_table_column_metadata(database, "main", DigitTable.name, "ZROW", nil, nil, nil, nil, nil)
                == SQLITE_OK
        else { return nil }
        var prepared: OpaquePointer?
        let text = "SELECT ZDIGITS FROM \(DigitTable.name) WHERE ZCOLUMN = ? AND ZROW = ?"
        let status = sqlite3_prepare_v2(database, text, -1, &prepared, nil)
        guard let prepared else { throw Self.error(status, file: file) }
        (statement, self.file) = (prepared, file)
        SQLiteDestination.parameter(statement: prepared, index: 1).put(.text(column))
    }

    deinit { sqlite3_finalize(statement) }

    func digits(ofRow row: Int64) throws -> String? {
        defer { sqlite3_reset(statement) }
        sqlite3_bind_int64(statement, 2, row)
        switch sqlite3_step(statement) {
        case SQLITE_ROW: return SQLiteValue(handle: sqlite3_column_value(statement, 0)).text
        case SQLITE_DONE: return nil
        case let status: throw Self.error(status, file: file)
        }
    }

    private static func error(_ status: Int32, file: URL) -> NSError {
        SQLiteFailure.error(status, message: String(cString: sqlite3_errstr(status)), file: file)
    }
}
