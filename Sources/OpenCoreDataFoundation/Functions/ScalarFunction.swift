import Foundation

/// A function of one or two numbers, or of a text. Fetches in memory, SQLite and `evaluate(with:)` all compute it here.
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

    package var takesText: Bool { self == .uppercase || self == .lowercase || self == .canonical || self == .length }

    /// Applies a function of numbers. One that takes a single argument ignores `right`.
    ///
    /// - Returns: NaN when the result is undefined, as for a division by zero.
    /// - Throws: An error when integer arithmetic overflows.
    package func calculate(_ left: Number, _ right: Number) throws -> Number {
        switch (self, left) {
        case (.divide, _) where right.compare(.integer(0)) == .orderedSame: .undefined
        case (.add, _), (.subtract, _), (.multiply, _), (.divide, _): try arithmetic(left, right)
        case (.absolute, _):
            left.compare(.integer(0)) == .orderedAscending ? try Self.subtract.arithmetic(.integer(0), left) : left
        case (.floor, .integer), (.ceiling, .integer), (.truncate, .integer): left
        case (.floor, _): .double(left.double.rounded(.down))
        case (.ceiling, _): .double(left.double.rounded(.up))
        case (.truncate, _): .double(left.double.rounded(.towardZero))
        case (.power, _): .double(pow(left.double, right.double))
        case (.squareRoot, _): .double(left.double.squareRoot())
        case (.logarithm, _): .double(log10(left.double))
        case (.naturalLogarithm, _): .double(log(left.double))
        case (.exponential, _): .double(exp(left.double))
        default: calculate(integers: left.truncated, right.truncated).map(Number.integer) ?? .undefined
        }
    }

    /// Applies `uppercase`, `lowercase` or `canonical`.
    package func transform(_ text: String) -> String {
        switch self {
        case .uppercase: text.uppercased()
        case .lowercase: text.lowercased()
        default: TextOptions([.caseInsensitive, .diacriticInsensitive]).fold(text)
        }
    }

    /// The result of `length`. It counts UTF-16 code units, as `NSString` does.
    package static func length(of text: String) -> Int64 { Int64(text.utf16.count) }

    /// Two integers give an integer, a decimal on either side gives a decimal, and anything else gives a double.
    private func arithmetic(_ left: Number, _ right: Number) throws -> Number {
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
            return Number(combine(left.decimal, right.decimal, multiply: Decimal.product, divide: /))
        default: return .double(combine(left.double, right.double, multiply: *, divide: /))
        }
    }

    private func combine<Term: AdditiveArithmetic>(
        _ left: Term, _ right: Term, multiply: (Term, Term) -> Term, divide: (Term, Term) -> Term
    ) -> Term {
        switch self {
        case .add: left + right
        case .subtract: left - right
        case .multiply: multiply(left, right)
        default: divide(left, right)
        }
    }

    private func calculate(integers left: Int64?, _ right: Int64?) -> Int64? {
        guard let left, let right else { return nil }
        return switch self {
        case .modulus where right != 0: left.remainderReportingOverflow(dividingBy: right).partialValue
        case .bitwiseAnd: left & right
        case .bitwiseOr: left | right
        case .bitwiseXor: left ^ right
        case .leftShift: left << right
        case .rightShift: left >> right
        case .complement: ~left
        default: nil
        }
    }
}
