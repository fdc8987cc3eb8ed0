import Foundation
import OpenCoreDataTestSupport
import Testing

/// Stores in which two pages of a table have changed places. Each page is sound, so SQLite reads them without an error.
@Suite struct MisplacedPageTests {
    private static let pageSize: Int = 4096
    private static let tagCount: Int = 600

    private let workspace: Workspace

    init() throws {
        workspace = try Workspace(entities: Workspace.shop)
        let names = (1...Self.tagCount).map { "tag\($0)-" + String(repeating: "x", count: 100) }
        try workspace.load("name\n" + names.joined(separator: "\n"), "--entity=Tag")
        try workspace.execute("PRAGMA journal_mode = DELETE; VACUUM")
    }

    /// Swaps the pages that hold two tags.
    private func swapPages(_ first: Int, _ second: Int) throws {
        let url = URL(fileURLWithPath: workspace.store)
        var data = try Data(contentsOf: url)
        let pages = try [first, second].map { tag in
            let start = try #require(data.range(of: Data("tag\(tag)-".utf8), options: .backwards)).lowerBound
            return start / Self.pageSize * Self.pageSize..<(start / Self.pageSize + 1) * Self.pageSize
        }
        let contents = pages.map { data.subdata(in: $0) }
        data.replaceSubrange(pages[0], with: contents[1])
        data.replaceSubrange(pages[1], with: contents[0])
        try data.write(to: url)
    }

    /// The first 256 objects are read together. If they end on a misplaced page, their keys rise and some are skipped.
    @Test(arguments: [(100, 600), (256, 500)])
    func objectsAreNeitherRepeatedNorLeftOutInSilence(first: Int, second: Int) throws {
        try swapPages(first, second)
        let copy = workspace.path("Copy.sqlite")
        let query = ["query", workspace.store, "Tag", "--format=jsonl"]
        for command in [
            ["export", workspace.store], ["copy", workspace.store, copy], ["copy", workspace.store, copy, "--rebuild"],
            query, query + ["--sort=name"],
        ] {
            let outcome = try workspace.run(command)
            #expect(
                outcome.status == .failure && outcome.messages.contains("The store is damaged"), "\(outcome.messages)")
            #expect(outcome.lines.count < Self.tagCount)
        }
        #expect(!FileManager.default.fileExists(atPath: copy))
    }

    @Test func anExportDoesNotTrustADamagedIndex() throws {
        try workspace.load(#"{"$id":"Owner/p1","email":"a","items":["Item/p1"]} {"$id":"Item/p1"}"#)
        // The index now lacks the row, as if its page had been lost.
        try workspace.execute(
            """
            CREATE TABLE spare (x); CREATE INDEX spare_index ON spare (x); PRAGMA writable_schema = ON;
            CREATE TEMP TABLE pages AS SELECT name, rootpage FROM sqlite_master
                WHERE name IN ('spare_index', 'ZITEM_ZOWNER_INDEX');
            UPDATE sqlite_master SET rootpage = (SELECT rootpage FROM pages WHERE name <> sqlite_master.name)
                WHERE name IN (SELECT name FROM pages)
            """)
        let outcome = try workspace.run("export", workspace.store, "--entity=Owner")
        #expect(outcome.status == .failure && outcome.messages.contains("The store is damaged"), "\(outcome.messages)")
    }
}
