import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A function of single values. Memory and SQLite share `apply`, so that they agree.
///
/// The raw values are the names of Apple's expression functions.
package enum ScalarFunction: String, CaseIterable, Sendable {
    case add = "add:to:"
    case subtract = "from:subtract:"
    case multiply = "multiply:by:"
    case divide = "divide:by:"
    case modulus = "modulus:by:"
    case power = "raise:toPower:"
    case squareRoot = "sqrt:"
    case logarithm = "log:"
    case naturalLogarithm = "ln:"
    case exponential = "exp:"
    case floor = "floor:"
    case ceiling = "ceiling:"
    case truncate = "trunc:"
    case absolute = "abs:"
    case bitwiseAnd = "bitwiseAnd:with:"
    case bitwiseOr = "bitwiseOr:with:"
    case bitwiseXor = "bitwiseXor:with:"
    case leftShift = "leftshift:by:"
    case rightShift = "rightshift:by:"
    case complement = "onesComplement:"
    case uppercase = "uppercase:"
    case lowercase = "lowercase:"
    case canonical = "canonical:"
    case length = "length:"

    package var argumentCount: Int { rawValue.utf8.count { $0 == UInt8(ascii: ":") } }

    package var takesText: Bool { [.uppercase, .lowercase, .canonical, .length].contains(self) }

    package func resultType(of types: [AttributeType]) -> AttributeType {
        switch self {
        case .add where types.count(where: { $0 == .date }) == 1: .date
        case .subtract where types.first == .date && types.last != .date: .date
        case .add, .subtract, .multiply, .divide, .absolute: .arithmetic(of: types)
        case .floor, .ceiling, .truncate: types.allSatisfy(\.isInteger) ? .integer64 : .double
        case .power, .squareRoot, .logarithm, .naturalLogarithm, .exponential: .double
        case .modulus, .bitwiseAnd, .bitwiseOr, .bitwiseXor, .leftShift, .rightShift, .complement, .length: .integer64
        case .uppercase, .lowercase, .canonical: .string
        }
    }

    /// Nil when an argument is nil or the result is undefined, as for a division by zero.
    ///
    /// - Throws: An error when integer arithmetic overflows.
    package func apply(_ arguments: [Value]) throws -> Value {
        guard let first = arguments.first, let last = arguments.last, !first.isNull, !last.isNull else { return .null }
        switch self {
        case .add, .subtract, .multiply, .divide: return try arithmetic(first, last)
        case .absolute:
            return first.compare(.integer(0)) == .orderedAscending
                ? try Self.subtract.apply([.integer(0), first]) : first
        case .floor: return Self.rounded(first, .down)
        case .ceiling: return Self.rounded(first, .up)
        case .truncate: return Self.rounded(first, .towardZero)
        case .power: return Self.real(last.double.flatMap { exponent in first.double.map { pow($0, exponent) } })
        case .squareRoot: return Self.real(first.double?.squareRoot())
        case .logarithm: return Self.real(first.double.map(log10))
        case .naturalLogarithm: return Self.real(first.double.map(log))
        case .exponential: return Self.real(first.double.map(exp))
        case .modulus: return Self.whole(first, last) { $1 == 0 ? nil : $1 == -1 ? 0 : $0 % $1 }
        case .bitwiseAnd: return Self.whole(first, last) { $0 & $1 }
        case .bitwiseOr: return Self.whole(first, last) { $0 | $1 }
        case .bitwiseXor: return Self.whole(first, last) { $0 ^ $1 }
        case .leftShift: return Self.whole(first, last) { $0 << $1 }
        case .rightShift: return Self.whole(first, last) { $0 >> $1 }
        case .complement: return Self.whole(first, last) { integer, _ in ~integer }
        case .uppercase: return Self.text(first) { .text($0.uppercased()) }
        case .lowercase: return Self.text(first) { .text($0.lowercased()) }
        case .canonical:
            return Self.text(first) { .text(TextOptions([.caseInsensitive, .diacriticInsensitive]).fold($0)) }
        case .length:
            if case .bytes(let data) = first { return .integer(Int64(data.count)) }
            return Self.text(first) { .integer(Int64($0.utf16.count)) }
        }
    }

    private func arithmetic(_ left: Value, _ right: Value) throws -> Value {
        if self == .divide, right == .integer(0) { return .null }
        switch (left, right) {
        case (.integer(let left), .integer(let right)):
            let (result, overflow) =
                switch self {
                case .add: left.addingReportingOverflow(right)
                case .subtract: left.subtractingReportingOverflow(right)
                case .multiply: left.multipliedReportingOverflow(by: right)
                default: left.dividedReportingOverflow(by: right)
                }
            guard !overflow else {
                throw ErrorCode.general.error("The result of \(rawValue) does not fit a 64-bit integer.")
            }
            return .integer(result)
        case (.decimal, _), (_, .decimal):
            guard let left = left.decimal, let right = right.decimal else { return .null }
            let result = combine(left, right, multiply: Decimal.product, divide: /)
            return result.isNaN ? .null : .decimal(result)
        default:
            guard let left = left.double, let right = right.double else { return .null }
            return Self.real(combine(left, right, multiply: *, divide: /))
        }
    }

    private func combine<Number: AdditiveArithmetic>(
        _ left: Number, _ right: Number, multiply: (Number, Number) -> Number, divide: (Number, Number) -> Number
    ) -> Number {
        switch self {
        case .add: left + right
        case .subtract: left - right
        case .multiply: multiply(left, right)
        default: divide(left, right)
        }
    }

    private static func real(_ number: Double?) -> Value { number.flatMap { $0.isNaN ? nil : .real($0) } ?? .null }

    private static func rounded(_ value: Value, _ rule: FloatingPointRoundingRule) -> Value {
        if case .integer = value { return value }
        return real(value.double?.rounded(rule))
    }

    private static func whole(_ left: Value, _ right: Value, _ operation: (Int64, Int64) -> Int64?) -> Value {
        guard let left = left.truncatedInteger, let right = right.truncatedInteger else { return .null }
        return operation(left, right).map(Value.integer) ?? .null
    }

    private static func text(_ value: Value, _ transform: (String) -> Value) -> Value {
        guard case .text(let text) = value else { return .null }
        return transform(text)
    }
}
