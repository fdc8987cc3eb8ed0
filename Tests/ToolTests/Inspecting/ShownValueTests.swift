import Foundation
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

/// Values that are encoded, odd or missing.
@Suite struct ShownValueTests {
    private let workspace: Workspace

    init() throws {
        workspace = try Workspace(
            entities: """
                <entity name="Note">
                  <attribute name="title" optional="YES" attributeType="String"/>
                  <attribute name="tags" optional="YES" attributeType="Transformable"/>
                  <attribute name="icon" optional="YES" attributeType="Transformable" valueTransformerName="PNG"/>
                  <attribute name="price" optional="YES" attributeType="Decimal"/>
                  <attribute name="date" optional="YES" attributeType="Date"/>
                  <attribute name="data" optional="YES" attributeType="Binary" allowsExternalBinaryDataStorage="YES"/>
                </entity>
                """)
    }

    private func decoded(_ data: Data) -> String? { DataDecoder.contents(of: data)?.compact }

    /// An XML archive whose objects are numbered from 1.
    private func archive(_ objects: String...) -> Data {
        let text = """
            <?xml version="1.0"?><plist version="1.0"><dict><key>$top</key><dict><key>root</key>@1</dict>
            <key>$objects</key><array><string>$null</string>\(objects.joined())</array></dict></plist>
            """
        return Data(text.replacing(/@(\d+)/) { "<dict><key>CF$UID</key><integer>\($0.1)</integer></dict>" }.utf8)
    }

    private func className(_ name: String) -> String { "<dict><key>$classname</key><string>\(name)</string></dict>" }

    @Test func archivesListsAndJSONAreShownAsTheirContents() throws {
        let values: [String: Any] = ["a": [1, "b"] as [Any], "when": Date(timeIntervalSinceReferenceDate: 0)]
        let expected = #"{"a":[1,"b"],"when":"2001-01-01T00:00:00.000000Z"}"#
        #expect(decoded(try ArchiveNode(Constant(values)).archived()) == expected)
        for format in [PropertyListSerialization.PropertyListFormat.binary, .xml] {
            #expect(
                decoded(try PropertyListSerialization.data(fromPropertyList: values, format: format, options: 0))
                    == expected)
        }
        #expect(decoded(Data(#" {"b": 1.50, "a": [NaN, "\u001b"]}"#.utf8)) == #"{"b":1.50,"a":["NaN","\u001b"]}"#)
        #expect(decoded(try ArchiveNode(.data(Data("[true]".utf8))).archived()) == "[true]")
        for other in ["", "text", "{broken", "bplist00cut", "<html>"] { #expect(decoded(Data(other.utf8)) == nil) }
    }

    @Test func anAppsClassIsShownByItsFieldsEvenWithACycle() {
        let node =
            "<dict><key>$class</key>@2<key>next</key>@1<key>none</key>@0<key>size</key><integer>3</integer></dict>"
        #expect(
            decoded(archive(node, className("App.Node")))
                == #"{"$class":"App.Node","next":{"$cycle":"App.Node"},"none":null,"size":3}"#)
    }

    @Test func aSmallArchiveOfAHugeTreeStaysBytes() {
        let levels = (2...40).map { "<dict><key>a</key>@\($0)<key>b</key>@\($0)</dict>" }
        #expect(decoded(archive(levels.joined(), "<string>\(String(repeating: "x", count: 5000))</string>")) == nil)
    }

    @Test func aTableDecodesAndTheOtherFormatsOnRequest() throws {
        let tags = try ArchiveNode(.array([.string("=a"), .string("b")])).archived().base64EncodedString()
        try workspace.load(#"{"tags":"\#(tags)"}"#)
        func last(_ options: String...) throws -> String? {
            try workspace.run(["query", workspace.store, "Note", "--columns=tags"] + options).lines.last
        }
        #expect(try last() == #"["=a","b"]"#)
        #expect(try last("--format=jsonl") == #"{"tags":"\#(tags)"}"#)
        #expect(try last("--format=jsonl", "--decode") == #"{"tags":["=a","b"]}"#)
        #expect(try last("--format=csv", "--decode") == #""[""=a"",""b""]""#)
    }

    @Test func aTransformableTakesOnlyAnArchiveUnlessTheAppHasATransformer() throws {
        #expect(try workspace.refusal(of: "tags\nblue\n").contains("not a keyed archive"))
        #expect(try workspace.refusal(of: #"{"tags":["blue"]}"#).contains("not a keyed archive"))
        try workspace.load(#"{"icon":"iVBO"}"#)
    }

    @Test func datesMayBeSecondsSince2001() throws {
        #expect(try workspace.refusal(of: #"{"date":86400.5}"#).contains("--dates 2001"))
        try workspace.load(#"{"date":86400.5} {"date":"-1"}"#, "--dates", "2001")
        #expect(try workspace.table("Note", "date") == ["2001-01-02T00:00:00.500000Z", "2000-12-31T23:59:59.000000Z"])
    }

    @Test func aDecimalThatIsNotANumberIsPrintedAndKept() throws {
        try workspace.load(#"{"price":1} {"price":2}"#)
        try workspace.execute("UPDATE ZNOTE SET ZPRICE = 'NaN' WHERE Z_PK = 1")
        let (exported, imported, rebuilt) = (try workspace.exported(), try workspace.emptyCopy(), workspace.path("New"))
        #expect(exported.contains(#""price":"NaN""#))
        #expect(try workspace.run("query", workspace.store, "Note", "--columns=@sum.price").lines.last == "         2")
        try workspace.load(exported, into: imported)
        try #require(try workspace.run("copy", workspace.store, rebuilt, "--rebuild").status == .success)
        #expect(try [workspace.exported(imported), workspace.exported(rebuilt)] == [exported, exported])
    }

    @Test func aDecimalThatIsNotANumberHasAGroupOfItsOwn() throws {
        try workspace.load(#"{"price":1} {"price":2} {"price":null}"#)
        try workspace.execute("UPDATE ZNOTE SET ZPRICE = 'NaN' WHERE Z_PK = 1")
        let groups = try workspace.run(
            "query", workspace.store, "Note", "--group-by=price", "--sort=price", "--format=csv")
        #expect(groups.lines == ["price,'@count", ",1", "2,1", "NaN,1"])
    }

    private func loseFiles(_ count: Int) throws {
        let records = repeatElement(#"{"title":"big","data":"\#(Workspace.photo)"}"#, count: count).joined()
        try workspace.load(records + #"{"title":"small","data":"AQID"}"#)
        try FileManager.default.removeItem(at: workspace.externalFolder)
    }

    @Test func missingFilesAreMarkedAndCounted() throws {
        try loseFiles(12)
        let outcome = try workspace.run("query", workspace.store, "Note", "--columns=title,data")
        #expect(outcome.status == .success && outcome.lines.suffix(2) == ["big    (unreadable)", "small  3 bytes"])
        let messages = outcome.messages.split(separator: "\n")
        #expect(messages.count == 11 && messages.last == "In all, 12 values cannot be read.")
    }

    @Test(arguments: [["export"], ["copy", "New"], ["copy", "New", "--rebuild"]])
    func aBackupSkipsAMissingFileOnlyWhenToldTo(command: [String]) throws {
        try loseFiles(1)
        let copy = workspace.path("New")
        let words = [command[0], workspace.store] + command.dropFirst().map { $0 == "New" ? copy : $0 }
        #expect(try workspace.run(words).status == .failure && !FileManager.default.fileExists(atPath: copy))
        let outcome = try workspace.run(words + ["--skip-unreadable"])
        #expect(outcome.status == .success && outcome.messages.contains("data of Note/p1"))
        if command[0] == "export" { try workspace.load(outcome.output, into: workspace.emptyCopy("New")) }
        #expect(try workspace.run("verify", copy).status == .success)
        #expect(
            try workspace.exported(copy, "--entity=Note", "--format=csv", "--columns=title,data")
                == "title,data\r\nbig,\r\nsmall,AQID\r\n")
    }
}
