import Foundation
import OpenCoreDataTestSupport
import Testing

/// Files as people save them.
@Suite struct ImportFileTests {
    private static let clean: String = "name,weight,sold\nCafé €,1.5,true\n\"a, b\",,false\n"
    private static let rows: [String] = ["Café €,1.5,true", "\"a, b\",,false"]

    private let workspace: Workspace

    init() throws { workspace = try Workspace(entities: Workspace.shop) }

    @Test(arguments: [
        (String.Encoding.utf16LittleEndian, "\u{FEFF}", "UTF-16"), (.utf16LittleEndian, "\u{FEFF}", "UTF-16LE"),
        (.utf16BigEndian, "", "UTF-16BE"), (.utf32LittleEndian, "\u{FEFF}", "UTF-32"),
        (.windowsCP1252, "", "windows-1252"),
    ])
    func anotherEncodingIsReadOnlyWhenItIsNamed(encoding: String.Encoding, mark: String, name: String) throws {
        let data = try #require((mark + Self.clean).data(using: encoding))
        let unnamed = try workspace.importing(data, ["--entity=Item"])
        #expect(unnamed.status == .failure && unnamed.messages.contains("--encoding"), "\(unnamed.messages)")
        #expect(try workspace.importing(data, ["--entity=Item", "--encoding", name]).status == .success)
        #expect(try workspace.table("Item", "name,weight,sold") == Self.rows)
    }

    /// Without a byte-order mark, these are valid UTF-8.
    @Test(arguments: ["name\na\n", #"{"name":"a"}"#], [String.Encoding.utf16LittleEndian, .utf16BigEndian])
    func wideASCIINamesTheOptionToo(text: String, encoding: String.Encoding) throws {
        let outcome = try workspace.importing(#require(text.data(using: encoding)), ["--entity=Tag"])
        #expect(outcome.status == .failure && outcome.messages.contains("--encoding"), "\(outcome.messages)")
    }

    @Test func aWrongEncodingNamesItsLine() throws {
        let mixed = try workspace.importing(Data("name\né\n".utf8) + [0xE9], ["--entity=Tag"])
        #expect(mixed.status == .failure && mixed.messages.contains("Line 3 is not UTF-8"))
        _ = try workspace.importing(Data("name\n".utf8) + [0x8E], ["--entity=Tag", "--encoding=macintosh"])
        #expect(try workspace.refusal(of: "name\n", "--entity=Tag", "--encoding=morse").contains("knows no"))
        #expect(
            try workspace.refusal(of: "name\nü", "--entity=Tag", "--encoding=ascii").contains("Line 2 is not ascii"))
        #expect(try workspace.table("Tag", "name") == ["é"])
    }

    @Test(arguments: [
        "name\r\n%\r\n", "\"name\"\n\"%\"\n", "name;count\n%;1\n", "{\"name\":\"%\"}\n", #"[{"name":"%"}]"#,
    ])
    func joinedFilesMayEachHaveAByteOrderMark(file: String) throws {
        try workspace.load(["a", "b"].map { "\u{FEFF}" + file.replacing("%", with: $0) }.joined(), "--entity=Item")
        #expect(try workspace.table("Item", "name") == ["a", "b"])
    }

    @Test(arguments: [
        "name,weight,sold\r\nCafé €,1.5,true\r\n\"a, b\",,false",
        "name,weight,sold\rCafé €,1.5,TRUE\r\"a, b\",,No\r",
        "sep=;\nname;weight;sold\nCafé €;1,5;WAHR\na, b;;FALSCH\n;;\n",
        "name\tweight\tsold\t\nCafé €\t1.5\t1\t\n\n  \na, b\tN/A\t0\t\n",
        "\"Best\" items, 2025\n\n NAME , Weight, Sold\nCafé € , 1.5, y\nNAME,Weight,Sold\n \"a, b\", , n\n",
        "\"name\",\"weight\",\"sold\"\n\"Café €\",\"1.5\",\"true\"\n\"a, b\",\"\",\"false\"\n",
        #"[{"name": "Caf\u00e9 \u20ac", "weight": "1.5", "sold": 1},\#n {"Name": "a, b", "sold": false}]"#,
        #"{"name":"Café €","weight":15e-1,"sold":true}\#r\#n\#r\#n{"name":"a, b","weight":null,"sold":"off"}"#,
    ])
    func anyLayout(text: String) throws {
        try workspace.load(text, "--entity=Item")
        #expect(try workspace.table("Item", "name,weight,sold") == Self.rows)
    }

    @Test(arguments: [
        ("added", "2025-04-03", "2025-04-03T00:00:00.000000Z"), ("added", "20250403", "2025-04-03T00:00:00.000000Z"),
        ("added", "2025/4/3 2:05 PM", "2025-04-03T14:05:00.000000Z"),
        ("added", "25.04.2025 00:30:15,25 +0530", "2025-04-24T19:00:15.250000Z"),
        ("added", "4/25/2025 12:00 am", "2025-04-25T00:00:00.000000Z"),
        ("added", "Thursday, April 3rd, 2025", "2025-04-03T00:00:00.000000Z"),
        ("added", "Tue, 29 Feb 2000 23:00:00 GMT-1", "2000-03-01T00:00:00.000000Z"),
        ("weight", "1.234,5", "1234.5"), ("weight", "1,234.5", "1234.5"), ("weight", "−1\u{A0}234,5", "-1234.5"),
        ("weight", "0,125", "0.125"), ("weight", "1.5E+3", "1500.0"), ("weight", "1.234", "1.234"),
        ("count", "12.0", "12"), ("count", "1,234", "1234"), ("count", "", "1"), ("price", "12,50", "12.5"),
        ("serial", "9223372036854775807", "9223372036854775807"), ("name", "'Tis", "''Tis"),
        ("uuid", "{e621e1f8c36c495a93fc0c247a3e6e5f}", "E621E1F8-C36C-495A-93FC-0C247A3E6E5F"),
        ("size.width", "2,5", "2.5"),
    ])
    func usualSpellings(column: String, cell: String, stored: String) throws {
        try workspace.load("sold,\(column)\nyes,\(cell.isEmpty ? "" : "\"\(cell)\"")\n", "--entity=Item")
        #expect(try workspace.table("Item", column) == [stored])
    }

    @Test(arguments: [
        ("added", "03/04/2025", "--dates dmy", "2025-04-03T00:00:00.000000Z"),
        ("added", "03/04/2025", "--dates mdy", "2025-03-04T00:00:00.000000Z"),
        ("added", "25-Apr-24", "--dates dmy", "2024-04-25T00:00:00.000000Z"),
        ("added", "45750.5", "--dates excel", "2025-04-03T12:00:00.000000Z"),
        ("added", "1743638400", "--dates unix", "2025-04-03T00:00:00.000000Z"),
        ("weight", "1,234", "--decimal comma", "1.234"), ("weight", "1.234", "--decimal comma", "1234.0"),
        ("count", "1.000", "--decimal point", "1"),
    ])
    func whatIsAmbiguousNamesItsOption(column: String, cell: String, option: String, stored: String) throws {
        let text = "name;\(column)\nx;\(cell)\n"
        let messages = try workspace.refusal(of: text, "--entity=Item")
        #expect(messages.contains("line 2, column 2 (\(column)): \"\(cell)\"") && messages.contains(option))
        try workspace.load(text, "--entity=Item", option.replacing(" ", with: "="))
        #expect(try workspace.table("Item", column) == [stored])
    }

    @Test(arguments: ["added\n1743638400000000000\n", #"{"added":1743638400000000000}"#, "added\n1.74364E+18\n"])
    func nanosecondsAreNotTakenForADistantDate(text: String) throws {
        #expect(try workspace.refusal(of: text, "--entity=Item").contains("is a number, not a date"))
        #expect(try workspace.refusal(of: text, "--entity=Item", "--dates=unix").contains("nanoseconds?"))
    }

    @Test func aDateBeyondTheCalendarComesBackAsItWasExported() throws {
        let cells = ["1e+17", "-1e+300", "Infinity", "'-Infinity"]
        try workspace.load("added\n" + cells.joined(separator: "\n"), "--entity=Item")
        #expect(try workspace.table("Item", "added") == cells)
        let copy = try workspace.emptyCopy()
        try workspace.load(workspace.exported(), into: copy)
        #expect(try workspace.exported(copy) == workspace.exported())
    }

    @Test func otherCellsSettleAnAmbiguityUnlessTheyDisagree() throws {
        let text = "added;weight\n03/04/2025;1.234\n25/04/2025;0,5\n"
        let messages = try workspace.refusal(of: text + "04/25/2025;0.5\n", "--entity=Item")
        #expect(messages.contains("--dates") && messages.contains("--decimal"))
        try workspace.load(text, "--entity=Item")
        #expect(try workspace.table("Item", "added,weight").first == "2025-04-03T00:00:00.000000Z,1234.0")
    }

    @Test func localTimesFollowTheZoneAndARepeatedHourIsRefused() throws {
        let zone = "--time-zone=Europe/Paris"
        #expect(try workspace.refusal(of: "added\n2025-10-26 02:30\n", "--entity=Item", zone).contains("repeat"))
        try workspace.load("added\n2025-01-01 12:00\n2025-07-01 12:00\n2025-07-01 12:00Z\n", "--entity=Item", zone)
        #expect(try workspace.table("Item", "added").map { $0.dropFirst(11).prefix(2) } == ["11", "10", "12"])
    }

    @Test(arguments: [
        ("name,count\r\n\"a\r\nb\",1\r\nc,x\r\n", "line 4, column 2 (count): \"x\" is not a whole number"),
        ("name,count\na,1.5\n", "not a whole number"), ("name,count\na,40000\n", "outside the range of Integer 16"),
        ("serial\n9223372036854775808\n", "outside the range"), ("serial\n1.23457E+15\n", "lost digits"),
        ("weight\n1e999\n", "outside the range"), ("ratio\n1e99\n", "outside the range of Float"),
        ("added\n2025-02-30\n", "not a date"),
        ("price\n1." + String(repeating: "0", count: 44) + "1\n", "more digits than a Decimal"),
        ("sold\nmaybe\n", "not a Boolean"), ("photo\n???\n", "not Base64"),
        ("name,count\na,-1\n", "line 2, column 2 (count): Item.count must satisfy"),
        ("name,cont\na,1\n", #"Did you mean "count"? To leave it out, pass --ignore "cont""#),
        ("name,Name\na,b\n", "given twice"), ("name,use\na,b\n", "$entity"),
        ("name,count\na\n", "line 2, column 2: The row ends"), ("name,count\na,1,5\n", "line 2, column 3"),
        ("name,count\n\"a,1\n", "never closed"), ("name\n\"a\"b\n", "closing quote"),
        ("name,count\na,1\nTotal,1\n", "row of totals"), ("a,1\n", "No header"), ("PK\u{3}\u{4}", "as CSV"),
        ("{}\n{\"name\":\"é\", \"count\":null}", "line 2, column 22 (count): Item.count is a required value"),
        ("{\"name\":\"a\"\n{}", "line 2, column 1: JSON needs a comma"), ("[{},1]", "an object in braces"),
        (#"{"name":"\ud800"}"#, "half a character"), (#"{"name":"a"#, "not closed"), (#"{"name":true}"#, "not text"),
        ("{\"name\":" + String(repeating: "[", count: 99), "too deeply"), (#"{"size":{"w":1}}"#, "no element"),
        ("count\n\u{1B}[2J\n", #""\u001b[2J" is not"#),
    ])
    func badInputNamesItsPlaceAndCause(text: String, message: String) throws {
        let messages = try workspace.refusal(of: text, "--entity=Item")
        #expect(messages.contains(message), "\(messages)")
    }

    @Test func aMissingFileIsNamed() throws {
        let outcome = try workspace.run("import", workspace.store, workspace.path("absent.csv"))
        #expect(outcome.status == .failure && outcome.messages.contains("absent.csv: The file cannot be read"))
    }
}
