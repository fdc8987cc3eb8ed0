import Foundation
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

/// Key paths, totals and IDs in a query.
@Suite struct ColumnTests {
    private let workspace: Workspace

    init() throws {
        workspace = try Workspace()
        try workspace.stock()
    }

    @Test(arguments: [
        ("Author --columns name,books.title,books.@count", [#"["Austen",["Emma","Letters"],2]"#, "[null,[],0]"]),
        ("Book --columns author.books.author.name --limit 1", [#"[["Austen","Austen"]]"#]),
        ("Author --columns books.author.books --limit 1", [#"[["Novel/p2","Book/p1","Novel/p2","Book/p1"]]"#]),
        ("Book --columns author.name,author.books.@max.year --offset 1", [#"["Austen",1884]"#, "[null,null]"]),
        ("Book --columns year+1,uppercase:(title) --limit 1", [#"[1885,"LETTERS"]"#]),
        ("Book --columns @count,@min.year,sum(year),avg(year)", ["[3,999,4698,1566.0]"]),
        ("Book --group-by author.name", ["[null,1]", #"["Austen",2]"#]),
        (
            "Book --group-by author --columns author.name,@max.year --sort @count:desc --limit 1",
            [#"["Author/p1","Austen",1884]"#]
        ),
        (
            "Book --group-by author --columns min:(year) --count --sort min:(year):desc",
            [#"["Author/p1",1815,2]"#, "[null,999,1]"]
        ),
        ("Book --columns title --where SELF=='Book/p2'", [#"["Emma"]"#]),
        ("Book --columns year --where author=='Author/p1'&&SELF!='Novel/p2'", ["[1884]"]),
        ("Author --columns name --where books\tCONTAINS'Book/p1'", [#"["Austen"]"#]),
        ("Book --columns year --where SELF\tIN{'Book/p3','Book/p99'}", ["[999]"]),
    ])
    func aQuestionIsAnswered(words: String, rows: [String]) throws {
        var stores = [workspace.store]
        if TestServer.isRunning {
            stores.append(try TestServer.newURL().absoluteString)
            try #require(try workspace.run("copy", stores[0], stores[1]).status == .success)
        }
        for store in stores {
            let outcome = try workspace.run(["query", store, "--format=jsonl"] + words.components(separatedBy: " "))
            let values = try outcome.lines.map { line in
                guard case .object(let pairs) = try JSONScanner.parse(line) else { return line }
                return JSON.array(pairs.map(\.value)).compact
            }
            #expect(values == rows, "\(outcome.messages)")
        }
    }

    @Test(arguments: [
        ("--columns titel", #"Did you mean "title"?"#), ("--columns author.nmae", #"Did you mean "name"?"#),
        ("--columns title,@count", "title has a value for each object"), ("--group-by @count", "is a total"),
        ("--group-by year --sort title", "--sort has a value for each object"),
        ("--where author=='Book/p1'", "needs an ID such as Author/p1"), ("--where SELF=='12'", "such as Book/p1"),
    ])
    func aMistakeIsExplained(words: String, message: String) throws {
        let outcome = try workspace.run(["query", workspace.store, "Book"] + words.components(separatedBy: " "))
        #expect(outcome.status == .failure && outcome.messages.contains(message), "\(outcome.messages)")
    }

    @Test func anExportTakesAPredicate() throws {
        try workspace.insert((2000..<2700).map { ("Book", ["year": .integer($0)]) })
        let text = try workspace.exported(nil, "--entity=Book", "--where=year > 2100", "--format=csv", "--columns=year")
        #expect(text == "year\r\n" + (2101..<2700).map { "\($0)\r\n" }.joined())
    }

    @Test func infoListsAnEntitysProperties() throws {
        let lines = try workspace.run("info", workspace.store, "--entity", "Novel").lines
        #expect(lines.suffix(4).map { $0.prefix { $0 != " " } } == ["title", "year", "author", "genre"])
        #expect(lines.contains { $0.hasPrefix("year") && $0.hasSuffix("from Book, optional, default 1900") })
    }

    @Test func aTableFitsItsRoom() {
        let columns: [Table.Column] = [
            .init(title: "$id", kind: .identifier), .init(title: "blank", kind: .value),
            .init(title: "text", kind: .value),
            .init(title: "n", kind: .number),
        ]
        let row = ["Book/p1", "nil", String(repeating: "x", count: 50), "12345"]
        func line(room: Int) -> Substring? { Table.text(columns, rows: [row], room: room).split(separator: "\n").last }
        #expect(line(room: 80) == "Book/p1  nil    \(row[2])  12345")
        #expect(line(room: 38) == "Book/p1  nil    xxxxxxxxxxxxxx…  12345")
        #expect(line(room: 28) == "Book/p1  xxxxxxxxxxx…  12345")
        #expect(line(room: 27) == "Book/p1  xxxxxxxxxxxxxxxxx…")
    }

    @Test func aTerminalIsToldWhichColumnsItLacks() async throws {
        let script = "stty cols 30; \"$0\" query \"$1\" Book; read"
        let session = try TerminalSession(
            "/bin/sh", ["-c", script, TerminalSession.program("coredata"), workspace.store])
        try await session.wait(for: "No room for 2 columns: author, genre.")
    }
}
