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

    /// Makes a no-op write, so that the next commit overwrites a failed one in the log. A commit whose fsync failed
    /// stays there, and crash recovery would apply it after its external files were deleted.
    func displaceFailedCommit() throws {
        try execute("PRAGMA user_version = \(literal: integers("PRAGMA user_version").first ?? 0)")
    }

    /// Runs `body` in a write transaction in which it is safe to clean up the folder. If an earlier migration left a
    /// note, a separate commit first makes sure that crash recovery can no longer apply that migration.
    func transaction<Result>(settling folder: MigrationFolder, _ body: () throws -> Result) throws -> Result {
        var settled: Data?
        while true {
            let result: Result? = try transaction(forWriting: true) {
                guard let note = folder.note, note != settled else { return try body() }
                // Free the intermediate stores' disk space, which the commit may need.
                folder.removePlaces()
                try displaceFailedCommit()
                settled = note
                return nil
            }
            if let result { return result }
        }
    }
}
