import Foundation
import OpenCoreDataSchema

/// Apple's layout keeps a decimal as a number: an integer where it can, and otherwise the nearest double, of which 15
/// significant digits are read. `DigitTable` keeps the decimals that need more.
enum StoredDecimal {
    private static let shortLimit: Decimal = 1_000_000_000_000_000

    /// How Apple's framework stores NaN. Rows and groups keep it, and functions and totals take it for nil.
    static let notANumber: String = "NaN"

    /// Of two decimals, the greater never gets the smaller number. Searches by an index rely on that.
    static func value(of decimal: Decimal) -> Value {
        guard !decimal.isNaN else { return .text(notANumber) }
        let text = decimal.description
        if let integer = Int64(text) { return .integer(integer) }
        guard let real = Double(text) else { return .null }
        // From 2⁵³ on, the nearest double can lie beyond the next integer.
        return abs(real) < 0x1p53 ? .real(real) : Int64(text.prefix { $0 != "." }).map(Value.integer) ?? .real(real)
    }

    /// Nil when the number is beyond what a `Decimal` holds.
    static func decimal(from real: Double) -> Decimal? {
        // Most values are short already, and formatting is slow. The sixteenth character is the point.
        let isShort = real.description.utf8.count <= 16
        return Value.real(isShort ? real : Double(String(format: "%.14e", real)) ?? real).decimal
    }

    /// Whether the column gives the decimal back as it is.
    static func fits(_ decimal: Decimal) -> Bool {
        guard !decimal.isNaN, abs(decimal.exponent) > 100 || decimal.significand.magnitude >= shortLimit else {
            return true
        }
        let stored = value(of: decimal)
        guard case .real(let real) = stored else { return stored.decimal == decimal }
        // SQLite stores a whole double as an integer, which is then read without rounding.
        return Int64(exactly: real).map { Decimal($0) } ?? Self.decimal(from: real) == decimal
    }
}
