import Foundation

/// A value as arithmetic sees it: Booleans are 0 and 1, and dates are seconds since 2001.
///
/// A double's NaN stands for an undefined result. A decimal is never NaN.
@usableFromInline package enum Number {
    case integer(Int64)
    case double(Double)
    case decimal(Decimal)

    package static var undefined: Number { .double(.nan) }

    package init(_ decimal: Decimal) { self = decimal.isNaN ? .undefined : .decimal(decimal) }

    init?(_ constant: Constant) {
        switch constant {
        case .boolean(let boolean): self = .integer(boolean ? 1 : 0)
        case .integer(let integer): self = .integer(integer)
        case .double(let double): self = .double(double)
        case .decimal(let decimal): self = Number(decimal)
        case .date(let date): self = .double(date.timeIntervalSinceReferenceDate)
        default: return nil
        }
    }

    /// - Throws: An error that names `purpose` when the constant is not a number.
    init(_ constant: Constant, for purpose: String) throws {
        guard let number = Number(constant) else {
            throw ErrorCode.general.error("\(purpose) needs a number, but was given \(constant.kindName).")
        }
        self = number
    }

    /// An undefined result is nil.
    var constant: Constant {
        switch self {
        case .integer(let integer): .integer(integer)
        case .double(let double): double.isNaN ? .null : .double(double)
        case .decimal(let decimal): .decimal(decimal)
        }
    }

    var isNaN: Bool { constant == .null }

    var date: Constant { isNaN ? .null : .date(Date(timeIntervalSinceReferenceDate: double)) }

    var double: Double {
        switch self {
        case .integer(let integer): Double(integer)
        case .double(let double): double
        // Text gives the nearest double, which NSDecimalNumber's conversion does not.
        case .decimal(let decimal): Double(decimal.description) ?? .nan
        }
    }

    /// The number without its fraction, if that fits 64 bits.
    package var truncated: Int64? {
        switch self {
        case .integer(let integer): integer
        case .double(let double): Int64(exactly: double.rounded(.towardZero))
        // By its digits, since a double holds only 15 of them.
        case .decimal(let decimal): Int64(decimal.description.prefix { $0 != "." })
        }
    }

    /// A double gives its shortest exact spelling, or NaN if a decimal cannot hold it.
    var decimal: Decimal {
        switch self {
        case .integer(let integer): Decimal(integer)
        case .double(let double): Decimal(string: double.description).flatMap { double.isFinite ? $0 : nil } ?? .nan
        case .decimal(let decimal): decimal
        }
    }

    /// Exact for integers and decimals. NaN equals itself and precedes every number, so that sorting is consistent.
    func compare(_ other: Number) -> ComparisonResult {
        switch (self, other) {
        case (.integer(let left), .integer(let right)): return ComparisonResult(left, right)
        case (.decimal, .decimal), (.decimal, .integer), (.integer, .decimal):
            return ComparisonResult(decimal, other.decimal)
        case (.integer(let left), .double(let right)) where Double(left) == right:
            return ComparisonResult(Int128(left), Int128(right))
        case (.double(let left), .integer(let right)) where left == Double(right):
            return ComparisonResult(Int128(left), Int128(right))
        default:
            let (left, right) = (double, other.double)
            guard left.isNaN || right.isNaN else { return ComparisonResult(left, right) }
            return ComparisonResult(left.isNaN ? 0 : 1, right.isNaN ? 0 : 1)
        }
    }
}

extension ComparisonResult {
    init<Value: Comparable>(_ left: Value, _ right: Value) {
        self = left == right ? .orderedSame : left < right ? .orderedAscending : .orderedDescending
    }
}
