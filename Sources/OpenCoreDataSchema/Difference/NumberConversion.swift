import Foundation

extension AttributeType {
    /// Whether an attribute can take this type in place of another and leave its stored values as they are.
    package func keepsValues(of other: AttributeType) -> Bool {
        switch (other, self) {
        case (.integer16, .integer32), (.integer16, .integer64), (.integer32, .integer64), (.float, .double): true
        default: self == other
        }
    }

    /// Whether every number of another type fits this one. Rounding to the nearest Double or Float counts as fitting.
    func fitsEveryValue(of other: AttributeType) -> Bool {
        keepsValues(of: other) || self == .double || other == .boolean || other.isInteger && !isInteger
    }

    /// The values of an integer type.
    package var integerRange: ClosedRange<Int64> {
        switch self {
        case .boolean: 0...1
        case .integer16: Int64(Int16.min)...Int64(Int16.max)
        case .integer32: Int64(Int32.min)...Int64(Int32.max)
        default: Int64.min...Int64.max
        }
    }
}

extension Value {
    /// A stored number as an attribute of another type holds it. Nil if it does not fit, or is no number.
    package func converted(from old: AttributeType, to new: AttributeType) -> Value? {
        guard let double else { return nil }
        if old == .boolean { return Value.integer(double == 0 ? 0 : 1).converted(from: .integer16, to: new) }
        switch new {
        case .double:
            return .real(double)
        case .float:
            return nearestFloat.flatMap { $0.isFinite || !double.isFinite ? .real(Double($0)) : nil }
        case .decimal:
            // A Float's 0.1 is stored as the double 0.10000000149011612, whose further digits nobody gave it.
            let isFloat = old == .float && Float(exactly: double) != nil && double.isFinite
            guard let decimal = isFloat ? Decimal(string: Float(double).description) : decimal else { return nil }
            return isFloat || Value.decimal(decimal) == self ? .decimal(decimal) : nil
        default:
            return truncatedInteger.flatMap {
                new.integerRange.contains($0) && .integer($0) == self ? .integer($0) : nil
            }
        }
    }

    /// Not by way of a double, which would round twice.
    private var nearestFloat: Float? {
        switch self {
        case .integer(let integer): Float(integer)
        case .real(let real): Float(real)
        case .decimal(let decimal): Float(decimal.description)
        default: nil
        }
    }
}
