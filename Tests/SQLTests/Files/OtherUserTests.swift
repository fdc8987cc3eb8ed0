import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSQLite

/// Gives this thread the rights of a user to files, or of root for 0.
private func asUser<Result>(_ id: uid_t, _ body: () throws -> Result) throws -> Result {
    let change = unsafeBitCast(try #require(dlsym(nil, "setfsuid")), to: (@convention(c) (uid_t) -> uid_t).self)
    let former = change(id)
    defer { _ = change(former) }
    return try body()
}

@Suite(.enabled(if: geteuid() == 0, "Only root can act as other users")) struct OtherUserTests {
    private static let guest: uid_t = 65534

    private let fixture: Fixture
    private let output: TemporaryDirectory

    /// A closed store, which has no log.
    init() throws {
        (fixture, output) = (try Fixture(), try TemporaryDirectory())
        _ = try fixture.insert("Tag", count: 3)
        fixture.store.close()
        for (url, mode) in [fixture.url: 0o644, fixture.directory.url: 0o755, output.url: 0o777] as [URL: mode_t] {
            try #require(chmod(url.path, mode) == 0)
        }
    }

    /// The new rows reach the main file, and make it larger.
    private func saveAsOwner() throws {
        try asUser(0) {
            let owner = try Fixture(at: fixture.url)
            try owner.insert("Tag", "name", [.text(String(repeating: "x", count: 10_000))])
            owner.store.close()
        }
    }

    private func permissions(under directory: TemporaryDirectory) throws -> Set<String> {
        Set(
            try FileManager.default.subpathsOfDirectory(atPath: directory.url.path).map {
                var status = stat()
                stat(directory.file($0).path, &status)
                return "\(status.st_uid):\(status.st_gid) \(String(status.st_mode & 0o777, radix: 8))"
            })
    }

    @Test func aReaderMakesNoLogInAFolderThatItMayWrite() throws {
        try #require(chmod(fixture.directory.url.path, 0o777) == 0)
        try asUser(Self.guest) {
            let store = try open(fixture.url) { $0.isReadOnly = true }
            #expect(try store.count("Tag") == 3)
            #expect(try FileManager.default.contentsOfDirectory(atPath: fixture.directory.url.path).count == 1)
            try saveAsOwner()
            #expect(try store.count("Tag") == 4)
        }
    }

    @Test func aReadWithoutLocksStartsOverAfterAChange() throws {
        var counts: [Int64] = []
        try asUser(Self.guest) {
            try ReaderPool.inspect(StoreFiles(fixture.url)) { connection in
                counts += try connection.integers("SELECT count(*) FROM ZTAG")
                if counts.count == 1 { try saveAsOwner() }
            }
        }
        #expect(counts == [3, 4])
    }

    @Test func aSnapshotWithoutLocksFailsAfterAChange() throws {
        try asUser(Self.guest) {
            let store = try open(fixture.url) { $0.isReadOnly = true }
            let (snapshot, tags) = (try store.snapshot(), try fixture.query("Tag"))
            #expect(try snapshot.count(matching: tags) == 3)
            try saveAsOwner()
            #expect(try failure { try snapshot.count(matching: tags) }.localizedDescription.contains("was changed"))
            withExtendedLifetime(store) {}
        }
    }

    @Test(arguments: [false, true]) func aCopyWithoutLocksIsWholeOrFails(isDisturbed: Bool) throws {
        let copy = output.file("Copy.sqlite")
        func run() throws {
            try asUser(Self.guest) {
                try SQLiteFile.copy(fixture.url, toNewFile: copy, keys: (nil, nil), schema: nil) { _ in
                    if isDisturbed { try saveAsOwner() }
                }
            }
        }
        if isDisturbed {
            #expect(try failure(run).localizedDescription.contains("was changed"))
            #expect(try output.contents().isEmpty)
        } else {
            try run()
            #expect(try open(copy).count("Tag") == 3)
        }
    }

    @Test func whatRootWritesBelongsToTheStoresOwner() throws {
        try #require(chown(fixture.url.path, 1, 2) == 0 && chmod(fixture.url.path, 0o640) == 0)
        let root = try Fixture(at: fixture.url)
        try root.insert("Book", "scan", [.bytes(largeValue)])
        try SQLiteFile.replace(at: output.file("A.sqlite"), withStoreAt: fixture.url, options: SQLiteOptions())
        try SQLiteFile.copy(fixture.url, toNewFile: output.file("B.sqlite"), keys: (nil, nil), schema: nil) { _ in }
        let draft = try DraftStore(
            for: output.file("C.sqlite"), from: fixture.url, schema: root.schema, options: .init())
        try draft.finish()
        try draft.install()
        _ = consume draft
        try SQLiteFile.empty(at: output.file("B.sqlite"), options: SQLiteOptions())
        for directory in [fixture.directory, output] {
            #expect(try permissions(under: directory) == ["1:2 640", "1:2 750"])
        }
        withExtendedLifetime(root) {}
    }
}
