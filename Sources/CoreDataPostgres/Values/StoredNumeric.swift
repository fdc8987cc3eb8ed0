import Foundation

/// The binary form of `numeric`: four 16-bit words for the number of digits, the weight of the first, the sign and
/// the scale, and then the digits in base 10,000.
enum StoredNumeric {
    private static let negative: Int = 0x4000

    /// The decimal must be a number.
    static func words(of decimal: Decimal) -> [Int16] {
        let parts = decimal.magnitude.description.utf8.split(separator: UInt8(ascii: "."))
        let (whole, fraction) = (parts[0].map { Int($0 - 48) }, parts.dropFirst().joined().map { Int($0 - 48) })
        let leading = repeatElement(0, count: (4 - whole.count % 4) % 4)
        let figures = leading + whole + fraction + repeatElement(0, count: (4 - fraction.count % 4) % 4)
        let digits = stride(from: 0, to: figures.count, by: 4).map { figures[$0..<$0 + 4].reduce(0) { $0 * 10 + $1 } }
        let header = [digits.count, (leading.count + whole.count) / 4 - 1, decimal < 0 ? negative : 0, fraction.count]
        return (header + digits).map(Int16.init(truncatingIfNeeded:))
    }

    /// Nil for NaN, an infinity, and a number beyond the range of `Decimal`.
    static func decimal(from bytes: UnsafeRawBufferPointer) -> Decimal? {
        let words = (0..<bytes.count / 2).map {
            Int(Int16(bigEndian: bytes.loadUnaligned(fromByteOffset: 2 * $0, as: Int16.self)))
        }
        guard words.count >= 4, words[2] == 0 || words[2] == negative else { return nil }
        let padded: String = words[4...].map { String(10_000 + $0).dropFirst() }.joined()
        var figures: Substring = padded.drop { $0 == "0" }
        var exponent = 4 * (words[1] + 1 - words[0])
        while figures.last == "0" { (figures, exponent) = (figures.dropLast(), exponent + 1) }
        // The largest decimals need zeros among their figures, since the exponent has only a byte.
        if exponent > Int8.max {
            figures += String(repeating: "0", count: exponent - Int(Int8.max))
            exponent = Int(Int8.max)
        }
        return figures.isEmpty ? 0 : Decimal(string: "\(words[2] == 0 ? "" : "-")\(figures)e\(exponent)")
    }
}
