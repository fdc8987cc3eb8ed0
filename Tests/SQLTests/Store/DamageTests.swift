import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

@testable import OpenCoreDataSQLite

struct DamageTests {
    private let fixture: Fixture

    init() throws { fixture = try Fixture() }

    @Test func aKeyThatComesTwiceStopsACopy() throws {
        try fixture.raw("DROP TABLE ZTAG")
        let columns = try #require(Layout(predicting: fixture.schema).tables.first { $0.name == "ZTAG" }).columns
        try fixture.raw("CREATE TABLE ZTAG (\(columns.map(\.name).joined(separator: ", ")))")
        try fixture.raw("INSERT INTO ZTAG (Z_PK) VALUES (1), (1)")
        var originals: [ObjectKey] = []
        let error = try failure { try ChangeSet(copying: fixture.store, originals: &originals) }
        #expect(error.code == NSFileReadCorruptFileError)
    }

    @Test func anIndexThatDisagreesWithItsTableStopsABatchUpdate() throws {
        try fixture.insert("Book", [["pages": .integer(1), "weight": .real(9)], ["pages": .integer(9)]])
        try fixture.insert("Book", [["pages": .integer(1), "weight": .real(9)]])
        try fixture.raw("DROP INDEX Z_Book_byPages")
        try fixture.raw("CREATE INDEX mislabelled ON ZBOOK (ZWEIGHT)")
        let connection = try SQLiteConnection(fixture.url, access: .readWrite, options: SQLiteOptions())
        try connection.execute("PRAGMA writable_schema = ON")
        try connection.execute(
            "UPDATE sqlite_master SET sql = replace(sql, 'ZWEIGHT', 'ZPAGES') WHERE name = 'mislabelled'")
        let pages = try fixture.attribute("Book.pages")
        var update = BatchUpdate(query: try fixture.query("Book", .compare(pages, .greater, constant(.integer(5)), [])))
        try update.set(fixture.property("Book.weight"), to: pages, in: fixture.schema)
        let store = try open(fixture.url, fixture.schema)
        let error = try failure { try store.execute(.update(update), author: Author(), beforeCommit: nil) }
        #expect(error.code == NSFileReadCorruptFileError)
    }
}
