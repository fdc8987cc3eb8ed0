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
    /// An array or an ordered set.
    case array([Constant])
    case set([Constant])
    /// Anything else: a managed object, an object ID, an entity, a dictionary, a range, a user's own value.
    case object(Opaque)

    /// Equality of case and content. Strings are equal only if their bytes are, as in a store.
    package static func == (left: Constant, right: Constant) -> Bool {
        switch (left, right) {
        case (.null, .null): true
        case (.boolean(let left), .boolean(let right)): left == right
        case (.integer(let left), .integer(let right)): left == right
        case (.double(let left), .double(let right)): left == right
        case (.decimal(let left), .decimal(let right)): left == right
        case (.string(let left), .string(let right)): left.utf8.elementsEqual(right.utf8)
        case (.date(let left), .date(let right)): left == right
        case (.uuid(let left), .uuid(let right)): left == right
        case (.url(let left), .url(let right)): left == right
        case (.data(let left), .data(let right)): left == right
        case (.array(let left), .array(let right)), (.set(let left), .set(let right)): left == right
        case (.object(let left), .object(let right)): left == right
        default: false
        }
    }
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
