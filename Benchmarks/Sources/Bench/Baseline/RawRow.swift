/// The current row of a result.
protocol ResultRow {
    func integer(_ column: Int32) -> Int64
    func double(_ column: Int32) -> Double
    func text(_ column: Int32) -> String
}

/// A row of one of the product's own tables, as hand-written code would hold it.
protocol RawRow: Values {
    static var entity: String { get }
    /// They follow the key, the code, `first` and the note.
    static var restOfColumns: [String] { get }

    var key: Int64 { get set }

    init()
    func readRest(_ row: some ResultRow)
    func bindRest(to statement: Statement)
}

extension RawRow {
    static var table: String { "Z" + entity.uppercased() }
    static var columns: String { (["Z_PK", "ZCODE", "ZFIRST", "ZNOTE"] + restOfColumns).joined(separator: ", ") }

    init(_ number: Int, code: Int64? = nil) {
        self.init()
        key = Int64(number + 1)
        fill(number, code: code)
    }

    init(_ row: some ResultRow) {
        self.init()
        (key, code, first, note) = (row.integer(0), row.integer(1), row.integer(2), row.text(3))
        readRest(row)
    }

    static func selection(_ clause: String = "", in database: Database) -> Statement {
        Statement("SELECT \(columns) FROM \(table) \(clause)", in: database)
    }

    static func all(from statement: Statement) -> [Self] {
        var records: [Self] = []
        while statement.step() { records.append(Self(statement)) }
        return records
    }

    /// Of everything in the table, for work that writes.
    static func checksum(of store: Store) -> Int64 {
        let records = selection(in: Database(store.url))
        var sum: Int64 = 0
        while records.step() { sum &+= Self(records).checksum }
        return sum
    }

    static func insertion(into database: Database) -> (row: Statement, lastKey: Statement) {
        let entities = Statement("SELECT Z_ENT FROM Z_PRIMARYKEY WHERE Z_NAME = '\(entity)'", in: database)
        var number: Int64 = 0
        while entities.step() { number = entities.integer(0) }
        let marks = String(repeating: ", ?", count: 4 + restOfColumns.count)
        return (
            Statement("INSERT INTO \(table) (Z_ENT, Z_OPT, \(columns)) VALUES (\(number), 1\(marks))", in: database),
            Statement(
                "UPDATE Z_PRIMARYKEY SET Z_MAX = (SELECT MAX(Z_PK) FROM \(table)) WHERE Z_ENT = \(number)", in: database
            )
        )
    }

    static func insert(
        _ records: some Sequence<Self>, into database: Database,
        with prepared: (row: Statement, lastKey: Statement)? = nil
    ) {
        let (statement, lastKey) = prepared ?? insertion(into: database)
        database.transaction {
            for record in records {
                statement.bind(record.key, 1)
                statement.bind(record.code, record.first, record.note, from: 2)
                record.bindRest(to: statement)
                statement.step()
            }
            lastKey.step()
        }
    }
}
