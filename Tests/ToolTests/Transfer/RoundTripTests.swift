import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

/// What goes out comes back in.
@Suite struct RoundTripTests {
    private static let texts: [String] = [
        "=1+1", " @x", "-", "'", "'=", "'Tis", "", " ", "a\r\nb", "\t", "a\"b;c", "\u{1B}[2J\u{0}\u{9B}", "NULL", "👩‍🎨",
        "'\u{301}", "\u{FEFF}a",
    ]

    @Test(arguments: ["jsonl", "csv"]) func everyValueComesBack(format: String) throws {
        let workspace = try Workspace(entities: Workspace.shop)
        let reals: [Double] = [
            -1e18, -1e12, -63_114_076_800, 0.000001, 765_432_109.876543, 63_113_904_000, 1e16, .infinity,
        ]
        var items: [[String: Value]] = Self.texts.map { ["name": .text($0)] }
        items += reals.map { ["added": .real($0), "weight": .real(-$0)] }
        items += [Data(repeating: 1, count: 200_000), Data()].map { ["photo": .bytes($0)] }
        let tool: [String: Value] = [
            "count": .integer(32767), "serial": .integer(.min), "ratio": .real(Double(Float(0.1))),
            "price": .decimal(Decimal(-1234) / 1000), "sold": .integer(0), "uuid": .bytes(Data(0..<16)),
            "page": .text("https://example.com/?a=1,2"), "photo": .bytes(Data([0xF8, 0])),
            "size.width": .real(1.234), "use": .text("cut"),
        ]
        try workspace.insert(items.map { ("Item", $0.merging(["count": .integer(0)]) { $1 }) })
        try workspace.insert([("Tool", tool)])
        let twin = try workspace.emptyCopy()
        try workspace.load(workspace.exported(nil, "--entity=Item", "--format", format), into: twin)
        let lines = try workspace.exported()
        #expect(lines.count { $0 == "\n" } == Self.texts.count + 11)
        #expect(try workspace.exported(twin) == lines)
    }

    /// More objects than a page holds, with gaps among their keys, linked in every way that a store has.
    @Test func everyKindOfLinkComesBackAndIsCopied() throws {
        let ends: [(name: String, inverse: String?, form: String)] = [
            ("parent", "children", #"maxCount="1""#), ("children", "parent", #"toMany="YES" ordered="YES""#),
            ("next", "previous", #"maxCount="1""#), ("previous", "next", #"maxCount="1""#),
            ("twin", "twin", #"maxCount="1""#), ("friends", "friends", #"toMany="YES" ordered="YES""#),
            ("cites", "citers", #"toMany="YES" ordered="YES""#), ("citers", "cites", #"toMany="YES" ordered="YES""#),
            ("held", nil, #"toMany="YES" ordered="YES""#), ("seen", nil, #"maxCount="1""#),
        ]
        let relationships = ends.map { name, inverse, form in
            #"<relationship name="\#(name)" optional="YES" \#(form) destinationEntity="Node" "#
                + (inverse.map { #"inverseName="\#($0)" inverseEntity="Node"/>"# } ?? "/>")
        }
        let workspace = try Workspace(
            entities: """
                <entity name="Node">
                  <attribute name="size" attributeType="Integer 64" derived="YES" derivationExpression="children.@count"/>
                  <attribute name="saved" attributeType="Date" derived="YES" derivationExpression="now()"/>
                  \(relationships.joined())
                </entity>
                <entity name="Leaf" parentEntity="Node"/>
                """)
        var random = SeededGenerator(seed: 8)
        let count = 1100
        let identifiers = (0..<count).map { "\($0 % 3 == 0 ? "Leaf" : "Node")/p\(2 * $0 + 1)" }
        var links = [[String: [Int]]](repeating: [:], count: count)
        for (name, inverse, form) in ends where name <= inverse ?? name {
            let isBackSingle =
                inverse == nil ? name == "held" : ends.contains { $0.name == inverse && $0.form.hasPrefix("max") }
            let back = inverse ?? "unseen \(name)"
            for _ in 0..<400 {
                let (owner, member) = (random.below(count / 10) * 10, random.below(count))
                let (own, theirs) = (links[owner][name] ?? [], links[member][back] ?? [])
                guard owner != member, !own.contains(member), own.isEmpty || form.hasPrefix("toMany"),
                    theirs.isEmpty || !isBackSingle
                else { continue }
                links[owner][name, default: []].insert(member, at: random.below(own.count + 1))
                links[member][back, default: []].insert(owner, at: random.below(theirs.count + 1))
            }
        }
        let text = zip(identifiers, links).map { identifier, links in
            let values: [(key: String, value: JSON)] = ends.map { name, _, form in
                let linked = (links[name] ?? []).map { identifiers[$0] }
                return (name, form.hasPrefix("toMany") ? JSON(linked) : JSON(linked.first))
            }
            let own: [(key: String, value: JSON)] = [
                ("$id", .string(identifier)), ("size", JSON(links["children"]?.count ?? 0)),
                ("saved", .string("2020-01-01T00:00:00.000000Z")),
            ]
            return JSON.object(own + values).compact + "\n"
        }.joined()

        try workspace.load(text)
        #expect(try workspace.exported() == text)
        #expect(try workspace.run("verify", workspace.store, "--strict").status == .success)
        #expect(try workspace.run("copy", workspace.store, workspace.path("Copy"), "--rebuild").status == .success)
        #expect(try workspace.exported(workspace.path("Copy")) == text)
        if TestServer.isRunning { try Self.copyThroughServer(workspace.store, [], in: workspace, expecting: text) }
    }

    @Test(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set"), arguments: try Corpus.entries("store"))
    func aCorpusStoreComesBackAndIsCopied(entry: Corpus.Entry) throws {
        let workspace = try Workspace()
        let store = try Corpus.copyStore(entry.url, into: workspace.directory).path
        let file = try StoreFile(path: store)
        let model = try #require(
            ([store] + entry.models.map(\.path)).first { path in
                (try? file.schema(modelPath: path == store ? nil : path)) != nil
            })
        let options = model == store ? [] : ["--model", model]
        let original = try workspace.run(["export", store] + options)
        #expect(original.status == .success)
        let (imported, rebuilt) = (workspace.path("Imported"), workspace.path("Rebuilt"))
        try StoreFile.create(path: imported, key: nil, schema: file.schema(modelPath: options.last))
        try workspace.load(original.output, into: imported)
        #expect(try workspace.run(["copy", store, rebuilt, "--rebuild"] + options).status == .success)
        let results = try [imported, rebuilt].map { try workspace.exported($0) == original.output }
        #expect(results == [true, true])
        if TestServer.isRunning {
            try Self.copyThroughServer(store, options, in: workspace, expecting: original.output)
        }
    }

    @Test(.enabled(if: TestServer.isRunning)) func theCommandsTakeAStoreOnAServer() throws {
        let (workspace, server) = (
            try Workspace(entities: Workspace.shop), try TestServer.newURL().absoluteString + "&password=secret"
        )
        let text = #"{"$id":"Owner/p4","email":"a","items":["Item/p2"]} {"$id":"Item/p2","sold":true,"price":"1.50"}"#
        try workspace.load(text)
        #expect(try workspace.run("create", server, "--model", workspace.store).status == .success)
        try workspace.load(text, into: server)
        #expect(try workspace.exported(server) == workspace.exported())
        for command in [
            ["info", server], ["verify", server], ["diagram", server], ["diff", server, workspace.store],
        ] {
            let outcome = try workspace.run(command)
            #expect(outcome.status == .success && !outcome.output.contains("secret"), "\(outcome.messages)")
        }
        for command in [["create", server, "--model", workspace.store], ["copy", workspace.store, server]] {
            let outcome = try workspace.run(command)
            #expect(
                outcome.status == .failure && outcome.messages.contains("already")
                    && !outcome.messages.contains("secret"))
        }
    }

    private static func copyThroughServer(
        _ store: String, _ options: [String], in workspace: Workspace, expecting lines: String
    ) throws {
        let (server, back) = (try TestServer.newURL().absoluteString, workspace.path("Back"))
        for command in [["copy", store, server] + options, ["copy", server, back]] {
            let outcome = try workspace.run(command)
            try #require(outcome.status == .success, "\(outcome.messages)")
        }
        let results = try [server, back].map { try workspace.exported($0) == lines }
        #expect(results == [true, true])
    }

    @Test func aLinkThatItsColumnCannotNameIsAnError() throws {
        let workspace = try Workspace(entities: Workspace.shop)
        try workspace.load(#"{"$id":"Owner/p1","email":"a","items":["Item/p1"]} {"$id":"Item/p1"}"#)
        let outcome = try workspace.run(
            "export", workspace.store, "--entity=Item", "--format=csv", "--columns=owner.fullName")
        #expect(outcome.status == .failure && outcome.messages.contains("Owner/p1 has no fullName"))
    }

    @Test func aTerminalGetsProgressButNoControlCharacters() throws {
        let workspace = try Workspace(entities: Workspace.shop)
        try Data("name\n\u{1B}[2J\n".utf8).write(to: workspace.directory.file("tags.csv"))
        var (screen, device): (Int32, Int32) = (0, 0)
        try #require(openpty(&screen, &device, nil, nil, nil) == 0)
        defer { close(screen) }
        let terminal = Output(FileHandle(fileDescriptor: device, closeOnDealloc: true))
        let tool = Tool(output: terminal, messages: terminal)
        #expect(tool.run(["import", workspace.store, workspace.path("tags.csv"), "--entity=Tag"]) == .success)
        #expect(tool.run(["export", workspace.store, "--entity=Tag", "--format=csv"]) == .success)
        terminal.note("The end")
        var shown = ""
        while !shown.contains("The end") {
            shown += String(decoding: FileHandle(fileDescriptor: screen).availableData, as: UTF8.self)
        }
        #expect(shown.contains("Writing objects") && !shown.contains("Exporting"))
        #expect(shown.contains(#"Tag/p1,\u001b[2J"#) && !shown.contains("\u{1B}[2J"))
    }
}
