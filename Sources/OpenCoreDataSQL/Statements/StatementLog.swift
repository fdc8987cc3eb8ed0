import Foundation

/// Writes statements and their times to standard error, if that was asked for.
package enum StatementLog {
    /// 1 logs statements; 2 and above put the bound values into SQLite's.
    package static let level: Int = {
        let process = ProcessInfo.processInfo
        let argument = process.arguments.drop { $0 != "-com.apple.CoreData.SQLDebug" }.dropFirst().first
        return (argument ?? process.environment["COREDATA_SQL_DEBUG"]).flatMap { Int($0) } ?? 0
    }()

    package static func write(_ text: String, since start: ContinuousClock.Instant) {
        let milliseconds = String(format: "%.3f", start.duration(to: .now) / .milliseconds(1))
        let line = "CoreData: sql: [\(milliseconds) ms] \(escaped(text))\n"
        try? FileHandle.standardError.write(contentsOf: Data(line.utf8))
    }

    /// Names and values can hold characters that a terminal would act on.
    private static func escaped(_ text: String) -> String {
        let hidden: [Unicode.GeneralCategory] = [.control, .format, .lineSeparator, .paragraphSeparator]
        return text.unicodeScalars
            .map { hidden.contains($0.properties.generalCategory) ? $0.escaped(asASCII: true) : String($0) }.joined()
    }
}
