import Foundation
import OpenCoreDataFoundation

/// The nodes that `#Predicate` accepts everywhere, and Foundation supplies only on Apple's platforms.
extension PredicateExpressions {
    /// `localizedStandardContains`, which ignores case and accents. No text contains the empty one.
    public struct StringLocalizedStandardContains<Root: PredicateExpression, Other: PredicateExpression>:
        PredicateExpression
    where Root.Output: StringProtocol, Other.Output: StringProtocol {
        let root: Root
        let other: Other

        /// Gives the store's answer.
        public func evaluate(_ bindings: PredicateBindings) throws -> Bool {
            try TextMatcher(.contains, pattern: String(other.evaluate(bindings)), options: .searching)
                .matches(String(root.evaluate(bindings)))
        }
    }

    /// `caseInsensitiveCompare` or `localizedCompare`.
    public struct StringCompare<Root: PredicateExpression, Other: PredicateExpression>: PredicateExpression
    where Root.Output: StringProtocol, Other.Output: StringProtocol {
        let root: Root
        let other: Other
        let isLocalized: Bool

        /// Gives the order in which a fetch would sort the two.
        public func evaluate(_ bindings: PredicateBindings) throws -> ComparisonResult {
            try (isLocalized ? TextCollation.localized : .caseInsensitive)
                .compare(String(root.evaluate(bindings)), String(other.evaluate(bindings)))
        }
    }

    /// For the macro.
    public static func build_localizedStandardContains<Root, Other>(_ root: Root, _ other: Other)
        -> StringLocalizedStandardContains<Root, Other>
    {
        StringLocalizedStandardContains(root: root, other: other)
    }

    /// For the macro.
    public static func build_caseInsensitiveCompare<Root, Other>(_ root: Root, _ other: Other)
        -> StringCompare<Root, Other>
    {
        StringCompare(root: root, other: other, isLocalized: false)
    }

    /// For the macro.
    public static func build_localizedCompare<Root, Other>(_ root: Root, _ other: Other) -> StringCompare<Root, Other> {
        StringCompare(root: root, other: other, isLocalized: true)
    }
}

extension PredicateExpressions.StringLocalizedStandardContains: Codable where Root: Codable, Other: Codable {}

extension PredicateExpressions.StringLocalizedStandardContains: Sendable where Root: Sendable, Other: Sendable {}

extension PredicateExpressions.StringLocalizedStandardContains: StandardPredicateExpression
where Root: StandardPredicateExpression, Other: StandardPredicateExpression {}

extension PredicateExpressions.StringCompare: Codable where Root: Codable, Other: Codable {}

extension PredicateExpressions.StringCompare: Sendable where Root: Sendable, Other: Sendable {}

extension PredicateExpressions.StringCompare: StandardPredicateExpression
where Root: StandardPredicateExpression, Other: StandardPredicateExpression {}

extension PredicateExpressions.StringLocalizedStandardContains: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.combine(root, other) { .test($0.compared(.contains, to: $1, .searching)) }
    }
}

extension PredicateExpressions.StringCompare: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        guard !isLocalized else { throw Term.Unsupported() }
        return try reader.combine(root, other) { .order($0, $1, .caseInsensitive) }
    }
}

extension TextOptions {
    fileprivate static let searching: TextOptions = [.caseInsensitive, .diacriticInsensitive]
}
