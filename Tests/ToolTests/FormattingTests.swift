import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

@Suite struct FormattingTests {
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
        ("＝1", "'＝1"), ("'=1", "''=1"), ("a;=1", "\"a;'=1\""), ("a\n'-b|'c", "\"a\n''-b|'c\""),
    ])
    func textStaysTextInCSV(text: String, cell: String) {
        #expect(CSV.record([.text(text)]) == cell)
    }

    @Test func numbersStayNumbersInCSV() {
        #expect(CSV.record([.null, .number("-1"), .decimal("-0.5"), .bytes(Data([0xF8]))]) == ",-1,-0.5,'+A==")
        #expect(CSV.record([.number("-1"), .decimal("-0.5")]) == "-1,-0.5")
    }

    @Test func aLineWithTextDoesNotStartWithAMinus() {
        #expect(CSV.record([.number("-5"), .text("1+f(x)")]) == "'-5,1+f(x)")
    }
}
