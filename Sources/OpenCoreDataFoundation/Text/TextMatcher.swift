import Foundation

/// Tests texts against one pattern. Memory and SQLite share it, so that they agree.
package struct TextMatcher: Sendable {
    private enum Test: Sendable {
        case nothing
        case prefix([UInt8])
        case suffix([UInt8])
        case infix([UInt8])
        case wildcards(WildcardPattern)
        case expression(NSRegularExpression)
    }

    private let test: Test
    private let folding: TextOptions

    /// - Throws: An error when the pattern of `MATCHES` is not a regular expression.
    package init(_ operation: TextOperation, pattern: String, options: TextOptions) throws {
        // Folding the case of a regular expression would turn \D into \d, so ICU ignores case itself.
        folding = operation == .matches ? options.subtracting(.caseInsensitive) : options
        let pattern = folding.fold(pattern)
        switch operation {
        case .beginsWith: test = pattern.isEmpty ? .nothing : .prefix(Array(pattern.utf8))
        case .endsWith: test = pattern.isEmpty ? .nothing : .suffix(Array(pattern.utf8))
        case .contains: test = pattern.isEmpty ? .nothing : .infix(Array(pattern.utf8))
        case .like: test = .wildcards(WildcardPattern(pattern))
        case .matches:
            let ignoresCase = options.folds && options.contains(.caseInsensitive)
            test = .expression(try Self.wholeTextExpression(pattern, ignoresCase: ignoresCase))
        }
    }

    /// - Throws: An error when ICU gives up on a regular expression.
    package func matches(_ text: String) throws -> Bool {
        var text = folding.fold(text)
        switch test {
        case .nothing: return false
        case .prefix(let bytes): return text.utf8.starts(with: bytes)
        case .suffix(let bytes): return text.utf8.suffix(bytes.count).elementsEqual(bytes)
        case .infix(let bytes): return text.withUTF8 { Self.find(bytes, in: $0) }
        case .wildcards(let pattern): return pattern.matches(text)
        case .expression(let expression):
            let range = NSRange(location: 0, length: text.utf16.count)
            guard let result = expression.firstMatch(in: text, options: .anchored, range: range) else {
                throw ErrorCode.general.error(
                    "MATCHES gave up, because its pattern backtracks too much on one of the texts. "
                        + "Avoid nested repetition such as (a+)+, or make it possessive, as in (a++)+.")
            }
            return result.range(at: expression.numberOfCaptureGroups).location == NSNotFound
        }
    }

    private static func find(_ bytes: [UInt8], in text: UnsafeBufferPointer<UInt8>) -> Bool {
        guard let start = text.baseAddress, bytes.count <= text.count else { return false }
        let first = bytes[0]
        return (0...text.count - bytes.count).contains {
            start[$0] == first && memcmp(start + $0, bytes, bytes.count) == 0
        }
    }

    /// An expression that matches every text: by the pattern if it can, and otherwise by a last, empty group.
    ///
    /// ICU stops after too many steps, and Foundation reports that as no match, without even `internalError`. With an
    /// alternative that cannot fail, no match can only mean that it stopped.
    private static func wholeTextExpression(_ pattern: String, ignoresCase: Bool) throws -> NSRegularExpression {
        func compile(_ source: String) -> NSRegularExpression? {
            try? NSRegularExpression(
                pattern: source, options: [.dotMatchesLineSeparators, ignoresCase ? .caseInsensitive : []])
        }
        // Alone first, because the group around it would make "a)(b" valid.
        if pattern.isEmpty || compile(pattern) != nil {
            // A pattern may end inside a \Q quotation or a comment, which would swallow the closing parenthesis.
            for ending in ["", "\\E", "\n"] {
                if let expression = compile("(?:\(pattern)\(ending))\\z|()") { return expression }
            }
        }
        throw ErrorCode.formatting.error("The pattern of MATCHES is not a valid ICU regular expression.")
    }
}
