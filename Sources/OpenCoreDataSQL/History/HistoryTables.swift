import OpenCoreDataSchema

/// Apple's history tables, as far as one database has them.
package struct HistoryTables: Sendable {
    /// The raw value is the table's `Z_ENT`.
    enum Table: Int64, CaseIterable {
        case change = 16001
        case transaction, string

        var entityName: String {
            switch self {
            case .change: "CHANGE"
            case .transaction: "TRANSACTION"
            case .string: "TRANSACTIONSTRING"
            }
        }

        var name: String { "A" + entityName }

        var sql: SQL { SQL(name: name) }
    }

    package static let names: [String] = Table.allCases.map(\.name)
    /// The columns for a transaction's author, bundle, context and process. Each has a second column, ending in `TS`,
    /// that refers to the string table.
    static let labelColumns: [String] = ["ZAUTHOR", "ZBUNDLEID", "ZCONTEXTNAME", "ZPROCESSID"]

    /// False in the older layout, in which a transaction holds its own text.
    let hasStrings: Bool
    let tombstoneColumns: [SQL]
    /// Whether Apple's framework made the tables.
    let areApples: Bool

    /// Nil for a database without history.
    ///
    /// - Parameter columns: The columns of each of the tables in `names`, in upper case.
    package init?(columns: [String: [String]], areApples: Bool = false) {
        guard let change = columns[Table.change.name], let transaction = columns[Table.transaction.name] else {
            return nil
        }
        self.areApples = areApples
        hasStrings = columns[Table.string.name] != nil && transaction.contains("ZAUTHORTS")
        tombstoneColumns = (0...).lazy.map(Self.tombstoneColumn).prefix(while: change.contains).map(SQL.init(name:))
    }

    /// The statements that add what a database lacks for the history of this schema.
    package static func additions(to existing: HistoryTables?, for schema: Schema, in dialect: some SQLDialect) -> [SQL]
    {
        let tombstoneCount = schema.entities.map { $0.cells.count(where: \.isPreserved) }.max() ?? 0
        let tombstones = (0..<tombstoneCount).map(tombstoneColumn)
        guard let existing else { return creation(tombstones: tombstones, in: dialect) }
        return tombstones.dropFirst(existing.tombstoneColumns.count).map {
            "ALTER TABLE \(Table.change.sql) ADD COLUMN \(name: $0) \(dialect.columnType(for: .binary))"
        }
    }

    /// The text of one of the `labelColumns` of a transaction.
    func label(_ column: String, of transaction: SQL) -> SQL {
        guard hasStrings else { return "\(transaction).\(name: column)" }
        let shared: SQL =
            "SELECT s.ZNAME FROM \(Table.string.sql) s WHERE s.Z_PK = \(transaction).\(name: column + "TS")"
        return "COALESCE((\(shared)), \(transaction).\(name: column))"
    }

    private static func tombstoneColumn(_ position: Int) -> String { "ZTOMBSTONE\(position)" }

    private static func creation(tombstones: [String], in dialect: some SQLDialect) -> [SQL] {
        func table(_ table: Table, _ groups: (type: AttributeType, names: [String])...) -> SQL {
            let columns = ([(.integer64, ["Z_PK", "Z_ENT", "Z_OPT"])] + groups).flatMap { group in
                group.names.map { Layout.Column(name: $0, type: group.type) }
            }
            return Layout.Table(name: table.name, columns: columns, keyCount: 1).definition(in: dialect)
        }
        func index(_ table: Table, _ column: String, named name: String? = nil, isUnique: Bool = false) -> SQL {
            Layout.Index(
                name: name.map { "Z_\(table.entityName)_\($0)" } ?? "\(table.name)_\(column)_INDEX", table: table.name,
                terms: [.init(column: column, isAscending: name == nil ? nil : true)], isUnique: isUnique
            ).definition(in: dialect)
        }
        let references = labelColumns.map { $0 + "TS" }
        return [
            table(
                .change, (.integer64, ["ZCHANGETYPE", "ZENTITY", "ZENTITYPK", "ZTRANSACTIONID"]),
                (.binary, ["ZCOLUMNS"] + tombstones)),
            table(
                .transaction, (.integer64, references), (.double, ["ZTIMESTAMP"]), (.string, labelColumns),
                (.binary, ["ZQUERYGEN"])),
            table(.string, (.string, ["ZNAME"])),
            index(.change, "ZTRANSACTIONID"),
            index(.transaction, "ZAUTHOR", named: "TransactionAuthorIndex"),
            index(.transaction, "ZTIMESTAMP", named: "TransactionTimestampIndex"),
            index(.string, "ZNAME", named: "UNIQUE_NAME", isUnique: true),
        ] + references.map { index(.transaction, $0) } + Table.allCases.map { $0.registration(in: dialect) }
    }
}

extension HistoryTables.Table {
    /// The largest key that was ever issued.
    func lastKey(on connection: any SQLConnection) throws -> Int64 {
        try connection.integers(
            """
            SELECT (SELECT Z_MAX FROM Z_PRIMARYKEY WHERE Z_ENT = \(literal: rawValue)), \
            (SELECT MAX(Z_PK) FROM \(sql))
            """
        ).reduce(0, max)
    }

    /// Returns the first of `count` new keys.
    @discardableResult func reserveKeys(count: Int, with reader: SQLReader) throws -> Int64 {
        let last = try lastKey(on: reader.connection)
        guard last <= ObjectKey.numberLimit else { throw HistoryReader.damage("its numbers are out of range") }
        // Apple's stores can have the tables without their rows in Z_PRIMARYKEY.
        try reader.connection.execute(registration(in: reader.dialect))
        try reader.connection.execute(
            "UPDATE Z_PRIMARYKEY SET Z_MAX = \(bind: .integer(last + Int64(count))) WHERE Z_ENT = \(literal: rawValue)")
        return last + 1
    }

    fileprivate func registration(in dialect: some SQLDialect) -> SQL {
        dialect.insertIfAbsent(
            into: "Z_PRIMARYKEY (Z_ENT, Z_NAME, Z_SUPER, Z_MAX)",
            rows: "VALUES (\(literal: rawValue), \(bind: .text(entityName)), 0, 0)")
    }
}
