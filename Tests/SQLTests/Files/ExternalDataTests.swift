import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

@testable import OpenCoreDataSQLite

let largeValue: Data = Data(repeating: 7, count: 200_000)

extension Fixture {
    var externalNames: [String] { get throws { try StoreFiles(url).external.names() } }
}

extension Store {
    /// The external value of each book that has one.
    func scans() throws -> [Data] {
        let book = try schema.requireEntity(named: "Book")
        let slot = try #require(book.property(named: "scan")).slot
        return try rows(matching: Query(entity: book)).filter { $0.kind(at: slot) == .external }
            .map { try externalData(named: $0.text(at: slot)) }
    }
}

struct ExternalDataTests {
    private let fixture: Fixture
    private let book: ObjectKey

    init() throws {
        fixture = try Fixture()
        book = try fixture.insert("Book", [["scan": .bytes(largeValue), "code": .text("a")]])[0]
    }

    @Test func smallValuesStayInTheRowBehindAPrefix() throws {
        try fixture.update(book, ["scan": .bytes(Data([2, 3]))])
        #expect(try fixture.raw("SELECT ZSCAN = x'010203' FROM ZBOOK") == [1])
        #expect(try fixture.project("Book", fixture.attribute("Book.scan")) == [[.bytes(Data([2, 3]))]])
        #expect(try fixture.externalNames == [])
    }

    @Test func aLargeValueLivesInAFileUntilItsRowIsDeleted() throws {
        let name = try #require(fixture.externalNames.first)
        #expect(try Data(contentsOf: fixture.directory.file(".Library_SUPPORT/_EXTERNAL_DATA/\(name)")) == largeValue)
        #expect(try fixture.raw("SELECT length(ZSCAN) FROM ZBOOK") == [38])
        try fixture.update(book, ["scan": .external(name), "pages": .integer(1)])
        #expect(try fixture.value("Book.scan", of: book) == .external(name))
        #expect(try fixture.store.scans() == [largeValue])
        try fixture.save(deleting: [fixture.row(book)])
        #expect(try fixture.externalNames == [])
    }

    /// Without its lock on the log's index, the next process would take itself for the first and reset the index.
    @Test func removingAFileKeepsTheLocksOfEveryStoreInTheFolder() throws {
        let sibling = try Fixture(at: fixture.directory.file("Library.other"))
        let indexes = try [fixture, sibling].map {
            try #require(FileHandle(forReadingAtPath: $0.url.path + "-shm"))
        }
        func locks() throws -> [Int32] {
            // `F_OFD_GETLK`, which also sees this process's locks, and the byte that each connection locks.
            let (command, byte): (Int32, off_t) = (36, 128)
            return try indexes.map { index in
                var lock = flock(l_type: Int16(F_WRLCK), l_whence: 0, l_start: byte, l_len: 1, l_pid: 0)
                let status = fcntl(index.fileDescriptor, command, &lock)
                try #require(status == 0)
                return Int32(lock.l_type)
            }
        }
        try #require(try locks() == [F_RDLCK, F_RDLCK])
        try fixture.update(book, ["scan": .null])
        #expect(try locks() == [F_RDLCK, F_RDLCK])
        sibling.store.close()
        try FileManager.default.removeItem(at: sibling.url)
        try fixture.update(book, ["scan": .bytes(largeValue)])
        try fixture.update(book, ["scan": .null])
        #expect(try locks().first == F_RDLCK)
    }

    @Test func aCopiedCellGetsAFileOfItsOwn() throws {
        try fixture.insert("Book", "scan", [fixture.value("Book.scan", of: book)])
        try fixture.save(deleting: [fixture.row(book)])
        #expect(try fixture.store.scans() == [largeValue])
    }

    @Test func aFailedSaveKeepsTheOldFileAndNoNewOne() throws {
        let names = try fixture.externalNames
        let conflict = try #require(throws: SaveConflict.self) {
            try fixture.save(
                inserts: [fixture.newRow("Book", ["code": .text("a")])],
                updates: [fixture.changing(fixture.row(book), ["scan": .bytes(largeValue + [1])])])
        }
        guard case .uniqueness = conflict else { throw conflict }
        #expect(try fixture.externalNames == names)
    }

    @Test func aMissingFileIsAnErrorOnlyWhenItIsRead() throws {
        StoreFiles(fixture.url).external.remove(try fixture.externalNames)
        try fixture.update(book, ["pages": .integer(1)])
        #expect(try failure { try fixture.store.scans() }.code == 260)
    }

    @Test func aNameCannotLeadOutOfTheFolder() throws {
        let bystander = fixture.directory.file("notes")
        try Data([1]).write(to: bystander)
        try fixture.raw("UPDATE ZBOOK SET ZSCAN = CAST(char(2) || '../../notes' AS BLOB)")
        #expect(try failure { try fixture.store.scans() }.code == 259)
        try fixture.save(deleting: [fixture.row(book)])
        #expect(try Data(contentsOf: bystander) == Data([1]))
    }

    @Test func eachOpenOfTheNullDeviceIsPrivateAndKeepsValuesInline() throws {
        let memory = try Fixture(at: URL(fileURLWithPath: "/dev/null"))
        let key = try memory.insert("Book", "scan", [.bytes(largeValue)])[0]
        #expect(try memory.value("Book.scan", of: key) == .bytes(largeValue))
        #expect(try open(memory.url).count("Book") == 0)
    }
}
