import Foundation
import OpenCoreDataFoundation

/// The comparators that Foundation supplies only on Apple's platforms.
extension String.StandardComparator {
    /// As the Finder sorts: numbers by their value, and without regard to case.
    public static var localizedStandard: String.StandardComparator {
        String.StandardComparator([.numeric, .caseInsensitive, .widthInsensitive, .forcedOrdering])
    }

    /// As a dictionary sorts.
    public static var localized: String.StandardComparator {
        String.StandardComparator([.caseInsensitive, .diacriticInsensitive, .forcedOrdering])
    }

    var collation: TextCollation {
        var forward = self
        forward.order = .forward
        return forward == .lexical ? .binary : forward == .localized ? .localized : .localizedStandard
    }

    /// Foundation has no initializer for this, so the options are written into a copy of its only comparator.
    private init(_ options: String.CompareOptions) {
        self = .lexical
        guard let member = StoredMember.all(of: Self.self)?.first(where: { $0.type == String.CompareOptions.self })
        else {
            preconditionFailure("Foundation's string comparator no longer holds options.")
        }
        withUnsafeMutableBytes(of: &self) {
            $0.storeBytes(of: options, toByteOffset: member.offset, as: String.CompareOptions.self)
        }
    }
}
