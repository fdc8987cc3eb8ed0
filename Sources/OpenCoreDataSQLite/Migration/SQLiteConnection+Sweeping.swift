import Foundation
import OpenCoreDataSQL

extension SQLiteConnection {
    /// Clears up after a migration that has ended or was killed. While another connection writes, that is left for later.
    func sweepMigrationFolder(of files: StoreFiles) {
        let folder = MigrationFolder(for: files)
        guard folder.exists else { return }
        try? withoutWaiting {
            try transaction(settling: folder) { folder.sweep(for: try metadata(), isEncrypted: key != nil) }
        }
    }

    /// Runs work that fails at once if it meets a lock.
    func withoutWaiting(_ body: () throws -> Void) throws {
        let timeout = try integers("PRAGMA busy_timeout").first ?? 0
        try execute("PRAGMA busy_timeout = 0")
        defer { try? execute("PRAGMA busy_timeout = \(literal: timeout)") }
        try body()
    }

    /// A commit whose flush failed stays in the log, and recovery would apply it after its files were swept away. Any
    /// later commit takes its place there, even one that changes nothing but this.
    func displaceFailedCommit() throws {
        try execute("PRAGMA user_version = \(literal: integers("PRAGMA user_version").first ?? 0)")
    }

    /// A write transaction in which the folder may be swept, since the migration that left its note is over for good.
    func transaction<Result>(settling folder: MigrationFolder, _ body: () throws -> Result) throws -> Result {
        var settled: Data?
        while true {
            let result: Result? = try transaction(forWriting: true) {
                guard let note = folder.note, note != settled else { return try body() }
                // The commit may need their room.
                folder.removePlaces()
                try displaceFailedCommit()
                settled = note
                return nil
            }
            if let result { return result }
        }
    }
}
