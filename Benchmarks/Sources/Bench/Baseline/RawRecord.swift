/// The current row of a result.
protocol ResultRow {
    func integer(_ column: Int32) -> Int64
    func double(_ column: Int32) -> Double
    func text(_ column: Int32) -> String
}

/// A row of the product's own table, as hand-written code would hold it.
final class RawRecord: RecordValues {
    static let columns: String = "Z_PK, ZCODE, ZFIRST, ZSECOND, ZTHIRD, ZWIDTH, ZHEIGHT, ZNAME, ZCITY, ZSTREET, ZNOTE"

    var key: Int64 = 0
    var code: Int64 = 0
    var first: Int64 = 0
    var second: Int64 = 0
    var third: Int64 = 0
    var width: Double = 0
    var height: Double = 0
    var name: String = ""
    var city: String = ""
    var street: String = ""
    var note: String = ""

    init(_ number: Int) {
        key = Int64(number + 1)
        fill(number)
    }

    init(_ row: some ResultRow) {
        (key, code, first, second, third) = (
            row.integer(0), row.integer(1), row.integer(2), row.integer(3), row.integer(4)
        )
        (width, height) = (row.double(5), row.double(6))
        (name, city, street, note) = (row.text(7), row.text(8), row.text(9), row.text(10))
    }

    static func selection(_ clause: String = "", in database: Database) -> Statement {
        Statement("SELECT \(columns) FROM ZRECORD \(clause)", in: database)
    }

    static func all(from statement: Statement) -> [RawRecord] {
        var records: [RawRecord] = []
        while statement.step() { records.append(RawRecord(statement)) }
        return records
    }

    static func insert(_ records: some Sequence<RawRecord>, into database: Database) {
        // Record is the third entity by name.
        let statement = Statement(
            "INSERT INTO ZRECORD (Z_ENT, Z_OPT, \(columns)) VALUES (3, 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            in: database)
        database.transaction {
            for record in records {
                statement.bind(record.key, 1)
                statement.bind(record.code, 2)
                statement.bind(record.first, 3)
                statement.bind(record.second, 4)
                statement.bind(record.third, 5)
                statement.bind(record.width, 6)
                statement.bind(record.height, 7)
                statement.bind(record.name, 8)
                statement.bind(record.city, 9)
                statement.bind(record.street, 10)
                statement.bind(record.note, 11)
                statement.step()
            }
            database.execute("UPDATE Z_PRIMARYKEY SET Z_MAX = (SELECT MAX(Z_PK) FROM ZRECORD) WHERE Z_ENT = 3")
        }
    }
}
