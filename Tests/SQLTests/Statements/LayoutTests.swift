import Foundation
import OpenCoreDataSQLite
import OpenCoreDataSchema
import Testing

@testable import OpenCoreDataSQL

struct LayoutTests {
    private func definitions(_ schema: Schema) throws -> [String] {
        try Layout(predicting: schema).creationStatements(in: SQLiteDialect()).map { $0.text.replacing("\"", with: "") }
    }

    private func catalog(_ layout: Layout) -> Catalog {
        Catalog(
            entities: layout.schema.entities.map {
                .init(
                    number: layout.numbers[$0.index], name: $0.name, parent: $0.parent.map { layout.numbers[$0] } ?? 0)
            },
            columns: Dictionary(uniqueKeysWithValues: layout.tables.map { ($0.name, $0.columns.map(\.name)) }))
    }

    @Test func tablesHaveApplesNamesAndColumnOrder() throws {
        let start = "Z_PK INTEGER PRIMARY KEY, Z_ENT INTEGER, Z_OPT INTEGER"
        #expect(
            try Array(definitions(.library()).prefix(5)) == [
                "CREATE TABLE ZAUTHOR ( \(start), ZFAVORITE INTEGER, Z2_FAVORITE INTEGER, ZNAME VARCHAR )",
                "CREATE TABLE ZBOOK ( \(start), ZPAGES INTEGER, ZAUTHOR INTEGER, Z_FOK_AUTHOR INTEGER, "
                    + "ZPUBLISHED TIMESTAMP, ZWEIGHT FLOAT, ZPRICE DECIMAL, ZCODE VARCHAR, ZTITLE VARCHAR, "
                    + "ZGENRE VARCHAR, ZUUID BLOB, ZDIGEST BLOB, ZSCAN BLOB )",
                "CREATE TABLE ZTAG ( \(start), Z1DRAFTS INTEGER, Z_FOK_1DRAFTS INTEGER, ZNAME VARCHAR )",
                "CREATE TABLE Z_1FRIENDS ( Z_1FRIENDS INTEGER, REFLEXIVE INTEGER, Z_FOK_1FRIENDS INTEGER, "
                    + "PRIMARY KEY (Z_1FRIENDS, REFLEXIVE) )",
                "CREATE TABLE Z_2TAGS ( Z_2BOOKS INTEGER, Z_4TAGS INTEGER, Z_FOK_4TAGS INTEGER, "
                    + "PRIMARY KEY (Z_2BOOKS, Z_4TAGS) )",
            ])
    }

    @Test(arguments: [
        "CREATE INDEX ZBOOK_ZAUTHOR_INDEX ON ZBOOK (ZAUTHOR)", "CREATE INDEX ZBOOK_Z_ENT_INDEX ON ZBOOK (Z_ENT)",
        "CREATE INDEX Z_Book_byPages ON ZBOOK (ZPAGES COLLATE BINARY ASC)",
        "CREATE UNIQUE INDEX Z_Book_UNIQUE_code ON ZBOOK (ZCODE COLLATE BINARY ASC)",
        "CREATE INDEX Z_2TAGS_Z_4TAGS_INDEX ON Z_2TAGS (Z_4TAGS, Z_2BOOKS)",
    ])
    func hasIndex(_ definition: String) throws { #expect(try definitions(.library()).contains(definition)) }

    @Test func siblingsDoNotShareAColumn() throws {
        let children = ["B", "C"].map {
            EntityDefinition(name: $0, parent: "A", properties: [.attribute("x", .string)])
        }
        let schema = try Schema(EntityDefinition(name: "A"), children[0], children[1])
        #expect(try definitions(schema)[0].hasSuffix("ZX VARCHAR, ZX1 VARCHAR )"))
    }

    /// Stores hold these names, so they can never change.
    @Test func elementsAreNamedInTheirCompositesPlaceAndDeclaredOrder() throws {
        let point: [PropertyDefinition] = [.attribute("x", .double), .attribute("y", .double)]
        let line: [PropertyDefinition] = [.composite("to", point), .composite("from", point)]
        let schema = try Schema(
            EntityDefinition(name: "A", properties: [.composite("b", point), .composite("a", line), .toOne("y", "A")]),
            EntityDefinition(name: "B", parent: "A", properties: [.attribute("x", .string)]))
        let layout = try Layout(predicting: schema)
        let columns = schema.entities[1].cells.map { "\($0.name) \(layout.cell(of: $0).column)" }
        #expect(
            columns.sorted() == [
                "a.from.x ZX1", "a.from.y ZY1", "a.to.x ZX", "a.to.y ZY", "b.x ZX2", "b.y ZY2", "x ZX3", "y ZY3",
            ])
    }

    @Test func aMissingElementIsNamedByItsKeyPath() throws {
        let schema = try Schema(EntityDefinition(name: "A", properties: [.composite("at", [.attribute("x", .double)])]))
        var found = catalog(try Layout(predicting: schema))
        found.columns["ZA"] = ["Z_PK", "Z_ENT", "Z_OPT", "ZOTHER"]
        #expect(try failure { try Layout(reading: found, schema: schema) }.localizedDescription.contains("A.at.x"))
    }

    @Test func unstorableModelsAreRefused() throws {
        let twins = try Schema(EntityDefinition(name: "Item"), EntityDefinition(name: "ITEM"))
        #expect(try failure { try Layout(predicting: twins) }.localizedDescription.contains("share a table"))
    }

    @Test func numbersComeFromTheStoreEvenUnderAnOutdatedName() throws {
        let schema = try Schema.library()
        var found = catalog(try Layout(schema, numbers: [7, 1, 2, 3], order: AttributeOrder()))
        found.entities[2] = .init(number: 2, name: "Story", parent: 1)
        found.entities.append(.init(number: 16001, name: "CHANGE", parent: 0))
        let layout = try Layout(reading: found, schema: schema)
        #expect(layout.numbers == [7, 1, 2, 3])
        #expect(layout.membership(of: try #require(schema.entities[1].property(named: "tags")))?.table == "Z_1TAGS")
    }

    @Test func aJoinTableIsFoundUnderEitherSidesName() throws {
        let schema = try Schema.library()
        var found = catalog(try Layout(predicting: schema))
        found.columns["Z_2TAGS"] = nil
        found.columns["Z_4BOOKS"] = ["Z_4TAGS1", "Z_2BOOKS", "Z_FOK_4TAGS1"]
        let tags = try #require(schema.entities[1].property(named: "tags"))
        let stored = try #require(Layout(reading: found, schema: schema).membership(of: tags))
        #expect([stored.table, stored.owner.column, stored.member] == ["Z_4BOOKS", "Z_2BOOKS", "Z_4TAGS1"])
        #expect(stored.owner.orderColumn == "Z_FOK_4TAGS1")
    }

    @Test(
        arguments: [
            ("ZTAG", nil, "ZTAG"), ("Z_2TAGS", nil, "Book.tags"), ("ZBOOK", "ZGENRE", "Novel.genre"),
            ("ZBOOK", "Z_FOK_AUTHOR", "Author.books"),
        ] as [(String, String?, String)])
    func whatIsMissingIsNamed(table: String, column: String?, named: String) throws {
        let schema = try Schema.library()
        var found = catalog(try Layout(predicting: schema))
        found.columns[table] = column.flatMap { name in found.columns[table]?.filter { $0 != name } }
        #expect(try failure { try Layout(reading: found, schema: schema) }.localizedDescription.contains(named))
    }
}
