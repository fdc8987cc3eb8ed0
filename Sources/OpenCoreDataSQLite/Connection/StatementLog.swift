import Foundation
import OpenCoreDataCSQLite

/// Writes statements and their times to standard error, if that was asked for.
enum StatementLog {
    /// 1 logs statements; 2 and above put the bound values into them.
    static let level: Int = {
        let process = ProcessInfo.processInfo
        let argument = process.arguments.drop { $0 != "-com.apple.CoreData.SQLDebug" }.dropFirst().first
        return (argument ?? process.environment["COREDATA_SQL_DEBUG"]).flatMap { Int($0) } ?? 0
    }()

    /// Runs `body`, which steps the statement, and logs it whether or not it fails.
    static func timing(_ statement: OpaquePointer, _ body: () throws -> Void) rethrows {
        guard level > 0 else { return try body() }
        let start = ContinuousClock.now
        defer {
            let milliseconds = String(format: "%.3f", start.duration(to: .now) / .milliseconds(1))
            let line = "CoreData: sql: [\(milliseconds) ms] \(escaped(text(of: statement)))\n"
            try? FileHandle.standardError.write(contentsOf: Data(line.utf8))
        }
        try body()
    }

    private static func text(of statement: OpaquePointer) -> String {
        guard level > 1, let expanded = sqlite3_expanded_sql(statement) else {
            return String(cString: sqlite3_sql(statement))
        }
        defer { sqlite3_free(expanded) }
        return String(cString: expanded)
    }

    /// Names and values can hold characters that a terminal would act on.
    private static func escaped(_ text: String) -> String {
        let hidden: [Unicode.GeneralCategory] = [.control, .format, .lineSeparator, .paragraphSeparator]
        return text.unicodeScalars
            .map { hidden.contains($0.properties.generalCategory) ? $0.escaped(asASCII: true) : String($0) }.joined()
    }
}
