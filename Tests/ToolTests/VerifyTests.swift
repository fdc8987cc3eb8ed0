import Foundation
import OpenCoreDataTestSupport
import Testing

@Suite struct VerifyTests {
    private let workspace: Workspace

    init() throws {
        workspace = try Workspace(entities: Workspace.shop)
        try workspace.load(
            """
            {"$id":"Owner/p1","email":"a","items":["Item/p1"],"card":"Card/p1"} {"$id":"Card/p1"}
            {"$id":"Item/p1","tags":["Tag/p1"],"photo":"\(Workspace.photo)"} {"$id":"Tag/p1"}
            {"$id":"Item/p2"} {"$id":"Item/p3"} {"$id":"Item/p4"}
            """)
    }

    @Test func aSoundStorePasses() throws {
        let outcome = try workspace.run("verify", workspace.store)
        #expect(outcome.status == .success && outcome.output.isEmpty)
        #expect(outcome.messages == "Found no problem in 7 objects.\n")
    }

    @Test(arguments: [
        ("UPDATE ZITEM SET ZOWNER = 9 WHERE Z_PK = 2", "Item/p2: owner links to Owner/p9, which does not exist."),
        ("DELETE FROM ZTAG", "Item/p1: tags links it to Tag/p1, and one of the two does not exist."),
        (
            "INSERT INTO ZCARD (Z_PK, Z_ENT, ZHOLDER) VALUES (2, 1, 1)",
            "Card/p2: holder links to Owner/p1, whose card is Card/p1."
        ),
    ])
    func damageIsNamed(sql: String, line: String) throws {
        try workspace.execute(sql)
        let outcome = try workspace.run("verify", workspace.store)
        #expect(outcome.status == .failure && outcome.lines == [line])
        #expect(outcome.messages.contains("Found 1 problem in"))
    }

    @Test(arguments: [
        ("UPDATE ZOWNER SET ZCARD = NULL", "Card/p1: holder links to Owner/p1, whose card is nil."),
        ("UPDATE ZOWNER SET ZEMAIL = NULL", "Owner/p1: email is a required value."),
        ("UPDATE ZITEM SET ZOWNER = 1", "Owner/p1: items allows at most 3 objects, and has 4."),
        ("UPDATE ZITEM SET ZCOUNT = -1 WHERE Z_PK = 3", "Item/p3: count must satisfy SELF >= 0."),
        ("UPDATE ZITEM SET ZCOUNT = NULL WHERE Z_PK = 3", "Item/p3: count is a required value."),
        ("UPDATE ZITEM SET ZCOUNT = 70000 WHERE Z_PK = 3", "Item/p3: count is outside the range of Integer 16."),
        ("UPDATE ZITEM SET ZPAGE = '' WHERE Z_PK = 3", "Item/p3: page is not a valid URI."),
    ])
    func anOddityIsANoteAndSurvivesAnExport(sql: String, line: String) throws {
        try workspace.execute(sql)
        let outcome = try workspace.run("verify", workspace.store)
        #expect(outcome.status == .success && outcome.lines == ["Note: " + line])
        let strict = try workspace.run("verify", workspace.store, "--strict")
        #expect(strict.status == .failure && strict.lines == [line])

        let (exported, copy) = (try workspace.exported(), try workspace.emptyCopy())
        let imported = try workspace.importing(Data(exported.utf8), into: copy)
        #expect(imported.status == .success && imported.messages.contains("Note: " + line), "\(imported.messages)")
        #expect(try workspace.exported(copy) == exported)
    }

    @Test func odditiesOfOnePropertyShareALine() throws {
        try workspace.execute("UPDATE ZITEM SET ZCOUNT = NULL")
        let lines = try workspace.run("verify", workspace.store).lines
        #expect(lines == ["Note: Item/p1: count is a required value (and 3 more like it)."])
    }

    @Test func anExportWhoseOneToOnesContradictEachOtherIsRefused() throws {
        try workspace.execute("INSERT INTO ZCARD (Z_PK, Z_ENT, ZHOLDER) VALUES (2, 1, 1)")
        let outcome = try workspace.importing(Data(workspace.exported().utf8), into: workspace.emptyCopy())
        #expect(outcome.status == .failure && outcome.messages.contains("contradicts"))
    }

    /// Makes a table of the app's own with an index, and then changes what SQLite takes it to hold.
    private func addIndex(describedAs description: String) throws {
        try workspace.execute(
            """
            CREATE TABLE NOTES (a, b); INSERT INTO NOTES VALUES ('x', 'y'); CREATE INDEX MINE ON NOTES (a);
            PRAGMA writable_schema = ON;
            UPDATE sqlite_master SET sql = 'CREATE INDEX MINE ON NOTES (\(description))' WHERE name = 'MINE'
            """)
    }

    @Test func aDamagedIndexIsNamed() throws {
        try addIndex(describedAs: "b")
        let outcome = try workspace.run("verify", workspace.store)
        #expect(outcome.status == .failure && outcome.lines == ["SQLite: row 1 missing from index MINE"])
        #expect(outcome.messages.hasSuffix("The file is damaged, so its objects were not checked.\n"))
    }

    @Test func aDamagedPageIsFoundWhereNoObjectIs() throws {
        try workspace.execute("PRAGMA journal_mode = DELETE; CREATE TABLE MINE (a); INSERT INTO MINE VALUES ('needle')")
        let url = URL(fileURLWithPath: workspace.store)
        var data = try Data(contentsOf: url)
        let page = try #require(data.range(of: Data("needle".utf8))).lowerBound / 4096
        data[page * 4096] = 0xFF
        try data.write(to: url)
        let outcome = try workspace.run("verify", workspace.store)
        #expect(outcome.status == .failure && outcome.messages.contains("The file is damaged"))
        #expect(outcome.lines.first?.lowercased().contains("page \(page + 1)") == true, "\(outcome.lines)")
        #expect(try Data(contentsOf: url) == data)
    }

    @Test(arguments: ["apps_own(a)", "a COLLATE apps_own"])
    func anIndexThatNeedsTheAppIsNoDamage(description: String) throws {
        try addIndex(describedAs: description)
        let outcome = try workspace.run("verify", workspace.store)
        #expect(outcome.status == .success && outcome.messages.hasPrefix("SQLite cannot check all of the file"))
        #expect(outcome.messages.hasSuffix("Found no problem in 7 objects.\n"))
    }

    @Test func aMissingExternalFileIsNamed() throws {
        try FileManager.default.removeItem(at: workspace.externalFolder)
        let outcome = try workspace.run("verify", workspace.store)
        #expect(outcome.status == .failure && outcome.lines.count == 1)
        #expect(outcome.output.hasPrefix("Item/p1: photo cannot be read") && outcome.output.contains("missing"))
    }
}
