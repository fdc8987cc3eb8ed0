import CoreData
import OpenCoreDataCSQLite
import OpenCoreDataMigrationProbe
import OpenCoreDataTestSupport
import Testing

/// Processes that share a store while it is migrated.
@Suite(.endsEventually) struct SharedMigrationTests {
    /// Lets a process get as far as a lock. No expectation fails if it has not.
    private static func pause() { Thread.sleep(forTimeInterval: 0.3) }

    /// Four processes find the old version while the store is locked, and then each does these things and saves.
    private static func race(on store: AlbumStore, _ first: String, _ second: String) throws -> [String] {
        var lock: OpaquePointer?
        try #require(sqlite3_open(store.url.path, &lock) == SQLITE_OK)
        try #require(sqlite3_exec(lock, "BEGIN IMMEDIATE", nil, nil, nil) == SQLITE_OK)
        let children = try (0..<4).map { _ in try ChildProcess(on: store, "started", first, second, "save") }
        for child in children { try child.expect("started") }
        pause()
        sqlite3_close(lock)

        let ends = children.map { $0.finish() }
        #expect(ends.map(\.status) == [0, 0, 0, 0], "\(ends)")
        let results = try plainSQL(
            store.url, "SELECT count(*) FROM ZPHOTO", "SELECT ZVIEWS FROM ZPHOTO WHERE ZTITLE = 'small'",
            "PRAGMA integrity_check")
        #expect(results == ["7", "11", "ok"])
        return ends.flatMap(\.lines)
    }

    @Test(arguments: JournalMode.allCases) func ofProcessesThatOpenAnOldStoreOneMigrates(journal: JournalMode)
        async throws
    {
        try await onOwnThread {
            let store = try AlbumStore.old(journal)
            let alone = try store.copy()
            #expect(try ChildProcess(on: alone, "open2").finish().status == 0)
            _ = try Self.race(on: store, "open2", "opened")
            // SQLite counts the changes of the schema.
            #expect(try plainSQL(store.url, "PRAGMA schema_version") == plainSQL(alone.url, "PRAGMA schema_version"))
        }
    }

    @Test(arguments: JournalMode.allCases) func aPolicyRunsInOneProcessOnly(journal: JournalMode) async throws {
        try await onOwnThread {
            let lines = try Self.race(on: AlbumStore.old(journal), "migrate", "open4")
            #expect(lines.count { $0 == "policy" } == 1)
        }
    }

    /// Until something else is committed, a commit that failed could still be recovered from the log.
    @Test func aNoteThatAppearsDuringTheWaitIsSweptOnlyAfterACommit() async throws {
        try await onOwnThread {
            let store = try AlbumStore.old(.wal)
            var lock: OpaquePointer?
            try #require(sqlite3_open(store.url.path, &lock) == SQLITE_OK)
            defer { sqlite3_close(lock) }
            try #require(sqlite3_exec(lock, "BEGIN IMMEDIATE", nil, nil, nil) == SQLITE_OK)
            func dataVersion() -> UInt32 {
                var version: UInt32 = 0
                sqlite3_exec(lock, "SELECT count(*) FROM ZPHOTO", nil, nil, nil)
                sqlite3_file_control(lock, "main", SQLITE_FCNTL_DATA_VERSION, &version)
                return version
            }
            let before = dataVersion()
            let child = try ChildProcess(on: store, "started", "hold")
            try child.expect("started")
            Self.pause()
            let folder = store.url.deletingLastPathComponent().appendingPathComponent(".Store.sqlite-migration")
            try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)
            try Data(#"{"names": {}}"#.utf8).write(to: folder.appendingPathComponent("leftovers.json"))
            try #require(sqlite3_exec(lock, "ROLLBACK", nil, nil, nil) == SQLITE_OK)
            try child.expect("holding")
            #expect(!FileManager.default.fileExists(atPath: folder.path) && dataVersion() != before)
            try child.resume()
            #expect(child.finish().status == 0)
        }
    }

    @Test(arguments: JournalMode.allCases, ["2", "4"])
    func aWriterOfTheOldVersionWaitsAndGetsAnError(journal: JournalMode, version: String) async throws {
        try await onOwnThread {
            let store = try AlbumStore.old(journal)
            let writer = try ChildProcess(on: store, "open1", "opened", "wait", "saving", "save")
            try writer.expect("opened")
            var hasWaited = false
            try Album.versions().migrateStore(at: store.url, to: version, options: store.options) { done in
                guard done > 0, !hasWaited else { return }
                try writer.resume()
                try writer.expect("saving")
                Self.pause()
                hasWaited = true
                #expect(writer.isRunning)
            }
            try #require(hasWaited)
            let (status, lines) = writer.finish()
            #expect(status == 1, "\(lines)")
            #expect(lines.last?.hasPrefix("error \(NSPersistentStoreIncompatibleSchemaError) ") == true, "\(lines)")
            try Album.versions().migrateStore(at: store.url, options: store.options)
            #expect(try store.wholeVersion("after the refused save") == 4)
        }
    }
}
