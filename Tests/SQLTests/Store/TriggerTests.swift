import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSQLite

/// `Fixture.raw` stands for Apple's framework here: it leaves derived attributes to the triggers in the file.
struct TriggerTests {
    private static func schema(folding: ExpressionTree = .function("canonical:", [.path("name")])) throws -> Schema {
        try Schema(
            EntityDefinition(
                name: "Book",
                properties: [
                    .attribute("name", .string), .attribute("folded", .string, derivation: folding),
                    .attribute("pagesCount", .integer64, derivation: .path("pages.@count")),
                    .toMany("pages", "Page", inverse: "book"),
                ]),
            EntityDefinition(
                name: "Page",
                properties: [
                    .attribute("book's", .string, derivation: .path("book.name")),
                    .toOne("book", "Book", inverse: "pages"),
                ]))
    }

    private func triggers(at url: URL) throws -> [Value] {
        try SQLiteConnection(url, access: .readOnly, options: SQLiteOptions())
            .values("SELECT name FROM sqlite_master WHERE type = 'trigger' ORDER BY name", as: [.text]).map { $0[0] }
    }

    @Test func aNewStoresTriggersKeepCountsAndCopiesRight() throws {
        let fixture = try Fixture(Self.schema())
        for statement in [
            "INSERT INTO ZPAGE (Z_PK, Z_ENT, ZBOOK) VALUES (1, 2, 1), (2, 2, NULL)",
            "INSERT INTO ZBOOK (Z_PK, Z_ENT, ZNAME) VALUES (1, 1, 'a'), (2, 1, 'b')",
            "INSERT INTO ZPAGE (Z_PK, Z_ENT, ZBOOK) VALUES (3, 2, 1), (4, 2, 2)",
            "UPDATE ZPAGE SET ZBOOK = 2 WHERE Z_PK < 3", "UPDATE ZBOOK SET ZNAME = 'c' WHERE Z_PK = 2",
            "UPDATE ZPAGE SET ZBOOK = NULL WHERE Z_PK = 1", "DELETE FROM ZPAGE WHERE Z_PK = 4",
        ] {
            try fixture.raw(statement)
            #expect(
                try fixture.project("Book", fixture.attribute("Book.pagesCount"))
                    == fixture.project("Book", .aggregate(.count, fixture.members("Book.pages"), nil)), "\(statement)")
            #expect(
                try fixture.project("Page", fixture.attribute("Page.book's"))
                    == fixture.project("Page", fixture.attribute("Book.name", via: "Page.book")), "\(statement)")
        }
        #expect(try fixture.raw("SELECT ZPAGESCOUNT FROM ZBOOK ORDER BY Z_PK") == [1, 1])
    }

    @Test func aRowThatIsItsOwnMemberCountsOnce() throws {
        let properties: [PropertyDefinition] = [
            .attribute("size", .integer64, derivation: .path("parts.@count")),
            .toMany("parts", "Node", inverse: "whole"), .toOne("whole", "Node", inverse: "parts"),
        ]
        let fixture = try Fixture(Schema(EntityDefinition(name: "Node", properties: properties)))
        try fixture.raw("INSERT INTO ZNODE (Z_PK, Z_ENT, ZWHOLE) VALUES (1, 1, 1), (2, 1, 1)")
        #expect(try fixture.raw("SELECT ZSIZE FROM ZNODE ORDER BY Z_PK") == [2, 0])
    }

    @Test(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set")) func triggersHaveApplesNames() throws {
        let fixture = try Fixture(Self.schema())
        let original = Corpus.url("alemar11+CoreDataPlus/stores/SampleModel2_V2.sqlite")
        let apples = try triggers(at: Corpus.copyStore(original, into: fixture.directory))
        #expect(try apples.count == 5 && Set(triggers(at: fixture.url)).isSuperset(of: apples))
    }

    @Test func aTriggerThatNeedsAnUnknownFunctionStaysButDoesNothing() throws {
        let first = try Fixture(Self.schema())
        first.store.close()
        for (suffix, event) in ["INSERT": "INSERT", "UPDATE": "UPDATE"] {
            try first.raw(
                """
                CREATE TRIGGER Z_DA_ZBOOK_Book_folded_SOURCE_\(suffix) AFTER \(event) ON ZBOOK BEGIN \
                UPDATE ZBOOK SET ZFOLDED = NSMadeUp(NEW.ZNAME) WHERE Z_PK = NEW.Z_PK; END
                """)
        }
        let before = try triggers(at: first.url)
        let fixture = try Fixture(Self.schema(), at: first.url)
        let book = try fixture.insert("Book", "name", [.text("É")])[0]
        try fixture.insert("Page", "book", [.object(book), .object(book)])
        #expect(try fixture.value("Book.folded", of: book) == .text("e"))
        #expect(try fixture.value("Book.pagesCount", of: book) == .integer(2))
        #expect(try triggers(at: first.url) == before)
    }

    @Test func aSaveReadsOnlyTheRowsThatItConcerns() throws {
        let fixture = try Fixture(Self.schema())
        let book = try fixture.insert("Book", count: 1)[0]
        let statements = try fixture.statements { try fixture.insert("Page", "book", [.object(book)]) }
        let connection = try SQLiteConnection(fixture.url, access: .readOnly, options: SQLiteOptions())
        let reads = statements.filter { $0.hasPrefix("SELECT") && $0.contains(" t0") }
        let plans = try reads.flatMap {
            try connection.values(SQL(verbatim: "EXPLAIN QUERY PLAN " + $0), as: [.text, .text, .text, .text])
        }
        #expect(!plans.isEmpty && plans.map { "\($0[3])" }.filter { $0.contains("SCAN") } == [])
    }

    @Test func anUnsupportedDerivationLeavesNoFileAndCanStillBeRead() throws {
        let (fixture, unsupported) = (try Fixture(Self.schema()), try Self.schema(folding: .path("missing")))
        let url = fixture.directory.file("Other.sqlite")
        #expect(try failure { try open(url, unsupported) }.localizedDescription.contains("Book.folded"))
        #expect(try failure { try SQLiteFile.create(url, schema: unsupported) }.code == 3328)
        #expect(!FileManager.default.fileExists(atPath: url.path))
        _ = try fixture.insert("Book", count: 1)
        let store = try open(fixture.url, unsupported) { ($0.isReadOnly, $0.ignoresVersionHashes) = (true, true) }
        #expect(try store.count(matching: Query(entity: unsupported.entities[0])) == 1)
    }
}
