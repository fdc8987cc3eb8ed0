import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL

/// The pragmas of a store, checked. A pragma takes no parameters, so only known words and integers reach the SQL.
struct Pragmas: Sendable {
    enum Scope {
        /// Takes effect before the first table only.
        case creation
        case writer
        case everyConnection
    }

    private struct Rule {
        let scope: Scope
        var words: [String] = []
        var numbers: ClosedRange<Int64>? = Int64.min...Int64.max

        static func flag(_ scope: Scope) -> Rule {
            Rule(scope: scope, words: ["on", "off", "true", "false", "yes", "no"], numbers: 0...1)
        }
    }

    private static let rules: [String: Rule] = [
        "page_size": Rule(scope: .creation, words: (9...16).map { String(1 << $0) }, numbers: nil),
        "auto_vacuum": Rule(scope: .creation, words: ["none", "full", "incremental"], numbers: 0...2),
        // Not "off", under which a failed save cannot be rolled back.
        "journal_mode": Rule(scope: .writer, words: ["wal", "delete", "truncate", "persist", "memory"], numbers: nil),
        "synchronous": Rule(scope: .writer, words: ["off", "normal", "full", "extra"], numbers: 0...3),
        "locking_mode": Rule(scope: .writer, words: ["normal", "exclusive"], numbers: nil),
        "secure_delete": Rule(scope: .writer, words: Rule.flag(.writer).words + ["fast"], numbers: 0...1),
        "fullfsync": .flag(.writer),
        "checkpoint_fullfsync": .flag(.writer),
        "foreign_keys": .flag(.writer),
        "cache_spill": Rule(scope: .writer, words: Rule.flag(.writer).words),
        "wal_autocheckpoint": Rule(scope: .writer),
        "journal_size_limit": Rule(scope: .writer),
        "max_page_count": Rule(scope: .writer),
        "user_version": Rule(scope: .writer),
        "application_id": Rule(scope: .writer),
        "temp_store": Rule(scope: .everyConnection, words: ["default", "file", "memory"], numbers: 0...2),
        "automatic_index": .flag(.everyConnection),
        "cell_size_check": .flag(.everyConnection),
        "busy_timeout": Rule(scope: .everyConnection),
        "cache_size": Rule(scope: .everyConnection),
        "mmap_size": Rule(scope: .everyConnection),
        "threads": Rule(scope: .everyConnection),
    ]

    private var values: [String: String] = ["auto_vacuum": "incremental", "journal_mode": "wal", "synchronous": "full"]
    private let timeout: TimeInterval

    init(_ options: SQLiteOptions, store: URL) throws {
        timeout = options.timeout
        for (name, value) in options.pragmas {
            guard let rule = Self.rules[name.lowercased()] else {
                let hint = Suggestion.sentence(for: name, among: Self.rules.keys)
                throw ErrorCode.storeOpen.error(file: store, "The pragma \"\(name)\" is not supported.\(hint)")
            }
            let word = value.trimmingCharacters(in: .whitespaces).lowercased()
            guard rule.words.contains(word) || Int64(word).flatMap({ rule.numbers?.contains($0) }) == true else {
                let numbers = rule.numbers.map { $0.lowerBound == 0 ? "0 to \($0.upperBound)" : "an integer" }
                let choices = (rule.words + [numbers].compactMap { $0 }).joined(separator: ", ")
                throw ErrorCode.storeOpen.error(file: store, "The pragma \(name) takes one of: \(choices).")
            }
            values[name.lowercased()] = word
        }
        // Before 3.20, SQLite takes this word for "off".
        if values["secure_delete"] == "fast", sqlite3_libversion_number() < 3_020_000 { values["secure_delete"] = "on" }
        guard options.key != nil else { return }
        guard values["page_size"] == nil else {
            throw ErrorCode.storeOpen.error(file: store, "The page_size of an encrypted store cannot be chosen.")
        }
        guard ["memory", "2"].contains(values["temp_store"] ?? "memory") else {
            throw ErrorCode.storeOpen.error(
                file: store, "The temp_store of an encrypted store must be memory, since files would hold plain text.")
        }
    }

    /// Whether the writer keeps all other connections out.
    var isExclusive: Bool { values["locking_mode"] == "exclusive" }

    var usesLog: Bool { values["journal_mode"] == "wal" }

    func apply(_ scope: Scope, to connection: SQLiteConnection) throws {
        try apply(to: connection) { Self.rules[$0]?.scope == scope }
        if scope == .writer, values["cache_size"] == nil { try connection.enlargeCache() }
    }

    /// Only those that leave no mark on the file, and let other connections read it.
    func applyForMigration(to connection: SQLiteConnection) throws {
        try apply(.everyConnection, to: connection)
        try apply(to: connection, where: ["synchronous", "secure_delete", "max_page_count"].contains)
    }

    private func apply(to connection: SQLiteConnection, where isChosen: (String) -> Bool) throws {
        // The page size must be set before anything that writes the first page.
        let chosen = values.filter { isChosen($0.key) }.sorted { $0.key > $1.key }
        let deadline = Date(timeIntervalSinceNow: timeout)
        for (name, value) in chosen {
            while true {
                do {
                    try connection.execute(SQL(verbatim: "PRAGMA \(name) = \(value)"))
                    break
                } catch  where SQLiteFailure.error(error, isAnyOf: SQLITE_BUSY) && Date() < deadline {
                    // SQLite does not wait for the lock that a change of journal mode needs.
                    Thread.sleep(forTimeInterval: .random(in: 0.001...0.02))
                }
            }
        }
    }
}
