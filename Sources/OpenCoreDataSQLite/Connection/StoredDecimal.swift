import Foundation
import OpenCoreDataSchema

/// Apple's layout keeps a decimal as a number: an integer where it can, and otherwise the 15 significant digits that
/// a double holds reliably.
enum StoredDecimal {
    static func value(of decimal: Decimal) -> Value {
        guard !decimal.isNaN else { return .null }
        let text = decimal.description
        return Int64(text).map(Value.integer) ?? Double(text).map { .real(rounded($0)) } ?? .null
    }

    /// Nil when the number is beyond what a `Decimal` holds.
    static func decimal(from real: Double) -> Decimal? { Value.real(rounded(real)).decimal }

    /// The decimal as it is read after being stored.
    static func roundTrip(_ decimal: Decimal) -> Decimal? {
        let stored = value(of: decimal)
        guard case .real(let real) = stored else { return stored.decimal }
        return Self.decimal(from: real)
    }

    private static func rounded(_ real: Double) -> Double {
        // Most values are short already, and formatting is slow. The sixteenth character is the point.
        real.description.utf8.count <= 16 ? real : Double(String(format: "%.14e", real)) ?? real
    }
}
