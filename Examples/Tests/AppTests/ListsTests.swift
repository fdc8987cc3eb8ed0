import Foundation
import Testing

@Suite struct ListsTests {
    private let app: App

    init() throws { app = try App("Lists") }

    @Test func editsATreeAndFindsItAgain() async throws {
        var lists = try await app.open()
        try lists.type("aShop\naWork\na牛乳\naJunk\n-")
        try await lists.wait(forRows: "Shop", "Work", "> Junk", "牛乳")
        try lists.type("\naScrap\n")
        try await lists.wait(for: "Lists › Junk")
        try await lists.escape(to: "Work")
        try await lists.wait(forRows: "Shop", "Work", "> Junk 1 ›", "牛乳")
        try lists.type("dm")
        try lists.press(.home, .enter)
        try lists.type("pe")
        try lists.answer("Milk 牛乳")
        try await lists.wait(forRows: "> Milk 牛乳")
        try await lists.quit()
        #expect(
            try await app.sql("SELECT ZTITLE, ZORDER FROM ZITEM WHERE ZPARENT NOTNULL ORDER BY 1")
                == ["Milk 牛乳|0", "Shop|0", "Work|1"])

        lists = try await app.open()
        try await lists.wait(forRows: "> Shop 1 ›", "Work")
        try lists.type("\n")
        try await lists.wait(forRows: "> Milk 牛乳")
    }

    @Test func undoesAndRedoesNamedSteps() async throws {
        let lists = try await app.open()
        try lists.type("aMilk\n")
        try await lists.wait(for: #"u Undo add item "Milk""#)
        try lists.type("\naOat\n")
        try await lists.wait(forRows: "> Oat")
        try await lists.escape(to: "> Milk")
        try lists.type("aTea\n")
        try lists.press(.up)
        try lists.type("d")
        try await lists.wait(for: #"u Undo delete item "Milk""#)
        try lists.type("u")
        try await lists.wait(for: #"r Redo delete item "Milk""#)
        try await lists.wait(forRows: "> Milk 1 ›", "Tea")

        // Undoing the list that is on screen leaves it.
        try lists.press(.enter)
        try lists.type("uuu")
        try await lists.wait { $0.first == " Lists" && $0.contains("  No items") }
        try lists.type("rr")
        try await lists.wait { $0.starts(with: [" Lists › Milk", "> Oat"]) }
        try lists.type("r")
        try await lists.wait(forRows: "Milk 1 ›", "> Tea")
        try await lists.terminate()
        #expect(
            try await app.sql("SELECT ZTITLE, ZORDER FROM ZITEM ORDER BY 1") == ["Lists|0", "Milk|0", "Oat|0", "Tea|1"])
    }

    @Test func undoGoesToWhatItRestored() async throws {
        let lists = try await app.open()
        try lists.type("aWork\naShop\n\naDairy\n\naMilk\naEggs\naCream\n")
        try lists.press(.up)
        try lists.type("d")
        try await lists.wait(forRows: "Milk", "> Cream")
        #expect(try await app.sql("SELECT ZORDER FROM ZITEM WHERE ZTITLE = 'Cream'") == ["1"])
        try await lists.escape(to: "> Dairy")
        try await lists.escape(to: "> Shop")
        try lists.press(.up, .enter)
        try lists.type("u")
        try await lists.wait { $0.starts(with: [" Lists › Shop › Dairy", "  Milk", "> Eggs", "  Cream"]) }
        #expect(try await app.sql("SELECT ZORDER FROM ZITEM WHERE ZTITLE = 'Cream'") == ["2"])
        try lists.resize(columns: 16, rows: 24)
        try await lists.wait { $0.first == " …› Shop › Dairy" }
    }

    @Test func escapeCancelsAMove() async throws {
        let lists = try await app.open()
        try lists.type("aMilk\nmaShop\n\n")
        try await lists.wait { $0.first == " Lists › Shop" && $0.joined().contains("Esc Cancel move") }
        try await lists.escape(to: "Esc Back")
        try lists.type("paTea\n")
        try await lists.wait { $0.starts(with: [" Lists › Shop", "> Tea", ""]) }
    }

    @Test func keepsWhatIsBeingTypedIntoAListThatAnotherCopyDeletes() async throws {
        let (first, second) = (try await app.open(), try await app.open())
        try first.type("aShop\n\naMilk\naTea")
        try await second.wait(forRows: "> Shop 1 ›")
        try second.type("d")
        try await first.wait(for: "No items")
        try first.type("\n")
        try await first.wait { $0.contains("The list has been deleted.") && $0.contains("New item: Tea") }
        try first.press(.escape)
        try await first.wait { $0.first == " Lists" }
    }

    @Test func refusesToMoveAnItemIntoItsSubtree() async throws {
        let lists = try await app.open()
        try lists.type("aOuter\nm\naInner\n\np")
        try await lists.wait(for: "An item cannot be moved into itself.")
        try await lists.wait(for: "Lists › Outer › Inner")
    }

    @Test func fitsWideCharactersToTheWindow() async throws {
        let lists = try await app.open()
        let title = String(repeating: "買い物", count: 10)
        try lists.type("a\(title)\n")
        try await lists.wait(forRows: "> \(title)")
        try lists.resize(columns: 21, rows: 16)
        try await lists.wait(forRows: "> 買い物買い物買い…")
        try lists.resize(columns: 80, rows: 24)
        try await lists.wait(forRows: "> \(title)")
    }

    @Test func twoCopiesShareOneRootAndEachOthersChanges() async throws {
        let (first, second) = (try app.start(), try app.start())
        for copy in [first, second] { try await copy.wait(for: "No items") }
        try first.type("aShop\n")
        try await second.wait(forRows: "> Shop")
        try second.type("\naMilk\n")
        try await first.wait(forRows: "> Shop 1 ›")
        try first.type("eping\n")
        try await second.wait(for: "Lists › Shopping")
        try first.type("d")
        try await second.wait { $0.first == " Lists" && $0.contains("  No items") }
        try first.type("u")
        try await second.wait(forRows: "> Shopping 1 ›")
        #expect(try await app.sql("SELECT count(*) FROM ZITEM WHERE ZPARENT ISNULL") == ["1"])
    }

    @Test func refusesAnUndoThatAnotherCopyHasMadeCircular() async throws {
        let (first, second) = (try await app.open(), try await app.open())
        try first.type("aOuter\n\naInner\nm")
        try first.press(.left)
        try first.type("p")
        try await second.wait(forRows: "> Outer", "Inner")
        try second.type("m")
        try second.press(.down, .enter)
        try second.type("p")
        try await first.wait(forRows: "> Inner 1 ›")
        try first.type("u")
        try await first.wait(for: "That step no longer fits")
        try await first.quit()
        try await app.open().wait(forRows: "> Inner 1 ›")
    }

    @Test func movesRowsAcrossPagesAndPastEqualNumbers() async throws {
        let lists = try app.start("--sample", "100")
        try await lists.wait(for: "Sample")
        try await app.sql("UPDATE ZITEM SET ZORDER = 0 WHERE ZTITLE = 'Item 2'")
        try lists.type("\n+")
        try await lists.wait { $0.dropFirst().starts(with: ["  Item 2", "> Item 1", "  Item 3"]) }
        try lists.type("mp-")
        try await lists.wait { $0.joined().contains("  Item 99> Item 1  Item 100") }
        try await lists.quit()
        #expect(try await app.sql("SELECT ZTITLE, ZORDER FROM ZITEM WHERE ZPAGE = 1") == ["Item 100|0"])
    }

    @Test func deletesALargeSubtreeOnceItCannotBeUndone() async throws {
        let first = try app.start("--sample", "500")
        try await first.wait(forRows: "> Sample 500 ›")
        try first.type("aOuter\n-")
        try first.press(.down)
        try first.type("m")
        try first.press(.up, .enter)
        try first.type("p")
        try await first.wait(for: "Lists › Outer")
        try await first.escape(to: "> Outer")
        try first.type("dur")
        try await first.wait { $0.contains("  No items") && $0.joined().contains(#"Undo delete item "Outer""#) }

        // Another copy leaves it alone, but takes what a crash left long ago.
        try await app.sql("INSERT INTO ZITEM (Z_PK, Z_ENT, ZTITLE, ZDISCARDDATE) VALUES (9999, 1, 'Old', 0)")
        let second = try await app.open()
        try await second.wait(for: "No items")
        try await second.quit()
        try first.type("u")
        try await first.wait(forRows: "> Outer 1 ›")
        #expect(try await app.sql("SELECT count(*), count(ZDISCARDDATE) FROM ZITEM") == ["503|0"])

        try first.type("r")
        try await first.wait(for: "No items")
        try await first.terminate()
        #expect(try await app.sql("SELECT ZTITLE FROM ZITEM") == ["Lists"])
    }

    @Test func editsAHundredThousandRowsWithoutRewritingThem() async throws {
        var lists = try app.start("--sample", "150")
        try await lists.wait(forRows: "> Sample 150 ›")
        try await lists.quit()
        // An unoptimized build would take many seconds to make the rest.
        try await app.sql(
            """
            INSERT INTO ZITEM (Z_ENT, Z_OPT, ZPARENT, ZPAGE, ZORDER, ZTITLE)
                SELECT Z_ENT, 1, Z_PK, value / 100, value % 100, 'Item ' || (value + 1)
                FROM ZITEM, generate_series(150, 99999) WHERE ZTITLE = 'Sample';
            UPDATE Z_PRIMARYKEY SET Z_MAX = (SELECT max(Z_PK) FROM ZITEM) WHERE Z_NAME = 'Item'
            """)

        lists = try app.start()
        try await lists.wait(forRows: "> Sample 100000 ›")
        try lists.type("\nd+")
        try await lists.wait { $0.dropFirst().starts(with: ["  Item 3", "> Item 2", "  Item 4"]) }
        try lists.type("aLast\n-")
        try await lists.wait { $0.joined().contains("  Item 99999> Last  Item 100000") }
        try await lists.escape(to: "> Sample")
        try lists.type("d")
        try await lists.wait(for: "No items")
        try lists.type("u")
        try await lists.wait(forRows: "> Sample 100000 ›")
        try await lists.quit()

        let pagesWithGaps = """
            SELECT count(*) FROM (SELECT 1 FROM ZITEM GROUP BY ZPARENT, ZPAGE
                HAVING max(ZORDER) + 1 != count(*) OR count(DISTINCT ZORDER) != count(*))
            """
        // The rest of the first page, the two that swapped places at the end, and the list itself.
        let rewritten = "SELECT count(*) FROM ZITEM WHERE Z_OPT > 1 AND ZPARENT NOTNULL"
        #expect(try await app.sql("\(pagesWithGaps); \(rewritten)") == ["0", "102"])
    }
}
