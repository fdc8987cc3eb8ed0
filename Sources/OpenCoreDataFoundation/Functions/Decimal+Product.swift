import Foundation

extension Decimal {
    /// Rounds off the places that a decimal cannot hold, where Foundation's `*` would stop the program.
    static func product(_ left: Decimal, _ right: Decimal) -> Decimal {
        let exponent = left.exponent + right.exponent
        guard exponent < Int8.min, !left.isNaN, !right.isNaN else { return left * right }
        var (exact, digits) = (left.significand.magnitude * right.significand.magnitude, Decimal())
        NSDecimalRound(&digits, &exact, exponent - Int(Int8.min), .plain)
        guard !digits.isZero else { return 0 }
        return Decimal(sign: left.sign == right.sign ? .plus : .minus, exponent: exponent, significand: digits)
    }
}
