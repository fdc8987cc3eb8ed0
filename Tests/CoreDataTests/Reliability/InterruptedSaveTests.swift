import CoreData
import OpenCoreDataMigrationProbe
import OpenCoreDataTestSupport
import Testing

/// Another process saves, and is killed or meets a write that fails.
@Suite struct InterruptedSaveTests {
    private static var journals: [JournalMode] { Rounds.areRequested ? JournalMode.allCases : [.wal] }

    /// Each process carries on with what the last one left, so the checks are made on a copy.
    @Test(arguments: JournalMode.allCases) func aKillAtARandomMomentLosesNoAcknowledgedSave(journal: JournalMode)
        async throws
    {
        try await onOwnThread {
            let store = try LedgerStore.make(journal, saves: 1)
            let kills = Rounds.times(journal == .wal ? 8 : 2)
            var random = SeededGenerator(seed: 1)
            var (saves, unacknowledged, withNotes) = (1, 0, 0)
            var pace: TimeInterval = 0.02
            for kill in 1...kills {
                let child = try store.start("saveForever")
                // The first save shows how long one takes here. Some kills come earlier, and meet the recovery.
                try child.expect("opening")
                if !random.chance(0.1) {
                    try child.expect("saving")
                    pace = try ContinuousClock().measure { try child.expect("saved \(saves + 1)") } / .seconds(1)
                }
                Thread.sleep(forTimeInterval: .random(in: 0...2, using: &random) * pace)
                child.kill()
                let (status, lines) = child.finish()
                let comment: Comment = "kill \(kill): \(lines)"
                try #require(status == -SIGKILL, comment)
                let acknowledged = lines.compactMap { Int($0.trimmingPrefix("saved ")) }.last ?? saves

                let copy = try store.copy()
                let beside = try FileManager.default.contentsOfDirectory(atPath: copy.support.path)
                if beside.count > 1 { withNotes += 1 }
                let verdict = try ChildProcess.tool("verify", copy.url.path, "--strict")
                #expect(verdict.status == 0, "kill \(kill): \(verdict)")
                saves = try copy.wholeSaves(comment)
                try #require(saves == acknowledged || saves == acknowledged + 1, comment)
                unacknowledged += saves - acknowledged
            }
            print(
                "\(kills) kills with journal_mode \(journal), in \(saves) saves: "
                    + "\(withNotes) with files pending, \(unacknowledged) between commit and acknowledgement")
        }
    }

    /// At every fifth, without `COREDATA_TEST_ROUNDS`.
    @Test(arguments: journals) func aKillAtAnyWriteLeavesWholeSavesAndNoStrayFile(journal: JournalMode) async throws {
        try await onOwnThread {
            let (faults, original) = (try WriteFaults(), try LedgerStore.make(journal, saves: 3))
            defer { withExtendedLifetime(faults) {} }
            var found: [Int] = []
            for point in stride(from: 1, to: .max, by: Rounds.areRequested ? 1 : 5) {
                let store = try original.copy()
                let (status, lines) = try store.start("killSaveAt=\(point)", with: faults).finish()
                let comment: Comment = "point \(point): \(lines)"
                let saves = try store.wholeSaves(comment)
                #expect(saves == 4 || saves == 3 && !lines.contains("saved 4"), comment)
                if status == 0 { break }
                try #require(status == -SIGKILL, comment)
                found.append(saves)
            }
            #expect(found.count >= 10 && found == found.sorted() && Set(found) == [3, 4])
            print("A killed save with journal_mode \(journal): \(found.count) points")
        }
    }

    @Test func whatAKillLeavesOfAPrivateStoreIsPrivate() async throws {
        try await onOwnThread {
            let (faults, store) = (try WriteFaults(), try LedgerStore.make(.wal, saves: 1))
            defer { withExtendedLifetime((faults, store)) {} }
            let protected = [NSPersistentStoreFileProtectionKey: FileProtectionType.complete]
            try Peer(store.url, model: NSManagedObjectModel(validatingContentsOf: store.url), protected).close()
            try #require(try store.start("killSaveAt=20", with: faults).finish().status == -SIGKILL)
            let paths = try FileManager.default.subpathsOfDirectory(atPath: store.directory.url.path)
            #expect(paths.contains { $0.hasSuffix(".pending") })
            for path in paths {
                var status = stat()
                #expect(stat(store.directory.file(path).path, &status) == 0 && status.st_mode & 0o077 == 0, "\(path)")
            }
        }
    }

    @Test(arguments: [Fault.fullDisk, .inputOutput], journals)
    func aFailedWriteGivesAnErrorAndARetryWorks(fault: Fault, journal: JournalMode) async throws {
        try await onOwnThread { try Self.sweep("failSaves", fault, in: .make(journal, saves: 3)) }
    }

    @Test(arguments: Rounds.areRequested ? [Fault.fullDisk, .inputOutput] : [.fullDisk], journals)
    func aSaveAfterAFailedOpenThrowsAndARetryWorks(fault: Fault, journal: JournalMode) async throws {
        try await onOwnThread { try Self.sweep("failCreations", fault, in: .make(journal, saves: 0)) }
    }

    /// The probe checks the store after each failure and each retry, and stops at the first that is wrong.
    private static func sweep(_ action: String, _ fault: Fault, in store: LedgerStore) throws {
        let faults = try WriteFaults()
        defer { withExtendedLifetime((faults, store)) {} }
        let (status, lines) = try store.start("\(action)=\(fault.rawValue)", with: faults).finish()
        #expect(status == 0, "\(lines.suffix(4))")
        let refusals = lines.filter { $0.hasPrefix("refused ") }
        #expect(refusals.count >= 20)
        for refusal in refusals {
            #expect(refusal.contains(store.directory.url.path))
            // SQLite does not pass on why it could not create a file.
            guard fault == .fullDisk, !refusal.contains("cannot be opened") else { continue }
            #expect(refusal.hasPrefix("refused \(NSFileWriteOutOfSpaceError) "))
        }
        // A write that fails after the commit is no error.
        let passes = lines.count { $0 == "passed" }
        print("\(action), \(fault), journal_mode \(store.journal): \(refusals.count) errors, \(passes) without harm")
    }
}
