import Foundation

extension Constant {
    /// Equality as predicates see it: numbers by value, text by its folded bytes, and objects by their identity.
    func isEquivalent(to other: Constant, options: TextOptions = []) -> Bool {
        switch (self, other) {
        case (.null, .null): return true
        case (.string(let left), .string(let right)):
            return options.fold(left).utf8.elementsEqual(options.fold(right).utf8)
        case (.array(let left), .array(let right)):
            return left.elementsEqual(right) { $0.isEquivalent(to: $1, options: options) }
        case (.set(let left), .set(let right)), (.set(let left), .array(let right)),
            (.array(let left), .set(let right)):
            return Set(left.map(Equivalence.init)) == Set(right.map(Equivalence.init))
        case (.object(let left), .object(let right)):
            if let left = left.identity, let right = right.identity { return left == right }
            if let left = dictionary, let right = other.dictionary {
                return left.entries.isEquivalent(to: right.entries)
            }
            return left == right
        default: return scalarOrder(other, collation: .binary) == .orderedSame
        }
    }

    /// The order of two values, with nil first.
    ///
    /// - Throws: An error when the values have no order, as a string and a number have none.
    func compare(_ other: Constant, collation: TextCollation = .binary) throws -> ComparisonResult {
        switch (self, other) {
        case (.null, .null): return .orderedSame
        case (.null, _): return .orderedAscending
        case (_, .null): return .orderedDescending
        case (.object(let left), .object(let right)):
            if let order = (left.value as? any PredicateOrdered)?.predicateOrder(against: right.value) { return order }
            if let order = (left.value as? any Comparable)?.order(against: right.value) { return order }
        default: if let order = scalarOrder(other, collation: collation) { return order }
        }
        throw ErrorCode.general.error("There is no order between \(kindName) and \(other.kindName).")
    }

    private func scalarOrder(_ other: Constant, collation: TextCollation) -> ComparisonResult? {
        switch (self, other) {
        case (.string(let left), .string(let right)): return collation.compare(left, right)
        case (.url(let left), .url(let right)): return collation.compare(left.absoluteString, right.absoluteString)
        case (.uuid(let left), .uuid(let right)): return ComparisonResult(left, right)
        case (.data(let left), .data(let right)):
            return left == right
                ? .orderedSame : left.lexicographicallyPrecedes(right) ? .orderedAscending : .orderedDescending
        default:
            guard let left = Number(self), let right = Number(other) else { return nil }
            return left.compare(right)
        }
    }
}

/// A constant that hashes and compares as `isEquivalent(to:)` does.
struct Equivalence: Hashable {
    let value: Constant

    init(_ value: Constant) { self.value = value }

    static func == (left: Equivalence, right: Equivalence) -> Bool { left.value.isEquivalent(to: right.value) }

    func hash(into hasher: inout Hasher) {
        switch value {
        case .null, .array, .set: break
        case .string, .uuid, .data: hasher.combine(value)
        case .url(let url): hasher.combine(url.absoluteString)
        case .boolean, .integer, .double, .decimal, .date:
            if let double = Number(value)?.double, !double.isNaN { hasher.combine(double) }
        case .object(let opaque):
            if let identity = opaque.identity {
                hasher.combine(identity)
            } else if value.dictionary == nil {
                hasher.combine(opaque)
            }
        }
    }
}

extension [Constant] {
    /// The first of each group of equivalent values, in their order.
    var distinct: [Constant] {
        var seen: Set<Equivalence> = []
        return filter { seen.insert(Equivalence($0)).inserted }
    }
}

extension Opaque {
    fileprivate var identity: AnyHashable? { (value as? any PredicateIdentity)?.predicateIdentity }
}

extension KeyedCollection {
    fileprivate var entries: Constant { .set(pairs.map { .array([Constant($0.key), Constant($0.value)]) }) }
}

/// A value that predicates compare by a stand-in, so that a managed object equals its object ID.
///
/// A value that gets a new stand-in must tell `PredicateIdentityChanges`.
package protocol PredicateIdentity {
    var predicateIdentity: AnyHashable { get }
}

/// A value whose order in predicates says more than `<` and `==` can.
package protocol PredicateOrdered {
    func predicateOrder(against other: Any) -> ComparisonResult?
}

extension Comparable {
    fileprivate func order(against other: Any) -> ComparisonResult? {
        (other as? Self).map { ComparisonResult(self, $0) }
    }
}
