import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Synchronization
import Testing

@testable import OpenCoreDataSQLite

extension StoreFiles {
    fileprivate var isPrivate: Bool { permissions?.mode == 0o600 }
}

struct ReplaceTests {
    private let source: Fixture
    private let book: ObjectKey

    init() throws {
        source = try Fixture()
        book = try source.insert("Book", "scan", [.bytes(largeValue)])[0]
    }

    private func copy(to url: URL) throws {
        try SQLiteFile.replace(at: url, withStoreAt: source.url, options: SQLiteOptions())
    }

    @Test func destroyingRemovesEverythingAndStopsOtherWriters() throws {
        try SQLiteFile.destroy(at: source.url, options: SQLiteOptions())
        #expect(try FileManager.default.contentsOfDirectory(atPath: source.directory.url.path) == [])
        try SQLiteFile.destroy(at: source.url, options: SQLiteOptions())

        let successor = try Fixture(at: source.url)
        _ = try successor.insert("Tag", count: 1)
        #expect(try failure { try source.insert("Tag", count: 1) }.localizedDescription.contains("destroyed"))
        source.store.close()
        #expect(try open(source.url).count("Tag") == 1)
    }

    @Test func aCopyOfAnOpenStoreIsCompleteAndIgnoresAnOldLog() throws {
        let (directory, unrelated) = (try TemporaryDirectory(), try Fixture())
        _ = try unrelated.insert("Tag", count: 3)
        let url = directory.file("Copy.sqlite")
        try FileManager.default.copyItem(atPath: unrelated.url.path + "-wal", toPath: url.path + "-wal")
        try copy(to: url)
        #expect(try directory.contents().keys.sorted() == [".Copy_SUPPORT", "Copy.sqlite"])
        try SQLiteFile.destroy(at: source.url, options: SQLiteOptions())
        let store = try open(url)
        #expect(try store.scans() == [largeValue] && store.count("Tag") == 0)
    }

    @Test func replacingAnOpenStoreDropsItsFilesAndStopsItsWriters() throws {
        let target = try Fixture(pragmas: ["page_size": "1024"])
        try target.insert("Book", "scan", [.bytes(largeValue + [1]), .bytes(largeValue + [2])])
        try copy(to: target.url)
        #expect(try failure { try target.insert("Tag", count: 1) }.localizedDescription.contains("replaced"))
        #expect(try open(target.url).scans() == [largeValue])
        #expect(try target.externalNames == source.externalNames)
    }

    @Test func aFailedReplacementChangesNothing() throws {
        let target = try Fixture()
        _ = try target.insert("Tag", count: 1)
        var options = SQLiteOptions()
        options.timeout = 0.01
        try SQLiteConnection(target.url, access: .readWrite, options: options).transaction(forWriting: true) {
            let error = try failure {
                try SQLiteFile.replace(at: target.url, withStoreAt: source.url, options: options)
            }
            #expect(error.code == 134090)
        }
        #expect(try target.find("Tag") == [1] && target.externalNames == [])
    }

    @Test func storesThatShareAFolderKeepEachOthersFiles() throws {
        let backup = source.directory.file("Library.backup")
        try copy(to: backup)
        try source.update(book, ["scan": .null])
        try SQLiteFile.destroy(at: source.url, options: SQLiteOptions())
        #expect(try open(backup).scans() == [largeValue])
    }

    @Test func copiesAreWholeWhileTheSourceIsWritten() throws {
        let (writer, directory) = (DispatchGroup(), try TemporaryDirectory())
        DispatchQueue(label: "writer").async(group: writer) { [source, book] in
            for round in UInt8(0)..<40 { try? source.update(book, ["scan": .bytes(largeValue + [round])]) }
        }
        for round in 0..<8 {
            try copy(to: directory.file("\(round).sqlite"))
            #expect(try open(directory.file("\(round).sqlite")).scans().count == 1)
        }
        writer.wait()
        #expect(try source.row(book).version == 41)
    }

    @Test func aDraftThatAKillLeftGoesAndOneInUseStays() throws {
        let directory = try TemporaryDirectory()
        let (url, left) = (directory.file("Copy.sqlite"), directory.file(".Copy.sqlite-\(UUID()).tmp"))
        let draft = try DraftStore(for: url, schema: source.schema, options: SQLiteOptions())
        try FileManager.default.copyItem(at: draft.url.deletingLastPathComponent(), to: left)
        try copy(to: url)
        #expect([left, draft.url].map { FileManager.default.fileExists(atPath: $0.path) } == [false, true])
    }

    @Test func aCopyThatFailsAtOnceReportsNoProgress() throws {
        var options = SQLiteOptions()
        options.timeout = 0
        let target = try Fixture()
        let reader = try SQLiteConnection(source.url, access: .readOnly, options: options)
        let writer = try SQLiteConnection(target.url, access: .readWrite, options: options)
        var fractions: [Double] = []
        let error = try SQLiteConnection(target.url, access: .readWrite, options: options)
            .transaction(forWriting: true) {
                try failure { try writer.load(from: reader, progress: { fractions.append($0) }) }
            }
        #expect(error.code == 134090 && fractions.isEmpty)
        withExtendedLifetime(target) {}
    }

    @Test func theScratchCopyForAPrivateStoreIsPrivate() throws {
        let target = try Fixture()
        let seen = Mutex<[Bool]>([])
        try StoreFiles(target.url).makePrivate()
        var options = SQLiteOptions()
        options.trace = { text in
            guard text == "PRAGMA journal_mode = DELETE" else { return }
            let names = (try? FileManager.default.contentsOfDirectory(atPath: target.directory.url.path)) ?? []
            let scratch = names.filter { $0.hasSuffix(".tmp") }.map { StoreFiles(target.directory.file($0)) }
            seen.withLock { $0 += scratch.map(\.isPrivate) }
        }
        try SQLiteFile.replace(at: target.url, withStoreAt: source.url, options: options)
        let found = seen.withLock { $0 }
        #expect(found == [true])
    }

    @Test(arguments: [false, true]) func whatFollowsADestroyedPrivateStoreIsPrivate(isDraft: Bool) throws {
        let target = try Fixture()
        try StoreFiles(target.url).makePrivate()
        target.store.close()
        try SQLiteFile.empty(at: target.url, options: SQLiteOptions())
        if isDraft {
            let draft = try DraftStore(for: target.url, schema: target.schema, options: SQLiteOptions())
            try draft.finish()
            try draft.install()
        } else {
            try copy(to: target.url)
        }
        #expect(try open(target.url).count("Book") == (isDraft ? 0 : 1))
        #expect(StoreFiles(target.url).isPrivate)
    }

    @Test(arguments: ["wal", "delete"], [false, true])
    func aDraftGivesWayToASaveAtTheLastMoment(journal: String, saves: Bool) throws {
        let target = try Fixture(pragmas: ["journal_mode": journal])
        var options = SQLiteOptions()
        // The last statement before the store is locked.
        options.trace = { text in
            guard saves, text == "PRAGMA page_size", (try? target.find("Tag")) == [] else { return }
            _ = try? target.insert("Tag", count: 1)
        }
        let draft = try DraftStore(for: target.url, schema: target.schema, options: options)
        do {
            let filling = try Fixture(at: draft.url)
            _ = try filling.insert("Book", count: 1)
            filling.store.close()
        }
        try draft.finish()
        if saves {
            #expect(try failure { try draft.install() }.localizedDescription.contains("Another writer"))
        } else {
            try draft.install()
        }
        let store = try open(target.url) { $0.pragmas = ["journal_mode": journal] }
        #expect(try [store.count("Tag"), store.count("Book")] == (saves ? [1, 0] : [0, 1]))
    }
}
