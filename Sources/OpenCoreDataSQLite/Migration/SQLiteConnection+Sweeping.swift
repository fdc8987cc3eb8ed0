import Foundation
import OpenCoreDataSQL

extension SQLiteConnection {
    /// Clears up after a migration that has ended or was killed. While another connection writes, that is left for later.
    func sweepMigrationFolder(of files: StoreFiles) {
        let folder = MigrationFolder(for: files)
        guard folder.exists, let timeout = try? integers("PRAGMA busy_timeout").first else { return }
        try? execute("PRAGMA busy_timeout = 0")
        try? transaction(settling: folder) { folder.sweep(for: try metadata(), isEncrypted: key != nil) }
        try? execute("PRAGMA busy_timeout = \(literal: timeout)")
    }

    /// A write transaction in which the folder may be swept, since the migration that left its note is over for good.
    ///
    /// A commit whose flush failed stays in the log, and recovery would apply it after its files were swept away. Any
    /// later commit takes its place there, even one that changes nothing.
    func transaction<Result>(settling folder: MigrationFolder, _ body: () throws -> Result) throws -> Result {
        var settled: Data?
        while true {
            let result: Result? = try transaction(forWriting: true) {
                guard let note = folder.note, note != settled else { return try body() }
                // The commit may need their room.
                folder.removePlaces()
                try execute("PRAGMA user_version = \(literal: integers("PRAGMA user_version").first ?? 0)")
                settled = note
                return nil
            }
            if let result { return result }
        }
    }
}
