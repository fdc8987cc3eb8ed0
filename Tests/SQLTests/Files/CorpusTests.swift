import Foundation
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

@Suite(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set"))
struct CorpusTests {
    private let directory: TemporaryDirectory

    init() throws { directory = try TemporaryDirectory() }

    private func schema(of url: URL, models: [URL] = []) throws -> Schema {
        let hashes = try SQLiteFile.metadata(at: url).entityHashes
        let named = models.compactMap { try? ModelFile(at: $0).current.load() }
        let candidates = try named + [SQLiteFile.cachedModel(at: url)].compactMap { $0 }
        let schemas = try candidates.map { try Schema($0) }
        return try #require(schemas.first { $0.entityHashes == hashes })
    }

    @Test(arguments: try Corpus.entries("store").filter { $0.notes.contains("SQLite, framework") })
    func applesStoresReadAndSave(entry: Corpus.Entry) throws {
        let url = try Corpus.copyStore(entry.url, into: directory)
        let fixture = try Fixture(schema(of: url, models: entry.models), at: url)
        for root in fixture.schema.entities where root.parent == nil {
            let rows = try fixture.store.rows(matching: Query(entity: root))
            #expect(try rows.map(\.key.number) == fixture.raw("SELECT Z_PK FROM Z\(root.name) ORDER BY 1"))
            for relationship in root.relationships where relationship.kind == .toMany && relationship.isStored {
                let members = try fixture.store.members(of: relationship, owners: rows.map(\.key))
                let counted = Operand.aggregate(.count, try fixture.members("\(root.name).\(relationship.name)"), nil)
                #expect(try fixture.project(root.name, counted) == members.map { [.integer(Int64($0.count))] })
            }
            let sample = rows.prefix(50)
            try fixture.save(updates: sample.map { .init(row: $0, slots: Array(0..<$0.cellCount)) })
            for row in sample {
                let saved = try fixture.row(row.key)
                #expect(saved.changedSlots(since: row) == [] && saved.version == row.version + 1)
            }
        }
    }

    @Test func applesTriggersKeepADerivedCountRight() throws {
        let original = Corpus.url("alemar11+CoreDataPlus/stores/SampleModel2_V2.sqlite")
        let url = try Corpus.copyStore(original, into: directory)
        let fixture = try Fixture(schema(of: url), at: url)
        let book = try fixture.newRow("Book", ["pagesCount": .integer(0)])
        let pages = try (1...3).map { try fixture.newRow("Page", ["book": .object(book.key), "number": .integer($0)]) }
        let keys = try fixture.save(inserts: [book] + pages)
        let stale = try fixture.row(keys[0])
        #expect(try fixture.value("Book.pagesCount", of: keys[0]) == .integer(3))

        let other = try #require(fixture.store.keys(matching: fixture.query("Book")).first)
        try fixture.save(
            updates: [fixture.changing(fixture.row(keys[1]), ["book": .object(other), "number": .integer(9999)])],
            deleting: [fixture.row(keys[2])])
        try fixture.save(updates: [.init(row: stale, slots: Array(0..<stale.cellCount))])
        #expect(
            try fixture.project("Book", fixture.attribute("Book.pagesCount"))
                == fixture.project("Book", .aggregate(.count, fixture.members("Book.pages"), nil)))
    }
}
