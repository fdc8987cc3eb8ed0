import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

@Suite struct FormattingTests {
    @Test(arguments: [
        (0, "2001-01-01T00:00:00.000000Z"), (-0.000001, "2000-12-31T23:59:59.999999Z"),
        (0.9999999, "2001-01-01T00:00:01.000000Z"), (730_902_896.123456, "2024-02-29T12:34:56.123456Z"),
        (-63_114_076_800, "0000-12-30T00:00:00.000000Z"), (63_113_904_000, "4001-01-01T00:00:00.000000Z"),
        (-13_197_686_400, "1582-10-14T00:00:00.000000Z"), (252_423_993_600, "+010000-01-01T00:00:00.000000Z"),
        (-63_145_612_800, "-000001-12-31T00:00:00.000000Z"),
    ])
    func datesAreProlepticGregorian(seconds: Double, text: String) {
        #expect(Timestamp.text(secondsSince2001: seconds) == text)
    }

    @Test func datesAgreeWithFoundationSinceTheGregorianReform() {
        var generator = SeededGenerator(seed: 1)
        for _ in 0..<2000 {
            let seconds = Double(generator.below(200_000_000_000) - 12_000_000_000)
            let expected = Date(timeIntervalSinceReferenceDate: seconds).ISO8601Format().dropLast() + ".000000Z"
            #expect(Timestamp.text(secondsSince2001: seconds) == String(expected))
        }
    }

    @Test func numbersThatJSONLacksAreStrings() {
        let fields = [Field(.infinity), Field(-.infinity), Field(date: .infinity), Field(date: 1e300), Field(1e-7)]
        #expect(JSON.array(fields.map(\.json)).compact == #"["Infinity","-Infinity","Infinity",1e+300,1e-07]"#)
    }

    @Test(arguments: [
        ("abc", 3), ("枕草子", 6), ("e\u{301}", 1), ("👩‍👩‍👧", 2), ("🇯🇵", 2), ("❤️", 2), ("한", 2),
        ("\u{1112}\u{1161}\u{11AB}", 2), ("ｱＡ", 3), ("a\u{200B}b", 2),
    ])
    func widthIsInTerminalCells(text: String, width: Int) {
        #expect(text.displayWidth == width)
    }

    @Test func longTextIsCutBetweenCharacters() {
        #expect("abcd".fitted(to: 4) == "abcd")
        #expect("abcde".fitted(to: 4) == "abc…")
        #expect("枕草子".fitted(to: 4) == "枕…")
        #expect("a".fitted(to: 0) == "")
        #expect("one two 枕草子\r\n\n\t".wrapped(to: 5) == ["one ", "two ", "枕草", "子", "", #"\t"#])
        #expect(("a" + String(repeating: "\u{301}", count: 10_000)).fitted(to: 4).unicodeScalars.count < 100)
    }

    @Test func controlsAreSpeltOutAndJSONReadsThemBack() throws {
        let text = "a\0\u{1B}\r\n\u{7F}\u{9B}\u{202E}\u{2066}\u{2028}\"\\é"
        #expect(text.escapedForTerminal == #"a\u0000\u001b\r\n\u007f\u009b\u202e\u2066\u2028"\é"#)
        let json = JSON([text]).indented
        #expect(json.unicodeScalars.allSatisfy { $0 == "\n" || !$0.steersTerminal })
        #expect(try JSONDecoder().decode([String].self, from: Data(json.utf8)) == [text])
    }

    @Test(arguments: [
        ("plain", "plain"), ("", "\"\""), ("a,b", "\"a,b\""), ("a\r\nb", "\"a\r\nb\""),
        ("\"\u{301}", "\"\"\"\u{301}\""),
        ("=1+1", "'=1+1"), ("+1", "'+1"), ("-1", "'-1"), ("@a", "'@a"), (" =1", "' =1"), ("\tx", "\"'\tx\""),
        ("＝1", "'＝1"), ("'=1", "''=1"), ("a;=1", "\"a;=1\""),
    ])
    func textStaysTextInCSV(text: String, cell: String) {
        #expect(CSV.record([.text(text)]) == cell)
    }

    @Test func numbersStayNumbersInCSV() {
        #expect(CSV.record([.number("-1"), .decimal("-0.5"), .null, .bytes(Data([0xF8]))]) == "-1,-0.5,,'+A==")
    }
}
