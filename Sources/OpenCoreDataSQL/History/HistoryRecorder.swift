import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Gathers what one save or batch does, and writes it to the history in the same transaction. In a database without
/// history it does nothing.
final class HistoryRecorder {
    private static let processID: String = ProcessInfo.processInfo.processName
    private static let bundleID: String = Bundle.main.bundleIdentifier ?? processID

    private let reader: SQLReader
    private let database: any SQLDatabase
    private let tables: HistoryTables?
    private var formats: ChangeFormats
    private var inserted: [HistoryChange] = []
    private var updated: [ObjectKey: [Property]] = [:]
    private var deleted: [HistoryChange] = []
    /// That of the transaction that `finish` wrote.
    private(set) var transactionNumber: Int64?

    private var schema: Schema { reader.schema }

    private var connection: any SQLConnection { reader.connection }

    init(reader: SQLReader, database: any SQLDatabase) throws {
        self.reader = reader
        self.database = database
        tables = try reader.connection.historyTables()
        formats = ChangeFormats(reader.layout)
    }

    var isRecording: Bool { tables != nil }

    /// Records the changes that `write` makes. An update that only checks a row's version is not recorded.
    func recording(_ changes: ChangeSet, _ write: () throws -> KeyAssignment) throws -> KeyAssignment {
        guard tables != nil else { return try write() }
        try willDelete(changes.deletions.map(\.key))
        let keys = try write()
        inserted += changes.inserts.map { HistoryChange(.insert, keys[$0.key]) }
        for update in changes.updates {
            let cells = schema.entities[update.row.key.entity].cells
            didUpdate([update.row.key], update.slots.map { cells[$0] }.filter { !$0.isDerived })
        }
        for link in changes.links where !link.added.isEmpty || !link.removed.isEmpty || link.order != nil {
            didUpdate([keys[link.owner]], [link.relationship])
        }
        return keys
    }

    func didUpdate(_ keys: [ObjectKey], _ properties: [Property]) {
        guard tables != nil, !properties.isEmpty else { return }
        for key in keys { updated[key, default: []] += properties }
    }

    /// Notes the objects that are still there, with their preserved values.
    func willDelete(_ keys: [ObjectKey]) throws {
        guard tables != nil else { return }
        for (root, keys) in Dictionary(grouping: keys, by: { schema.entities[$0.entity].root }).sorted(by: {
            $0.key < $1.key
        }) {
            let entity = schema.entities[root]
            try connection.lockRows(keys, of: entity, layout: reader.layout, dialect: reader.dialect)
            if entity.subtree.contains(where: { !formats.format(of: $0).preserved.isEmpty }) {
                deleted += try reader.rows(for: keys).map(deletion)
            } else {
                let sql = QueryCompiler(for: entity, layout: reader.layout, dialect: reader.dialect)
                    .select("t0.\(.primaryKey), t0.\(.entityNumber)", primaryKeys: keys.map { .integer($0.number) })
                deleted += try connection.keys(sql, decoder: reader.plans[root].keys).map { HistoryChange(.delete, $0) }
            }
        }
    }

    /// Notes the to-manys that lose members to a batch deletion, whose plan names only their owners.
    func willUnlink(_ changes: ChangeSet) throws {
        guard tables != nil, !changes.deletions.isEmpty else { return }
        let gone = Set(changes.deletions.map { schema.identity(of: $0.key) })
        let roots = Set(gone.map(\.entity))
        for (entity, owners) in Dictionary(grouping: changes.updates.map(\.row.key), by: \.entity) {
            for toMany in schema.entities[entity].relationships
            where toMany.kind == .toMany && toMany.isStored && roots.contains(schema.destination(of: toMany).root) {
                for (owner, members) in zip(owners, try reader.members(of: toMany, owners: owners))
                where members.contains(where: { gone.contains(schema.identity(of: $0.key)) }) {
                    didUpdate([owner], [toMany])
                }
            }
        }
    }

    /// Writes one transaction, unless nothing changed.
    func finish(as author: Author) throws {
        guard let tables else { return }
        for change in [inserted, deleted].joined() where !updated.isEmpty { updated[change.key] = nil }
        let updates = updated.sorted { $0.key.bits < $1.key.bits }.map { key, properties in
            var change = HistoryChange(.update, key)
            change.properties = properties
            return change
        }
        let changes = inserted + updates + deleted
        guard !changes.isEmpty else { return }
        try connection.lockHistory()
        let number = try writeTransaction(by: author, to: tables)
        try write(changes, in: number, to: tables)
        transactionNumber = number
    }

    private func deletion(of row: Row) throws -> HistoryChange {
        var change = HistoryChange(.delete, row.key)
        for attribute in formats.format(of: row.key.entity).preserved {
            change.tombstone[attribute] =
                switch row[attribute.slot] {
                // The external file is deleted with its row, so copy its bytes. A missing file must not keep the object
                // from being deleted.
                case .external(let name): (try? database.externalData(named: name)).map(Value.bytes)
                case let value where connection.decimalDigits?.isLong(value) == true:
                    reader.dialect.exactForm(of: value)
                case let value: value
                }
        }
        return change
    }

    private func writeTransaction(by author: Author, to tables: HistoryTables) throws -> Int64 {
        let labels: [Value] = try [author.name, Self.bundleID, author.contextName, Self.processID].map { label in
            guard let label else { return .null }
            return tables.hasStrings ? .integer(try key(ofString: label)) : .text(label)
        }
        return try insert(
            into: .transaction, ["ZTIMESTAMP"] + HistoryTables.labelColumns.map { tables.hasStrings ? $0 + "TS" : $0 },
            [.real(Date().timeIntervalSinceReferenceDate)] + labels)
    }

    private func key(ofString text: String) throws -> Int64 {
        let search: SQL = "SELECT Z_PK FROM \(HistoryTables.Table.string.sql) WHERE ZNAME = \(bind: .text(text))"
        return try connection.integers(search).first ?? insert(into: .string, ["ZNAME"], [.text(text)])
    }

    private func insert(into table: HistoryTables.Table, _ columns: [String], _ values: [Value]) throws -> Int64 {
        let key = try table.reserveKeys(count: 1, with: reader)
        try connection.execute(
            """
            INSERT INTO \(table.sql) (Z_PK, Z_ENT, \(columns.map(SQL.init(name:)))) \
            VALUES (\(bind: .integer(key)), \(literal: table.rawValue), \(values.map { SQL(.value($0)) }))
            """)
        return key
    }

    private func write(_ changes: [HistoryChange], in transaction: Int64, to tables: HistoryTables) throws {
        let table = HistoryTables.Table.change
        let fixed: [SQL] = ["Z_PK", "ZTRANSACTIONID", "ZCHANGETYPE", "ZENTITY", "ZENTITYPK", "ZCOLUMNS"]
        let columns = fixed + tables.tombstoneColumns
        let first = try table.reserveKeys(count: changes.count, with: reader)
        let rows = zip(first..., changes).map { number, change in
            let format = formats.format(of: change.key.entity)
            var row = Row(key: change.key, cellCount: columns.count)
            row.setInteger(number, at: 0)
            row.setInteger(transaction, at: 1)
            row.setInteger(change.kind.rawValue, at: 2)
            row.setInteger(reader.layout.numbers[change.key.entity], at: 3)
            row.setInteger(change.key.number, at: 4)
            if change.kind == .update { row[5] = .bytes(format.bitmap(of: change.properties)) }
            for (slot, attribute) in zip(fixed.count..<columns.count, format.preserved) {
                row[slot] = change.tombstone[attribute] ?? .null
            }
            return row
        }
        let marks = [SQL](repeating: "?", count: columns.count)
        for (size, run) in reader.dialect.insertionRuns(of: rows, width: columns.count) {
            let tuples = [SQL](repeating: "(\(literal: table.rawValue), \(marks))", count: size)
            let sql: SQL = "INSERT INTO \(table.sql) (Z_ENT, \(columns)) VALUES \(tuples)"
            let statement = RowStatement(
                text: sql.text, parameters: columns.indices.map { .cell(slot: $0) }, rowCount: size, entityNumbers: [])
            try connection.execute(statement, rows: run, keys: KeyAssignment())
        }
    }
}
