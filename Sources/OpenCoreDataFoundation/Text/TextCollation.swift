import Foundation

/// An order on text. The raw values are the selectors that sort descriptors name.
package enum TextCollation: String, CaseIterable, Sendable {
    /// UTF-8 byte order, which is what a database index holds.
    case binary = "compare:"
    case caseInsensitive = "caseInsensitiveCompare:"
    case localized = "localizedCompare:"
    case localizedCaseInsensitive = "localizedCaseInsensitiveCompare:"
    case localizedStandard = "localizedStandardCompare:"

    package func compare(_ left: String, _ right: String) -> ComparisonResult {
        switch self {
        case .binary:
            if left.utf8.elementsEqual(right.utf8) { return .orderedSame }
            return left.utf8.lexicographicallyPrecedes(right.utf8) ? .orderedAscending : .orderedDescending
        case .caseInsensitive:
            let options = TextOptions.caseInsensitive
            return TextCollation.binary.compare(options.fold(left), options.fold(right))
        case .localized: return left.localizedCompare(right)
        case .localizedCaseInsensitive: return left.localizedCaseInsensitiveCompare(right)
        case .localizedStandard: return left.localizedStandardCompare(right)
        }
    }
}
