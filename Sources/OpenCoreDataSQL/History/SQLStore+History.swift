import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLStore: HistoryStore {
    package func lastTransactionNumber() throws -> Int64? { try database.read { try $0.lastTransactionNumber() } }

    package func transactions(in span: HistorySpan, includingChanges: Bool) throws -> [HistoryTransaction]? {
        try database.read { connection in
            try connection.transaction(forWriting: false) {
                guard let tables = try connection.historyTables() else { return nil }
                let mapping = mapping(of: connection)
                let found = try HistoryReader(layout: mapping.stored.layout, tables: tables, connection: connection)
                    .transactions(in: span, includingChanges: includingChanges)
                return mapping.later.map { found.map($0.own) } ?? found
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
}

extension SQLConnection {
    /// See `HistoryStore.lastTransactionNumber()`.
    package func lastTransactionNumber() throws -> Int64? {
        try historyTables() == nil ? nil : HistoryTables.Table.transaction.lastKey(on: self)
    }
}
