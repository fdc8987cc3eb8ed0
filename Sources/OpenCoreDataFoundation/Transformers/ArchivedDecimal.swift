import Foundation

/// A decimal in Apple's archived form. Linux's archiver crashes on `NSDecimalNumber` itself.
final class ArchivedDecimal: NSObject, NSCoding {
    /// Apple writes the first.
    static let archivedNames: [String] = ["NSDecimalNumberPlaceholder", "NSDecimalNumber"]

    let decimal: Decimal

    init(_ decimal: Decimal) { self.decimal = decimal }

    init?(coder: NSCoder) {
        let bytes = coder.withDecodedUnsafeBufferPointer(forKey: "NS.mantissa") { $0.map(Array.init) ?? [] }
        let length = coder.decodeInteger(forKey: "NS.length")
        let isNegative = coder.decodeBool(forKey: "NS.negative")
        guard bytes.count == 16, (0...8).contains(length),
            let exponent = Int8(exactly: coder.decodeInteger(forKey: "NS.exponent"))
        else { return nil }
        let mantissa = bytes.prefix(2 * length).reversed().reduce(UInt128(0)) { $0 << 8 | UInt128($1) }
        guard let magnitude = Decimal(string: String(mantissa)) else { return nil }
        // A negative number of no length is how NaN is written.
        decimal =
            length == 0 && isNegative
            ? .nan : Decimal(sign: isNegative ? .minus : .plus, exponent: Int(exponent), significand: magnitude)
    }

    func encode(with coder: NSCoder) {
        let mantissa = decimal.isNaN ? 0 : UInt128(decimal.significand.magnitude.description) ?? 0
        coder.encode(decimal.exponent, forKey: "NS.exponent")
        coder.encode((128 - mantissa.leadingZeroBitCount + 15) / 16, forKey: "NS.length")
        coder.encode(decimal.isNaN || decimal < 0, forKey: "NS.negative")
        coder.encode(!mantissa.isMultiple(of: 10), forKey: "NS.compact")
        // The byte order of the mantissa: little-endian.
        coder.encode(1, forKey: "NS.mantissa.bo")
        let bytes = (0..<16).map { UInt8(truncatingIfNeeded: mantissa >> (8 * $0)) }
        coder.encodeBytes(bytes, length: bytes.count, forKey: "NS.mantissa")
    }
}
