import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

@testable import OpenCoreDataSQLite

struct SaveTests {
    private let fixture: Fixture

    init() throws { fixture = try Fixture() }

    @Test func manyRowsTakeFewStatements() throws {
        let statements = try fixture.statements {
            _ = try fixture.insert("Book", "pages", (1...1000).map(Value.integer))
        }
        #expect(statements.count { $0.hasPrefix("INSERT") } == 17)
        #expect(try fixture.raw("SELECT COUNT(*) FROM ZBOOK WHERE Z_PK = ZPAGES AND Z_OPT = 1") == [1000])
    }

    @Test func keysAreNeverIssuedTwice() throws {
        try fixture.raw("INSERT INTO ZBOOK (Z_PK, Z_ENT, Z_OPT) VALUES (40, 2, 1)")
        try fixture.save(deleting: [fixture.row(ObjectKey(entity: 1, number: 40))])
        #expect(try fixture.store.reserveKeys(count: 2, for: fixture.schema.entities[2]) == 41..<43)
        var reserved = try fixture.newRow("Book")
        reserved.key = ObjectKey(entity: 1, number: 42)
        #expect(try fixture.save(inserts: [fixture.newRow("Novel"), reserved]).map(\.number) == [43, 42])
        try fixture.raw("INSERT INTO ZBOOK (Z_PK, Z_ENT, Z_OPT) VALUES (50, 2, 1)")
        #expect(try fixture.insert("Book", count: 1)[0].number == 51)
    }

    @Test func everyStaleRowIsReportedAndNothingIsWritten() throws {
        let keys = try fixture.insert("Book", count: 6)
        let rows = try keys.map(fixture.row)
        try fixture.save(updates: rows[..<3].map { try fixture.changing($0, [:]) }, deleting: [rows[3], rows[4]])
        let conflict = try #require(throws: SaveConflict.self) {
            try fixture.save(
                inserts: [fixture.newRow("Tag")],
                updates: [
                    fixture.changing(rows[0], ["code": .text("a")]), fixture.changing(rows[1], [:]),
                    fixture.changing(rows[3], [:]), fixture.changing(rows[5], ["code": .text("a")]),
                ], deleting: [rows[2], rows[4]])
        }
        guard case .versions(let stale) = conflict else { throw conflict }
        #expect(Set(stale) == Set(keys[..<4]))
        #expect(try fixture.row(keys[5]).version == 1)
        #expect(try fixture.find("Tag") == [])
    }

    @Test func uniqueValuesCanChangeHandsWithinASave() throws {
        let keys = try fixture.insert("Book", "code", [.text("a"), .text("b"), .text("c")])
        let rows = try keys.map(fixture.row)
        try fixture.save(
            inserts: [fixture.newRow("Novel", ["code": .text("c")])],
            updates: [
                fixture.changing(rows[0], ["code": .text("b")]), fixture.changing(rows[1], ["code": .text("a")]),
            ],
            deleting: [rows[2]])
        #expect(
            try fixture.project("Book", fixture.attribute("Book.code")) == [[.text("b")], [.text("a")], [.text("c")]])
        #expect(try fixture.row(keys[0]).version == 2)

        let conflict = try #require(throws: SaveConflict.self) { try fixture.update(keys[0], ["code": .text("c")]) }
        guard case .uniqueness(let entity, let properties) = conflict else { throw conflict }
        #expect(entity.name == "Book" && properties.map(\.name) == ["code"])
        let repeated = try #require(throws: SaveConflict.self) {
            try fixture.insert("Book", "code", [.text("z"), .text("z")])
        }
        guard case .uniqueness = repeated else { throw repeated }
        #expect(try fixture.value("Book.code", of: keys[0]) == .text("b"))
    }

    @Test func anIndexThatTheModelLacksRefusesABatchWithACocoaError() throws {
        try fixture.insert("Tag", "name", [.text("a"), .text("b")])
        try fixture.raw("CREATE UNIQUE INDEX by_hand ON ZTAG (ZNAME)")
        var update = BatchUpdate(query: try fixture.query("Tag"))
        update.constants = [(try fixture.property("Tag.name"), .text("same"))]
        let error = try failure { try fixture.store.execute(.update(update), author: Author(), beforeCommit: nil) }
        #expect(error.domain == NSCocoaErrorDomain && error.userInfo["NSSQLiteErrorDomain"] != nil)
        #expect(try fixture.project("Tag", fixture.attribute("Tag.name")) == [[.text("a")], [.text("b")]])
    }

    @Test func aReferenceToAnUnsavedObjectIsRefused() throws {
        let stray = try fixture.newRow("Author").key
        #expect(try failure { try fixture.insert("Book", "author", [.object(stray)]) }.code == 133000)
    }

    @Test func aFullDiskWritesNothingAndARetryWorks() throws {
        let small = try Fixture(pragmas: ["max_page_count": "40"])
        let error = try failure { try small.insert("Book", "digest", [.null, .bytes(Data(count: 1 << 20))]) }
        #expect(error.code == 640 && error.userInfo["NSSQLiteErrorDomain"] as? Int == 13)
        #expect(try small.insert("Book", count: 1).map(\.number) == [1])
    }

    @Test func aWriterTimesOutButAReaderDoesNotWait() throws {
        let impatient = try open(fixture.url) { $0.timeout = 0.01 }
        let other = try SQLiteConnection(fixture.url, access: .readWrite, options: SQLiteOptions())
        try other.transaction(forWriting: true) {
            try other.execute("INSERT INTO ZTAG (Z_PK) VALUES (1)")
            let error = try failure { try impatient.save(ChangeSet()) }
            #expect(error.code == 134090 && error.userInfo["NSSQLiteErrorDomain"] as? Int == 5)
            #expect(try impatient.count("Tag") == 0)
        }
        #expect(try impatient.count("Tag") == 1)
    }

    @Test func metadataKeepsCoreDatasKeys() throws {
        let original = try fixture.store.metadata().values
        #expect(original.count == 12 && original["_NSAutoVacuumLevel"] as? String == "2")
        var changes = ChangeSet()
        changes.metadata = StoreMetadata(["old": 1])
        _ = try fixture.store.save(changes)
        try SQLiteFile.setMetadata(StoreMetadata(["new": ["a": Date(timeIntervalSince1970: 0)]]), at: fixture.url)
        let metadata = try SQLiteFile.metadata(at: fixture.url)
        #expect(Set(metadata.values.keys) == Set(original.keys).union(["new"]))
        #expect(metadata.entityHashes == fixture.schema.entityHashes)
        #expect(metadata.values["NSStoreUUID"] as? String == fixture.store.identifier)
        for unfit in [fixture.url, fixture, [fixture.url], NSNull()] as [Any] {
            changes.metadata = StoreMetadata(["unfit": unfit])
            #expect(try failure { try fixture.store.save(changes) }.localizedDescription.contains("unfit"))
        }
    }

    @Test func aClosedStoreThrowsAndLeavesOneFile() throws {
        let key = try fixture.insert("Tag", count: 1)[0]
        #expect(try fixture.row(key).version == 1)
        fixture.store.close()
        fixture.store.close()
        #expect(try failure { try fixture.row(key) }.code == 134070)
        #expect(try failure { try fixture.save() }.code == 134070)
        #expect(try FileManager.default.contentsOfDirectory(atPath: fixture.directory.url.path) == ["Library.sqlite"])
    }
}
