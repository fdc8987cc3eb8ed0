import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLStore: HistoryStore {
    package func lastTransactionNumber() throws -> Int64? { try database.read { try $0.lastTransactionNumber() } }

    package func transactions(in span: HistorySpan, includingChanges: Bool) throws -> [HistoryTransaction]? {
        try database.read { connection in
            try connection.transaction(forWriting: false) {
                try connection.historyTables().map {
                    HistoryReader(layout: layout, tables: $0, connection: connection)
                }?
                .transactions(in: span, includingChanges: includingChanges)
            }
        }
    }

    package func timestamp(ofTransaction number: Int64) throws -> Double? {
        let query: SQL =
            "SELECT ZTIMESTAMP FROM \(HistoryTables.Table.transaction.sql) WHERE Z_PK = \(bind: .integer(number))"
        return try database.read { try $0.values(query, as: [.real]).first.map { $0[0].double ?? 0 } }
    }

    package func deleteTransactions(numbered numbers: [Int64]) throws {
        guard !numbers.isEmpty else { return }
        try write(isExclusive: true, beforeCommit: nil) { connection in
            let isListed = database.dialect.isIn(numbers.map(Value.integer))
            let references: [(HistoryTables.Table, SQL)] = [(.change, "ZTRANSACTIONID"), (.transaction, "Z_PK")]
            for (table, column) in references {
                // Record the largest key first, so that it is not issued again after its row is deleted.
                try table.reserveKeys(count: 0, with: reader(on: connection))
                try connection.execute("DELETE FROM \(table.sql) WHERE \(column) \(isListed)")
            }
        }
    }

    package func watch(_ handler: @escaping @Sendable (Int64?) -> Void) throws { try database.watch(handler) }

    /// Runs `body` in a transaction, and adds what it notes to the history.
    func write<Result>(
        as author: Author, isExclusive: Bool, beforeCommit: BeforeCommit?,
        _ body: (any SQLConnection, HistoryRecorder) throws -> Result
    ) throws
        -> Result
    {
        do {
            return try write(isExclusive: isExclusive, beforeCommit: beforeCommit) { connection in
                let history = try HistoryRecorder(reader: reader(on: connection), database: database)
                let result = try body(connection, history)
                try history.finish(as: author)
                return result
            }
        } catch let violation as UniquenessViolation {
            // An index that was added by hand can refuse any statement.
            throw layout.conflict(for: violation)
        }
    }
}

extension SQLConnection {
    /// See `HistoryStore.lastTransactionNumber()`.
    package func lastTransactionNumber() throws -> Int64? {
        try historyTables() == nil ? nil : HistoryTables.Table.transaction.lastKey(on: self)
    }
}
