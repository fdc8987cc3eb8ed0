import Foundation
import OpenCoreDataFoundation

/// A value as stores hold it. The attribute's type says what it means.
///
/// Booleans are integers, dates are reals (seconds since 2001), URIs are text, and UUIDs and transformables are bytes.
/// Equality and hashing are by content: numbers of different cases can be equal, and text compares by its bytes.
package enum Value: Sendable {
    case null
    case integer(Int64)
    case real(Double)
    case decimal(Decimal)
    case text(String)
    case bytes(Data)
    /// Bytes that the store keeps in a file of this name, and reads on request.
    case external(String)
    case object(ObjectKey)

    package var isNull: Bool {
        guard case .null = self else { return false }
        return true
    }

    /// The number as a double, or nil for anything else.
    package var double: Double? {
        switch self {
        case .integer(let integer): Double(integer)
        case .real(let real): real
        // Through text, because NSDecimalNumber's own conversion is not correctly rounded.
        case .decimal(let decimal): Double(decimal.description) ?? .nan
        default: nil
        }
    }

    /// The number as a decimal, or nil for anything else. A double gives its shortest exact spelling.
    package var decimal: Decimal? {
        switch self {
        case .integer(let integer): Decimal(integer)
        case .real(let real): real.isFinite ? Decimal(string: real.description) : nil
        case .decimal(let decimal): decimal
        default: nil
        }
    }
}

extension Value: Hashable {
    /// A total order like SQLite's: nil, then numbers by exact value, text, bytes and objects.
    package func compare(_ other: Value, collation: TextCollation = .binary) -> ComparisonResult {
        switch (self, other) {
        case (.integer(let left), .integer(let right)): return Self.order(left, right)
        case (.real(let left), .real(let right)): return Self.order(real: left, right)
        case (.integer(let left), .real(let right)): return Self.order(left, real: right)
        case (.real, .integer), (.real, .decimal), (.integer, .decimal): return other.compare(self).reversed
        case (.decimal(let left), .decimal(let right)): return Self.order(left, right)
        case (.decimal(let left), .integer(let right)): return Self.order(left, Decimal(right))
        case (.decimal, .real(let right)): return Self.order(real: double ?? .nan, right)
        case (.text(let left), .text(let right)): return collation.compare(left, right)
        case (.external(let left), .external(let right)): return Self.order(left, right)
        case (.bytes(let left), .bytes(let right)):
            if left == right { return .orderedSame }
            return left.lexicographicallyPrecedes(right) ? .orderedAscending : .orderedDescending
        case (.object(let left), .object(let right)): return Self.order(left.rank, right.rank)
        default: return Self.order(classRank, other.classRank)
        }
    }

    package static func == (left: Value, right: Value) -> Bool { left.compare(right) == .orderedSame }

    package func hash(into hasher: inout Hasher) {
        switch self {
        case .null: hasher.combine(0)
        case .integer, .real, .decimal: hasher.combine(double.flatMap { $0.isNaN ? nil : $0 })
        case .text(var text), .external(var text): text.withUTF8 { hasher.combine(bytes: UnsafeRawBufferPointer($0)) }
        case .bytes(let data): hasher.combine(data)
        case .object(let key): hasher.combine(key.number)
        }
    }

    private var classRank: Int {
        switch self {
        case .null: 0
        case .integer, .real, .decimal: 1
        case .text: 2
        case .bytes: 3
        case .external: 4
        case .object: 5
        }
    }

    private static func order<Item: Comparable>(_ left: Item, _ right: Item) -> ComparisonResult {
        left < right ? .orderedAscending : right < left ? .orderedDescending : .orderedSame
    }

    /// NaN comes before every number, so that sorting stays consistent.
    private static func order(real left: Double, _ right: Double) -> ComparisonResult {
        left.isNaN || right.isNaN ? order(left.isNaN ? 0 : 1, right.isNaN ? 0 : 1) : order(left, right)
    }

    /// Exact, where converting the integer would make 2⁵³ + 1 equal to 2⁵³.
    private static func order(_ integer: Int64, real: Double) -> ComparisonResult {
        guard let whole = Int64(exactly: real.rounded(.down)) else {
            return real > 0 ? .orderedAscending : .orderedDescending
        }
        return integer == whole ? order(real.rounded(.down), real) : order(integer, whole)
    }
}

extension ComparisonResult {
    package var reversed: ComparisonResult {
        switch self {
        case .orderedAscending: .orderedDescending
        case .orderedDescending: .orderedAscending
        case .orderedSame: .orderedSame
        }
    }
}
