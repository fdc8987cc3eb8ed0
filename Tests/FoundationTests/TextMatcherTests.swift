import Foundation
import Testing

struct TextMatcherTests {
    private func matching(
        _ operation: TextOperation, _ pattern: String, _ options: TextOptions = [], in texts: [String]
    )
        throws -> [String]
    {
        try texts.filter(TextMatcher(operation, pattern: pattern, options: options).matches)
    }

    @Test func wildcardsOfSQLAreOrdinary() throws {
        let texts = ["50%", "505", "a_b", "axb", "a*b"]
        #expect(try matching(.contains, "%", in: texts) == ["50%"])
        #expect(try matching(.contains, "_", in: texts) == ["a_b"])
        #expect(try matching(.contains, "*", in: texts) == ["a*b"])
        #expect(try matching(.like, "a?b", in: texts) == ["a_b", "axb", "a*b"])
        #expect(try matching(.like, #"a\*b"#, in: texts) == ["a*b"])
        #expect(try matching(.like, "50%", in: texts) == ["50%"])
    }

    @Test(arguments: TextOperation.allCases) func anEmptyPatternMatchesOnlyAWholeEmptyText(operation: TextOperation)
        throws
    {
        let isWhole = operation == .like || operation == .matches
        #expect(try matching(operation, "", in: ["", "a"]) == (isWhole ? [""] : []))
    }

    @Test func foldsCaseAndDiacritics() throws {
        let texts = ["Москва", "á", "Á", "a"]
        #expect(try matching(.beginsWith, "мос", .caseInsensitive, in: texts) == ["Москва"])
        #expect(try matching(.contains, "á", .caseInsensitive, in: texts) == ["á", "Á"])
        #expect(try matching(.contains, "a", [.caseInsensitive, .diacriticInsensitive], in: texts) == ["á", "Á", "a"])
        #expect(try matching(.matches, "A", [.caseInsensitive, .diacriticInsensitive], in: texts) == ["á", "Á", "a"])
        #expect(try matching(.like, "A", [.caseInsensitive, .normalized], in: texts) == [])
        #expect(try matching(.matches, #"\D"#, .caseInsensitive, in: ["1", "a"]) == ["a"])
    }

    @Test(arguments: [
        (TextOperation.beginsWith, "a\0"), (.endsWith, "b"), (.contains, "\0b"), (.like, "a?b"), (.matches, "a\0."),
    ])
    func readsPastNUL(operation: TextOperation, pattern: String) throws {
        #expect(try matching(operation, pattern, in: ["a", "a\0b", ""]) == ["a\0b"])
    }

    @Test func likeHandlesBackslashesAndManyStars() throws {
        #expect(try matching(.like, #"C:\dir\\*\"#, in: [#"C:\dir\x\"#, #"C:dir\x\"#]) == [#"C:\dir\x\"#])
        #expect(try matching(.like, "*a*?", in: ["a", "ba", "ab", "b\na😀"]) == ["ab", "b\na😀"])
        let stars = String(repeating: "*a", count: 100) + "b"
        #expect(try matching(.like, stars, in: [String(repeating: "a", count: 5_000)]) == [])
    }

    @Test(arguments: ["a|ab", "a.*?b", #"\Qab"#, "(?x) a b # comment", #"(a)(?!\1)b"#])
    func matchesTestsTheWholeText(pattern: String) throws {
        #expect(try matching(.matches, pattern, in: ["ab", "abc", "cab", "ab\n"]) == ["ab"])
    }

    /// Foundation reports ICU's limit on steps exactly as it reports a text that does not match.
    @Test func anExpressionThatGivesUpThrows() {
        let text = String(repeating: "a", count: 40)
        #expect(failure { try matching(.matches, "(a+)+b|a*", in: [text]) }.contains("MATCHES gave up"))
    }

    @Test func evaluatingSuchAnExpressionStopsTheProgram() async {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            _ = NSPredicate(format: "SELF MATCHES '(a|b)*c|.*'").evaluate(with: String(repeating: "ab", count: 500_000))
        }
        let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(message.contains("MATCHES gave up"))
    }

    @Test(arguments: ["(", "a)(b", "[a", "*", "\\"]) func invalidExpressionThrows(pattern: String) {
        #expect(failure { try TextMatcher(.matches, pattern: pattern, options: []) }.contains("regular expression"))
    }
}
