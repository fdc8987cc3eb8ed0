import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataSQL
import OpenCoreDataSchema

extension SQLiteConnection {
    /// Replaces the whole database in one transaction.
    ///
    /// - Parameter confirm: Runs once the write lock is held, and stops the copy by throwing. It must not use this
    ///   connection.
    func load(
        from source: SQLiteConnection, progress: ((Double) throws -> Void)? = nil, confirm: (() throws -> Void)? = nil
    ) throws {
        guard let backup = sqlite3_backup_init(handle, "main", source.handle, "main") else {
            return try check(sqlite3_extended_errcode(handle))
        }
        var status = SQLITE_OK
        let steps = Result {
            if let confirm {
                // A step of no pages only takes the lock.
                status = sqlite3_backup_step(backup, 0)
                if status == SQLITE_OK { try confirm() }
            }
            while status == SQLITE_OK {
                status = sqlite3_backup_step(backup, progress == nil ? -1 : 1024)
                // After a failure there may be no count of pages.
                guard status == SQLITE_OK || status == SQLITE_DONE else { return }
                try progress?(1 - Double(sqlite3_backup_remaining(backup)) / Double(sqlite3_backup_pagecount(backup)))
            }
        }
        let outcome = sqlite3_backup_finish(backup)
        if let error = source.unlockedView?.errorIfChanged { throw error }
        try check(outcome)
        try steps.get()
        if status != SQLITE_DONE { try check(status) }
    }

    /// A row replaces one with the same key.
    ///
    /// - Parameter substitute: Gives what to write in place of a cell, or nil to copy it.
    func copyRows(
        of table: String, from other: SQLiteConnection, substitute: (SQLiteValue) throws -> Value? = { _ in nil },
        afterRow: () throws -> Void = {}
    ) throws {
        let columns = try other.declaredColumns(of: table).map(SQL.init(name:))
        let insertion: SQL = "INSERT OR REPLACE INTO \(name: table) (\(columns)) VALUES (\(columns.map { _ in "?" }))"
        try withStatement(insertion.text) { statement in
            try other.forEachResult(of: "SELECT \(columns) FROM \(name: table)") { row in
                for column in 0..<Int32(columns.count) {
                    let cell = sqlite3_column_value(row, column)
                    let parameter = SQLiteDestination.parameter(statement: statement, index: column + 1)
                    let replaced = try substitute(SQLiteValue(handle: cell)).map(parameter.put)
                    try check(replaced ?? sqlite3_bind_value(statement, column + 1, cell))
                }
                _ = try change(with: statement, text: insertion.text)
                try afterRow()
            }
        }
    }
}
