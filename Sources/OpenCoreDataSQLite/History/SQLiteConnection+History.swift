import OpenCoreDataSQL
import OpenCoreDataSchema

extension SQLiteConnection {
    /// Another connection can add the tables at any time, so the answer is kept only while the schema stays.
    func historyTables() throws -> HistoryTables? {
        let version = try schemaVersion()
        if let knownHistory, knownHistory.schemaVersion == version { return knownHistory.tables }
        let columns = try HistoryTables.names.map { ($0, try columnNames(of: $0)) }.filter { !$1.isEmpty }
        // Apple's framework does not quote the names in its definitions.
        let areApples = try !columns.isEmpty && !names(where: "sql LIKE 'CREATE TABLE ATRANSACTION %'").isEmpty
        let tables = HistoryTables(columns: Dictionary(uniqueKeysWithValues: columns), areApples: areApples)
        knownHistory = (version, tables)
        return tables
    }

    // SQLite has one writer at a time.
    func lockHistory() {}

    /// Another process may be doing the same, so it looks again under the lock.
    func addHistoryTables(for schema: Schema) throws {
        func additions() throws -> [SQL] {
            HistoryTables.additions(to: try historyTables(), for: schema, in: SQLiteDialect())
        }
        guard try !additions().isEmpty else { return }
        try transaction(forWriting: true) {
            for statement in try additions() { try execute(statement) }
        }
    }
}
