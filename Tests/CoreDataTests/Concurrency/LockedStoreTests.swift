import CoreData
import OpenCoreDataCSQLite
import OpenCoreDataTestSupport
import Testing

@Suite struct LockedStoreTests {
    @Test("A writer gives up at its timeout, with its changes pending") func timeout() throws {
        let directory = try TemporaryDirectory()
        let path = directory.file("Shared.sqlite").path
        let context = try CounterTests.open(path, options: [NSPersistentStoreTimeoutOption: 0.01])
        var rival: OpaquePointer?
        try #require(sqlite3_open(path, &rival) == SQLITE_OK)
        defer { sqlite3_close(rival) }
        try context.performAndWait {
            try #require(sqlite3_exec(rival, "BEGIN IMMEDIATE", nil, nil, nil) == SQLITE_OK)
            let item = context.add("Item", "a")
            #expect(try context.failedSave().code == NSPersistentStoreTimeoutError)
            #expect(try item.isInserted && item.objectID.isTemporaryID && context.all("Item") == [item])
            try #require(sqlite3_exec(rival, "COMMIT", nil, nil, nil) == SQLITE_OK)
            try context.save()
        }
        let other = try CounterTests.open(path)
        #expect(try other.performAndWait { try other.all("Item").labels } == ["a"])
    }
}
