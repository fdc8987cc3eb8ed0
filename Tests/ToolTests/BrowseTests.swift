import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

/// The browser in a pseudo-terminal.
@Suite struct BrowseTests {
    private let workspace: Workspace
    private let program: String = TerminalSession.program("coredata")

    init() throws {
        workspace = try Workspace()
        try workspace.stock()
    }

    private func start() async throws -> TerminalSession {
        let session = try TerminalSession(program, ["browse", workspace.store])
        try await session.wait(for: "q Quit")
        return session
    }

    private func openBooks() async throws -> TerminalSession {
        let session = try await start()
        try session.press(.down, .enter)
        try await session.wait(for: "> Book/p1")
        return session
    }

    @Test func itListsEntitiesAndLeavesTheStoreAsItWas() async throws {
        let before = try Data(contentsOf: URL(fileURLWithPath: workspace.store))
        let session = try await start()
        try await session.wait(forTop: ["Library.sqlite", "> Author 2 ›", "Book 3 ›", "Novel 1 ›"])
        try session.type("q")
        #expect(try await session.waitForExit() == 0 && session.isRestored())
        #expect(try Data(contentsOf: URL(fileURLWithPath: workspace.store)) == before)
    }

    @Test func itShowsHistoryAndSaysWhenTheModelIsInferred() async throws {
        try workspace.keepHistory()
        _ = try workspace.run("update", workspace.store, "Book", "--where=year == 999", "--set=title=Pillow")
        var session = try await start()
        try session.type("h")
        try await session.wait(for: "coredata update")
        try session.press(.enter)
        try await session.wait(forTop: ["Transaction 1", "> update Book/p3 title ›"])
        try session.press(.enter)
        try await session.wait(for: "Pillow")
        try workspace.execute("DROP TABLE Z_MODELCACHE")
        session = try await start()
        try await session.wait(for: "names are inferred")
    }

    @Test func itDecodesDataAndMarksAMissingFile() async throws {
        let shop = try Workspace(entities: Workspace.shop)
        let json = Data(#"{"a":[1]}"#.utf8).base64EncodedString()
        try shop.load(#"{"photo":"\#(json)"} {"photo":"\#(Workspace.photo)"}"#, "--entity=Item")
        try FileManager.default.removeItem(at: shop.externalFolder)
        let session = try TerminalSession(program, ["browse", shop.store])
        try await session.wait(for: "q Quit")
        try session.press(.down, .enter, .enter)
        try await session.wait(for: #"{"a":[1]}"#)
        try session.press(.escape)
        try await session.wait(for: "1 of 2")
        try session.press(.down, .enter)
        try await session.wait(for: "(unreadable)")
        try session.type("q")
        #expect(try await session.waitForExit() == 0)
    }

    @Test func itFiltersAndSortsAndExplainsMistakes() async throws {
        let session = try await openBooks()
        try session.type("fyaer > 1000\n")
        try await session.wait(for: #""year"?"#)
        try session.press(control: "u")
        try session.type("year > 1000\nsyear:up\n")
        try await session.wait(for: #"not "year:up""#)
        try session.press(.backspace, .backspace, .backspace, .enter)
        try await session.wait(forTop: [
            "Book", "$id title year author genre", "> Novel/p2 Emma 1815 Author/p1 nil",
            "Book/p1 Letters 1884 Author/p1", "",
        ])
        try await session.wait(for: "1 of 2 where year > 1000 by year")
        try session.press(.right, .right)
        try await session.wait(forTop: ["Book", "$id author genre"])
        try session.type("f AND\n")
        try await session.wait { $0.contains("Predicate: year > 1000 AND") && $0.joined().contains("parse") }
    }

    @Test func itTakesAPasteAsText() async throws {
        let session = try await openBooks()
        try session.paste("q\n")
        try await session.wait(for: "The paste was ignored")
        try session.type("f")
        try session.paste("year > 1000\nAND year < 1850\n")
        try await session.wait(for: "Predicate: year > 1000 AND year < 1850")
        try session.press(.enter)
        try await session.wait(for: "1 of 1 where")
    }

    @Test func itFollowsRelationshipsAndGoesBack() async throws {
        let session = try await openBooks()
        try session.press(.enter)
        try await session.wait(forTop: [
            "Book/p1", "Attributes", "> title Letters ›", "year 1884 ›", "Relationships", "author Author/p1 ›",
        ])
        try session.press(.end, .enter, .end)
        try await session.wait(forTop: [
            "Author/p1", "Attributes", "name Austen ›", "Relationships", "> books 2 objects ›",
        ])
        try session.press(.enter)
        try await session.wait(forTop: [
            "Author/p1.books", "$id title year author genre", "> Novel/p2 Emma 1815 Author/p1 nil",
        ])
        try session.press(.escape, .escape, .escape)
        try await session.wait(for: "1 of 3")
    }

    @Test func longAndWideTextFollowsTheTerminalsSize() async throws {
        try workspace.insert([("Book", ["title": .text("春はあけぼの\u{1B}[2J\nやうやう")])])
        let session = try await openBooks()
        try session.press(.end)
        try await session.wait(for: #"春はあけぼの\u001b[2J\nやうやう"#)
        try session.resize(columns: 21, rows: 12)
        try await session.wait { $0.contains("> Book/p4   春はあ…") && $0.last == "q Quit" }
        try session.press(.enter, .enter)
        try await session.wait(forTop: ["Book/p4.title", #"> 春はあけぼの\u001"#, "b[2J", "やうやう"])
        try session.resize(columns: 40, rows: 12)
        try await session.wait(forTop: ["Book/p4.title", #"> 春はあけぼの\u001b[2J"#, "やうやう"])
    }

    @Test func itScrollsAcrossPagesAndReloads() async throws {
        let session = try await openBooks()
        try workspace.insert((1...1000).map { ("Book", ["title": .text("Volume \($0)")]) })
        try session.type("r")
        try session.press(.end, .pageUp)
        try await session.wait {
            $0.contains("983 of 1003") && $0.contains { $0.hasPrefix("> Book/p983   Volume 980") }
        }
    }

    @Test func itRestoresTheTerminalOnSIGTERM() async throws {
        let session = try await openBooks()
        try session.send(signal: SIGTERM)
        #expect(try await session.waitForExit() == 128 + SIGTERM && session.isRestored())
    }

    @Test(arguments: ["</dev/null", ">/dev/null"]) func itNeedsATerminal(redirection: String) async throws {
        let session = try TerminalSession(
            "sh", ["-c", #""$@" \#(redirection)"#, "sh", program, "browse", workspace.store])
        #expect(try await session.waitForExit() == 1 && session.isRestored())
        try await session.wait(for: "coredata: This needs a terminal")
    }

    @Test(arguments: [true, false]) func membersCanBeFilteredAndSorted(isOrdered: Bool) throws {
        let model = isOrdered ? Workspace.library : Workspace.library.replacing(#"ordered="YES""#, with: "")
        let workspace = try Workspace(entities: model)
        try workspace.stock()
        let store = try StoreFile(path: workspace.store).open(modelPath: nil)
        defer { store.close() }
        let author = try store.schema.requireEntity(named: "Author")
        let books = try ObjectList.Source.members(
            #require(author.property(named: "books")), owner: ObjectKey(entity: author.index, number: 1))
        func numbers(_ filter: String, _ sort: String) throws -> [Int64] {
            try ObjectList(store: store, source: books, filter: filter, sort: sort).keys.map(\.number)
        }
        #expect(try numbers("", "") == (isOrdered ? [2, 1] : [1, 2]))
        #expect(try numbers("year > 0", "") == numbers("", ""))
        #expect(try numbers("year < 1850", "") == [2])
        #expect(try numbers("", "author.name, year:desc") == [1, 2])
    }
}

extension TerminalSession {
    /// Waits for the first lines of the screen, whatever their spacing.
    fileprivate func wait(forTop top: [String]) async throws {
        try await wait(until: "\(top)") { $0.map { $0.split(separator: " ").joined(separator: " ") }.starts(with: top) }
    }
}
