import CoreData
import OpenCoreDataMigrationProbe
import OpenCoreDataTestSupport
import Testing

/// Another process takes a store through three steps, and meets a fault at its first write, then its second, and so on.
@Suite(.endsEventually) struct InterruptedMigrationTests {
    /// What became of one migration.
    private struct Outcome {
        let call: String
        let status: Int32
        let error: String?
        /// The version that the store was left at.
        let version: Int
    }

    @Test(arguments: JournalMode.allCases) func aKillAtAnyWriteLeavesOneWholeVersion(journal: JournalMode)
        async throws
    {
        try await onOwnThread {
            let outcomes = try Self.sweep("KILL_AT", journal)
            #expect(outcomes.count >= 200 && outcomes.allSatisfy { $0.status == -SIGKILL })
            let (old, new) = (outcomes.filter { $0.version == 1 }, outcomes.filter { $0.version == 4 })
            #expect(Set(old.map(\.call)).isSuperset(of: ["open", "write", "mkdir", "link", "fsync", "unlink"]))
            #expect(new.map(\.call).contains("unlink"))
            #expect(outcomes.map(\.version) == (old + new).map(\.version))
        }
    }

    /// A full disk under a write-ahead log, and with `COREDATA_TEST_ROUNDS` each kind of failure in each mode.
    private static var failures: [(String, JournalMode)] {
        let all = ["FULL_AT", "FAIL_AT"].flatMap { fault in JournalMode.allCases.map { (fault, $0) } }
        return Rounds.areRequested ? all : [all[0]]
    }

    @Test(arguments: failures)
    func aFailedWriteGivesAnErrorAndLeavesTheOldVersion(fault: String, journal: JournalMode) async throws {
        try await onOwnThread {
            let outcomes = try Self.sweep(fault, journal)
            #expect(outcomes.count { $0.version == 1 } >= 100)
            for (position, outcome) in outcomes.enumerated() {
                // A write that fails after the commit, or that can be done another way, is no error.
                #expect(outcome.status == (outcome.version == 1 ? 1 : 0), "\(position + 1): \(outcome)")
                // An error names a file.
                #expect(outcome.error?.contains(" /") ?? (outcome.status == 0), "\(position + 1): \(outcome)")
            }
        }
    }

    /// Goes on until a migration ends before its fault comes.
    private static func sweep(_ fault: String, _ journal: JournalMode) throws -> [Outcome] {
        let faults = try WriteFaults()
        let (original, versions) = (try AlbumStore.old(journal), try Album.versions())
        defer { withExtendedLifetime(faults) {} }
        var outcomes: [Outcome] = []
        while true {
            let (store, point) = (try original.copy(), String(outcomes.count + 1))
            let (status, lines) = try ChildProcess(
                on: store, "migrate", environment: faults.environment.merging([fault: point]) { $1 }
            ).finish()
            let comment: Comment = "\(fault)=\(point): \(lines)"
            let version = try store.wholeVersion(comment)
            guard let call = lines.first(where: { $0.hasPrefix("fault ") })?.dropFirst("fault ".count) else {
                #expect(status == 0 && version == 4, comment)
                print("\(fault) with journal_mode \(journal): \(outcomes.count) points")
                return outcomes
            }
            if status == -SIGKILL {
                try versions.migrateStore(at: store.url, options: store.options)
                if version == 1 { #expect(try store.wholeVersion(comment) == 4, comment) }
            }
            let error = lines.first { $0.hasPrefix("error ") }
            outcomes.append(Outcome(call: String(call), status: status, error: error, version: version))
        }
    }
}
