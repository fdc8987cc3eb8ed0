import Foundation

/// The `[cdnl]` modifiers of a comparison. The raw values are Apple's.
package struct TextOptions: OptionSet, Hashable, Sendable {
    package let rawValue: UInt

    package init(rawValue: UInt) { self.rawValue = rawValue }

    /// The standard library's would run unspecialized for each `[]` in another module.
    package init(arrayLiteral options: TextOptions...) { rawValue = options.reduce(0) { $0 | $1.rawValue } }

    package static let caseInsensitive = TextOptions(rawValue: 1)
    package static let diacriticInsensitive = TextOptions(rawValue: 2)
    package static let normalized = TextOptions(rawValue: 4)
    package static let localeSensitive = TextOptions(rawValue: 8)

    /// Whether texts are folded before they are compared. `[n]` says that they already are.
    package var folds: Bool { !contains(.normalized) && !isDisjoint(with: [.caseInsensitive, .diacriticInsensitive]) }

    /// The form whose UTF-8 bytes decide equality and order under these options.
    package func fold(_ text: String) -> String {
        guard folds else { return text }
        if text.utf8.allSatisfy({ $0 < 0x80 }) { return contains(.caseInsensitive) ? text.lowercased() : text }
        var options: String.CompareOptions = []
        if contains(.caseInsensitive) { options.insert(.caseInsensitive) }
        if contains(.diacriticInsensitive) { options.insert(.diacriticInsensitive) }
        return text.folding(options: options, locale: nil).precomposedStringWithCanonicalMapping
    }
}
