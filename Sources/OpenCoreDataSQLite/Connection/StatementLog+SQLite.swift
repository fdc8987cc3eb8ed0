import OpenCoreDataCSQLite
import OpenCoreDataSQL

extension StatementLog {
    /// Runs `body`, which steps the statement, and logs it whether or not it fails.
    static func timing(_ statement: OpaquePointer, _ body: () throws -> Void) rethrows {
        guard level > 0 else { return try body() }
        let start = ContinuousClock.now
        defer { write(text(of: statement), since: start) }
        try body()
    }

    private static func text(of statement: OpaquePointer) -> String {
        guard level > 1, let expanded = sqlite3_expanded_sql(statement) else {
            return String(cString: sqlite3_sql(statement))
        }
        defer { sqlite3_free(expanded) }
        return String(cString: expanded)
    }
}
