import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct DestroyedStoreTests {
    /// SQLite 3.15 would remove the log that has the old one's name.
    @Test func closingADestroyedStoreSparesTheLogOfItsSuccessor() throws {
        let directory = try TemporaryDirectory()
        let url = directory.file("Store.sqlite")
        let stale = try Peer(url)
        try stale.save("old")
        try NSPersistentStoreCoordinator(managedObjectModel: NSManagedObjectModel())
            .destroyPersistentStore(at: url, type: .sqlite)
        let successor = try Peer(url)
        try successor.save("new")
        try stale.close()

        #expect(FileManager.default.fileExists(atPath: url.path + "-wal"))
        #expect(try plainSQL(url, "SELECT ZNAME FROM ZITEM") == ["new"])
        withExtendedLifetime((directory, successor)) {}
    }
}
