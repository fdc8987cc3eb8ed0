import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataSQL

extension SQLiteFile {
    /// What SQLite says of a store's pages and indexes.
    package struct Integrity {
        /// In SQLite's words. It stops after 100.
        package let problems: [String]
        /// False if a part was left out, because it needs a function or a collation that only the store's app has.
        package let isComplete: Bool
    }

    /// Reads the whole file, and changes nothing. It needs no model.
    package static func integrity(at url: URL, key: EncryptionKey? = nil) throws -> Integrity {
        if let problems = try problems(from: "PRAGMA integrity_check", at: url, key: key) {
            return Integrity(problems: problems, isComplete: true)
        }
        // This one does not compare indexes with their tables, and so calls no function.
        return Integrity(problems: try problems(from: "PRAGMA quick_check", at: url, key: key) ?? [], isComplete: false)
    }

    /// Nil if the check cannot run without the app's code.
    private static func problems(from check: SQL, at url: URL, key: EncryptionKey?) throws -> [String]? {
        var lines: [String] = []
        do {
            try ReaderPool.inspect(StoreFiles(url), options: SQLiteOptions(key: key)) { connection in
                lines = []
                try connection.forEachResult(of: check) { statement in
                    lines += SQLiteValue(handle: sqlite3_column_value(statement, 0)).text.components(separatedBy: "\n")
                }
            }
        } catch  where SQLiteFailure.error(error, isAnyOf: SQLITE_CORRUPT) {
            // Damage can end the check itself, before or after it has named the place.
            lines.append(String(cString: sqlite3_errstr(SQLITE_CORRUPT)))
        } catch  where needsAppCode(error) {
            return nil
        }
        return lines.filter { $0 != "ok" && !$0.hasPrefix("*** in database") }
    }

    private static func needsAppCode(_ error: any Error) -> Bool {
        let causes = ["unknown function", "no such function", "no such collation", "no such module"]
        return SQLiteFailure.error(error, isAnyOf: SQLITE_ERROR)
            && causes.contains { error.localizedDescription.contains($0) }
    }
}
