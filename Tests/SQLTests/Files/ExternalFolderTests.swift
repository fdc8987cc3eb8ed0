import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSQLite

/// External files where links, copies and other stores come in.
struct ExternalFolderTests {
    private let fixture: Fixture
    private let book: ObjectKey
    private let elsewhere: TemporaryDirectory

    init() throws {
        (fixture, elsewhere) = (try Fixture(), try TemporaryDirectory())
        book = try fixture.insert("Book", "scan", [.bytes(largeValue)])[0]
    }

    private func link() throws -> URL {
        try FileManager.default.createSymbolicLink(at: elsewhere.file("Link.sqlite"), withDestinationURL: fixture.url)
        return elsewhere.file("Link.sqlite")
    }

    private func replace(_ destination: URL, with source: URL) throws {
        try SQLiteFile.replace(at: destination, withStoreAt: source, options: SQLiteOptions())
    }

    @Test func aLinkLeadsToTheFilesOfItsStore() throws {
        let linked = try Fixture(at: link())
        try linked.insert("Book", "scan", [.bytes(largeValue)])
        try replace(elsewhere.file("Copy.sqlite"), with: linked.url)
        for store in [fixture.store, try open(elsewhere.file("Copy.sqlite"))] {
            #expect(try store.scans() == [largeValue, largeValue])
        }
    }

    @Test func aStoreThatIsMadeThroughALinkHasItsFilesBesideIt() throws {
        try FileManager.default.createSymbolicLink(atPath: elsewhere.file("Link").path, withDestinationPath: "Real.db")
        try Fixture(at: elsewhere.file("Link")).insert("Book", "scan", [.bytes(largeValue)])
        #expect(try open(elsewhere.file("Real.db")).scans() == [largeValue])
    }

    @Test func filesBesideALinkAreFoundAndThenGathered() throws {
        let (link, former) = (try link(), elsewhere.file(".Link_SUPPORT"))
        try FileManager.default.moveItem(at: fixture.directory.file(".Library_SUPPORT"), to: former)
        let unrelated = former.appendingPathComponent("_EXTERNAL_DATA/\(UUID())")
        try Data([1]).write(to: unrelated)
        #expect(try open(link) { $0.isReadOnly = true }.scans() == [largeValue])
        try replace(elsewhere.file("Copy.sqlite"), with: link)
        #expect(try open(elsewhere.file("Copy.sqlite")).scans() == [largeValue])
        try open(link).close()
        #expect(try fixture.store.scans() == [largeValue])
        #expect(try FileManager.default.subpathsOfDirectory(atPath: former.path).count == 2)
        #expect(try Data(contentsOf: unrelated) == Data([1]))
    }

    @Test(arguments: [false, true]) func aCopyFailsWithoutTheFolder(hasModel: Bool) throws {
        try FileManager.default.removeItem(at: fixture.directory.file(".Library_SUPPORT"))
        if !hasModel { try fixture.raw("DELETE FROM Z_MODELCACHE") }
        let copy = elsewhere.file("Copy.sqlite")
        for error in [
            try failure { try replace(copy, with: fixture.url) },
            try failure { try SQLiteFile.copy(fixture.url, toNewFile: copy, keys: (nil, nil), schema: nil) { _ in } },
        ] {
            #expect(error.code == 260 && error.localizedDescription.contains(hasModel ? "scan of Book/p1" : "ZSCAN"))
        }
        #expect(try elsewhere.contents().isEmpty)
    }

    @Test func aValueThatOnlyLooksLikeANameIsCopiedAsItIs() throws {
        let value = Value.bytes(ExternalCell.reference(to: UUID().uuidString))
        try fixture.update(book, ["digest": value])
        try replace(elsewhere.file("Copy.sqlite"), with: fixture.url)
        #expect(try Fixture(at: elsewhere.file("Copy.sqlite")).value("Book.digest", of: book) == value)
    }

    @Test func aBackupWithoutItsFolderTakesTheFilesOfTheStoreThatItReplaces() throws {
        try replace(elsewhere.file("Backup.sqlite"), with: fixture.url)
        try FileManager.default.removeItem(at: elsewhere.file(".Backup_SUPPORT"))
        try replace(fixture.url, with: elsewhere.file("Backup.sqlite"))
        #expect(try open(fixture.url).scans() == [largeValue] && fixture.externalNames.count == 1)
    }

    /// A copy of the main file alone names the very same files.
    @Test(arguments: [false, true]) func inASharedFolderAFileGoesWithItsLastUser(isPlainCopy: Bool) throws {
        let backup = fixture.directory.file("Library.backup")
        if isPlainCopy {
            try fixture.raw("PRAGMA wal_checkpoint(TRUNCATE)")
            try FileManager.default.copyItem(at: fixture.url, to: backup)
        } else {
            try replace(backup, with: fixture.url)
        }
        for round in UInt8(0)..<3 { try fixture.update(book, ["scan": .bytes(largeValue + [round])]) }
        #expect(try fixture.externalNames.count == 2)
        try SQLiteFile.destroy(at: fixture.url, options: SQLiteOptions())
        #expect(try fixture.externalNames.count == 1 && open(backup).scans() == [largeValue])
        try SQLiteFile.destroy(at: backup, options: SQLiteOptions())
        #expect(try fixture.directory.contents().isEmpty)
    }

    /// A copy of the folder shows what a kill would leave.
    @Test func filesThatWereKeptForASnapshotGoAfterAKill() throws {
        let snapshot = try fixture.store.snapshot()
        try fixture.update(book, ["scan": .null])
        let killed = try TemporaryDirectory(copying: fixture.directory.url)
        try open(fixture.url).close()
        #expect(try fixture.externalNames.count == 1)
        try open(killed.file("Library.sqlite")).close()
        let support = killed.file(".Library_SUPPORT").path
        #expect(try FileManager.default.subpathsOfDirectory(atPath: support) == ["_EXTERNAL_DATA"])
        withExtendedLifetime((snapshot, killed)) {}
    }

    @Test(
        arguments: [(0o600, 0o644, 0o600), (0o644, 0o640, 0o640), (0o640, 0o664, 0o660)] as [(mode_t, mode_t, mode_t)])
    func aReplacedStoreLetsInNobodyWhomEitherKeptOut(source: mode_t, destination: mode_t, expected: mode_t) throws {
        let target = try Fixture()
        try #require(chmod(fixture.url.path, source) == 0 && chmod(target.url.path, destination) == 0)
        try replace(target.url, with: fixture.url)
        let file = try StoreFiles(target.url).external.url.appendingPathComponent(#require(target.externalNames.first))
        #expect([target.url, file].map { FilePermissions(of: $0.path)?.mode } == [expected, expected])
    }
}
