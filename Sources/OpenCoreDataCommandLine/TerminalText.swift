import Foundation

extension Unicode.Scalar {
    /// Whether a terminal would act on this instead of showing it: controls, line breaks and changes of direction.
    package var steersTerminal: Bool {
        value < 0x20 || (0x7F...0x9F).contains(value) || value == 0x2028 || value == 0x2029
            || value > 0x600 && properties.isBidiControl
    }
}

extension String {
    /// The text with whatever would steer a terminal spelt out, as in `\n` and `\u001b`.
    package var escapedForTerminal: String { escaping(\.steersTerminal) }

    /// The number of terminal cells that the escaped text fills.
    package var displayWidth: Int { utf8.allSatisfy { $0 < 0x80 } ? utf8.count : reduce(0) { $0 + $1.displayWidth } }

    /// Spells the chosen scalars, which must be in the basic plane, as JSON does.
    package func escaping(_ isChosen: (Unicode.Scalar) -> Bool) -> String {
        guard unicodeScalars.contains(where: isChosen) else { return self }
        var text = ""
        for scalar in unicodeScalars {
            switch scalar {
            case _ where !isChosen(scalar): text.unicodeScalars.append(scalar)
            case "\n", "\r", "\t", "\"", "\\": text += scalar.escaped(asASCII: true)
            default: text += "\\u" + String(scalar.value + 0x10000, radix: 16).dropFirst()
            }
        }
        return text
    }

    /// The text escaped and, if it is wider than `width`, cut between characters and ended with an ellipsis.
    package func fitted(to width: Int) -> String {
        guard width > 0 else { return "" }
        // Enough for any real characters, and a bound on the work for a huge value or endless combining marks.
        let head = String(unicodeScalars.prefix(width * 16))
        let text = head.escapedForTerminal
        if head.utf8.count == utf8.count, text.displayWidth <= width { return text }
        return text.prefix(cells: width - 1) + "…"
    }

    /// The text escaped and broken into lines of at most `width` cells, after a space where there is one.
    ///
    /// A character that is wider than that gets a line of its own.
    package func wrapped(to width: Int) -> [String] {
        var lines: [String] = []
        for paragraph in split(omittingEmptySubsequences: false, whereSeparator: \.isNewline) {
            var rest = String(paragraph).escapedForTerminal[...]
            repeat {
                var line = rest.prefix(cells: width)
                if line.isEmpty { line = rest.prefix(1) }
                if line.endIndex < rest.endIndex, let space = line.lastIndex(of: " ") { line = line[...space] }
                lines.append(String(line))
                rest = rest[line.endIndex...]
            } while !rest.isEmpty
        }
        return lines
    }

    package func padded(to width: Int, onLeft: Bool = false) -> String {
        let padding = String(repeating: " ", count: Swift.max(0, width - displayWidth))
        return onLeft ? padding + self : self + padding
    }
}

extension Collection<Character> {
    /// The leading characters that fit in so many terminal cells.
    package func prefix(cells: Int) -> SubSequence {
        var used = 0
        return prefix {
            used += $0.displayWidth
            return used <= cells
        }
    }
}

extension Character {
    /// The East Asian wide and full-width blocks of Unicode's annex 11, which Swift has no property for.
    private static let wideRanges: [ClosedRange<UInt32>] = [
        0x1100...0x115F, 0x2329...0x232A, 0x2E80...0x303E, 0x3041...0x3247, 0x3250...0x4DBF, 0x4E00...0xA4CF,
        0xA960...0xA97F, 0xAC00...0xD7A3, 0xF900...0xFAFF, 0xFE10...0xFE19, 0xFE30...0xFE6F, 0xFF01...0xFF60,
        0xFFE0...0xFFE6, 0x16FE0...0x1B2FF, 0x1F200...0x1F2FF, 0x20000...0x3FFFD,
    ]

    /// The number of terminal cells that the character fills, unless it steers the terminal.
    package var displayWidth: Int {
        if isASCII { return 1 }
        let first = unicodeScalars[unicodeScalars.startIndex].properties
        if first.isEmojiPresentation || first.isEmoji && unicodeScalars.contains("\u{FE0F}") { return 2 }
        return unicodeScalars.reduce(0) { $0 + Self.width(of: $1) }
    }

    private static func width(of scalar: Unicode.Scalar) -> Int {
        switch scalar.value {
        // A soft hyphen is a format character that terminals show.
        case 0xAD: 1
        // Hangul vowels and final consonants join the consonant before them.
        case 0x1160...0x11FF, 0xD7B0...0xD7FF: 0
        case _ where [.nonspacingMark, .enclosingMark, .format].contains(scalar.properties.generalCategory): 0
        default: wideRanges.contains { $0.contains(scalar.value) } ? 2 : 1
        }
    }
}
