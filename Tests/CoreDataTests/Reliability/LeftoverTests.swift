import CoreData
import OpenCoreDataMigrationProbe
import OpenCoreDataTestSupport
import Testing

/// What clearing up after a killed save must leave alone.
struct LeftoverTests {
    private let store: LedgerStore
    private let note: URL
    /// No row names either, and only the first is in the note.
    private let noted: URL
    private let unnoted: URL

    /// The note also lists every file that is in use.
    init() throws {
        store = try LedgerStore.make(.wal, saves: 2)
        let folder = store.support.appendingPathComponent("_EXTERNAL_DATA")
        note = store.support.appendingPathComponent("\(UUID()).pending")
        noted = folder.appendingPathComponent(UUID().uuidString)
        unnoted = folder.appendingPathComponent(UUID().uuidString)
        try Data([1]).write(to: noted)
        let names = try FileManager.default.contentsOfDirectory(atPath: folder.path) + ["../../Store.sqlite"]
        let lines = try plainSQL(store.url, "SELECT Z_UUID FROM Z_METADATA") + names
        try Data(lines.joined(separator: "\n").utf8).write(to: note)
        try Data([2]).write(to: unnoted)
    }

    private var remaining: [URL] { [note, noted, unnoted].filter { FileManager.default.fileExists(atPath: $0.path) } }

    private func expectAllToStay() throws {
        #expect(try store.open().check() == 2)
        #expect(remaining == [note, noted, unnoted])
    }

    @Test func onlyANotedFileThatNoRowNamesIsRemoved() throws {
        #expect(try store.open().check() == 2)
        #expect(remaining == [unnoted])
    }

    @Test func aSaveThatIsStillGoingOnKeepsItsFiles() throws {
        let owner = try FileHandle(forReadingFrom: note)
        try #require(flock(owner.fileDescriptor, LOCK_EX) == 0)
        try expectAllToStay()
        try owner.close()
    }

    @Test func anotherStoresNoteIsNotFollowed() throws {
        try plainSQL(store.url, "UPDATE Z_METADATA SET Z_UUID = '\(UUID())'")
        try expectAllToStay()
    }

    @Test func aFileStaysThatAnotherStoreInTheFolderNames() throws {
        let backup = store.directory.file("Store.backup")
        try plainSQL(store.url, "VACUUM INTO '\(backup.path)'")
        try plainSQL(backup, "UPDATE ZENTRY SET ZSCAN = CAST(x'02' || '\(noted.lastPathComponent)' || x'00' AS BLOB)")
        #expect(try store.open().check() == 2)
        #expect(remaining == [noted, unnoted])
    }

    @Test func aModelThatLacksTheAttributeRemovesNothing() throws {
        let model = ModelBuilder().entity("Book") { $0.properties = [] }.build()
        try Peer(store.url, model: model, [NSIgnorePersistentStoreVersioningOption: true]).close()
        #expect(remaining == [note, noted, unnoted])
        #expect(try store.open().check() == 2)
    }

    @Test func aReadOnlyOpenRemovesNothing() throws {
        let model = try NSManagedObjectModel(validatingContentsOf: store.url)
        try Peer(store.url, model: model, [NSReadOnlyPersistentStoreOption: true]).close()
        #expect(remaining == [note, noted, unnoted])
    }
}
