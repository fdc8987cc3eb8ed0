import Foundation

/// A value from the public edge, classified once so that nothing inside has to cast.
package enum Constant: Hashable, Sendable {
    case null
    case boolean(Bool)
    case integer(Int64)
    case double(Double)
    /// Also holds unsigned integers above `Int64.max`.
    case decimal(Decimal)
    case string(String)
    case date(Date)
    case uuid(UUID)
    case url(URL)
    case data(Data)
    /// An array, an ordered set or a range's two ends.
    case array([Constant])
    case set([Constant])
    /// Anything else: a managed object, an object ID, an entity, a dictionary, a user's own value.
    case object(Opaque)
}

/// Carries a user's value or object through a tree.
///
/// Unchecked because trees only pass it along: it is opened on the queue of the caller that supplied it.
package struct Opaque: Hashable, @unchecked Sendable {
    package let value: Any

    package init(_ value: Any) { self.value = value }

    package static func == (left: Opaque, right: Opaque) -> Bool {
        if let left = left.value as? AnyHashable, let right = right.value as? AnyHashable { return left == right }
        guard type(of: left.value) is AnyClass, type(of: right.value) is AnyClass else { return false }
        return left.value as AnyObject === right.value as AnyObject
    }

    package func hash(into hasher: inout Hasher) { hasher.combine(value as? AnyHashable) }
}
