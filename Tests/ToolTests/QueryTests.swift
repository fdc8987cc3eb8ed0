import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

@Suite struct QueryTests {
    private let workspace: Workspace

    init() throws {
        workspace = try Workspace()
        try workspace.stock()
    }

    private func query(_ words: String...) throws -> Outcome {
        try workspace.run(["query", workspace.store] + words)
    }

    @Test func aTableIsAligned() throws {
        #expect(
            try query("Book", "--sort", "year:desc").lines == [
                "$id       title    year  author     genre",
                "--------  -------  ----  ---------  -----",
                "Book/p1   Letters  1884  Author/p1",
                "Novel/p2  Emma     1815  Author/p1  nil",
                "Book/p3   枕草子    999  nil",
            ])
    }

    @Test func aLineHasTheStoredPropertiesOfItsOwnEntity() throws {
        #expect(
            try query("Author", "--format", "jsonl").lines == [
                #"{"$id":"Author/p1","name":"Austen","books":["Novel/p2","Book/p1"]}"#,
                #"{"$id":"Author/p2","name":null,"books":[]}"#,
            ])
        #expect(
            try query("Book", "--format=jsonl", "--offset=1", "--limit=1").lines == [
                #"{"$id":"Novel/p2","title":"Emma","year":1815,"author":"Author/p1","genre":null}"#
            ])
    }

    @Test func csvHasAHeaderAndWindowsLineEndings() throws {
        let outcome = try query("Author", "--format", "csv")
        #expect(
            outcome.output
                == "$id,name,books\r\nAuthor/p1,Austen,\"[\"\"Novel/p2\"\",\"\"Book/p1\"\"]\"\r\nAuthor/p2,,[]\r\n")
    }

    @Test func aCountHonoursThePredicateAndTheWindow() throws {
        #expect(try query("Book", "--count", "--where", "author.name BEGINSWITH[c] 'aus'").output == "2\n")
        #expect(try query("Book", "--count", "--offset", "2").output == "1\n")
        #expect(try query("Book", "--count", "--limit", "0").output == "0\n")
    }

    @Test func orderHoldsAcrossBatches() throws {
        try workspace.insert((2000..<2700).map { ("Book", ["year": .integer($0)]) })
        let outcome = try query("Book", "--where", "year >= 2000", "--sort", "year:desc", "--format", "csv")
        #expect(outcome.lines.dropFirst().map { Int($0.components(separatedBy: ",")[2]) } == (2000..<2700).reversed())
    }

    @Test(arguments: [
        (["Bok"], #"Did you mean "Book"?"#), (["Book", "--where", "titel == 'a'"], #"Did you mean "title"?"#),
        (["Book", "--sort", "yaer"], #"Did you mean "year"?"#), (["Book", "--where", "year >"], "year >"),
        (["Author", "--where", "mood == 'a'"], "mood"),
    ])
    func badInputIsNamed(words: [String], message: String) throws {
        let outcome = try workspace.run(["query", workspace.store] + words)
        #expect(outcome.status == .failure && outcome.output.isEmpty)
        #expect(outcome.messages.contains(message))
    }

    @Test func everyTypeHasItsSpelling() throws {
        let cases: [(type: String, value: Value, json: String)] = [
            ("Integer 64", .integer(.min), "-9223372036854775808"), ("Boolean", .integer(1), "true"),
            ("Double", .real(0.1), "0.1"), ("Double", .real(-.infinity), #""-Infinity""#),
            ("Float", .real(Double(Float(0.1))), "0.1"), ("Decimal", .decimal(12.5), #""12.5""#),
            ("Date", .real(60), #""2001-01-01T00:01:00.000000Z""#), ("URI", .text("a:b/c"), #""a:b/c""#),
            ("UUID", .bytes(Data(0xA0...0xAF)), #""A0A1A2A3-A4A5-A6A7-A8A9-AAABACADAEAF""#),
            ("Float", .real(17_100_000), "17100000.0"),
            ("Binary", .bytes(Data([1, 2])), #""AQI=""#), ("Transformable", .bytes(Data([3])), #""Aw==""#),
        ]
        let attributes = cases.enumerated().map { #"<attribute name="a\#($0)" attributeType="\#($1.type)"/>"# }
        let typed = try Workspace(entities: #"<entity name="All">\#(attributes.joined())</entity>"#)
        try typed.insert([("All", Dictionary(uniqueKeysWithValues: cases.enumerated().map { ("a\($0)", $1.value) }))])
        let pairs = cases.enumerated().map { #","a\#($0)":\#($1.json)"# }
        #expect(
            try typed.run("query", typed.store, "All", "--format", "jsonl").lines == [
                #"{"$id":"All/p1"\#(pairs.joined())}"#
            ])
    }

    @Test func anExternalFileIsReadOrNamedAsMissing() throws {
        let photos = try Workspace(
            entities: """
                <entity name="Photo">
                  <attribute name="image" attributeType="Binary" allowsExternalBinaryDataStorage="YES"/>
                </entity>
                """)
        try photos.insert([("Photo", ["image": .bytes(Data(count: 2_000_000))])])
        #expect(try photos.run("query", photos.store, "Photo").lines.last == "Photo/p1  2000000 bytes")
        try FileManager.default.removeItem(atPath: photos.path(".Library_SUPPORT"))
        let outcome = try photos.run("query", photos.store, "Photo", "--format", "jsonl")
        #expect(outcome.status == .success && outcome.output.hasPrefix(#"{"$id":"Photo/p1","image":{"$unreadable":"#))
        #expect(outcome.messages.contains("image of Photo/p1") && outcome.messages.contains("_EXTERNAL_DATA"))
    }

    @Test func aDocumentPackageIsReadWithoutChange() throws {
        let packaged = workspace.directory.file("Library.doc/StoreContent/persistentStore")
        try FileManager.default.createDirectory(
            at: packaged.deletingLastPathComponent(), withIntermediateDirectories: true)
        try FileManager.default.moveItem(atPath: workspace.store, toPath: packaged.path)
        let before = try Data(contentsOf: packaged)
        #expect(try workspace.run("query", workspace.path("Library.doc"), "Book", "--count").output == "3\n")
        #expect(try Data(contentsOf: packaged) == before)
    }

    @Test func theVersionThatFitsIsChosen() throws {
        let newer = try Workspace.addVersion("Library 2", entities: #"<entity name="Book"/>"#, in: workspace.directory)
        try Workspace.addVersion("Library 3", entities: "<broken", in: workspace.directory)
        #expect(try query("Book", "--count", "--model", workspace.model).output == "3\n")
        let outcome = try query("Book", "--model", newer.path)
        #expect(outcome.status == .failure && outcome.messages.contains("Author, Book, Novel"))
    }

    @Test(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set"))
    func anOldStoreNeedsItsModel() throws {
        let entry = try #require(Corpus.entries("store").first { $0.path.hasSuffix("/WorldFacts.sqlite") })
        let store = try Corpus.copyStore(entry.url, into: workspace.directory).path
        #expect(try workspace.run("query", store, "Country").messages.contains("Pass --model"))
        #expect(try workspace.run("info", store).output.contains("Country   252"))
        let outcome = try workspace.run(
            "query", store, "Country", "--model", #require(entry.models.first).deletingLastPathComponent().path,
            "--where", "population > 100000000", "--sort", "population:desc")
        let rows = outcome.lines.dropFirst(2)
        #expect(rows.count == 11 && rows.first?.contains("China") == true && rows.last?.contains("Mexico") == true)
    }
}
