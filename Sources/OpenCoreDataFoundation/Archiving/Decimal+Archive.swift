import Foundation

/// Apple's archived form of a decimal: a mantissa of up to eight 16-bit words, lowest first, and a power of ten.
extension Decimal {
    static let archivedClasses: [String] = ["NSDecimalNumberPlaceholder", "NSDecimalNumber", "NSNumber", "NSValue"]

    var archiveNode: ArchiveNode {
        let mantissa = isNaN ? 0 : UInt128(significand.magnitude.description) ?? 0
        let fields: [String: ArchiveNode] = [
            "NS.mantissa": .inline(.data(Data((0..<16).map { UInt8(truncatingIfNeeded: mantissa >> (8 * $0)) }))),
            "NS.mantissa.bo": .integer(1), "NS.length": .integer((128 - mantissa.leadingZeroBitCount + 15) / 16),
            "NS.exponent": .integer(exponent), "NS.negative": .flag(isNaN || self < 0), "NS.compact": .flag(false),
        ]
        return .object(classes: Self.archivedClasses, fields)
    }

    /// Nil when a field is missing or out of range.
    init?(archived object: ArchivedValue) throws {
        func field(_ key: String) throws -> PropertyList? { try object.child(key)?.content }
        guard case .data(let data)? = try field("NS.mantissa"), data.count == 16,
            case .integer(let length)? = try field("NS.length"), (0...8).contains(length),
            case .integer(let exponent)? = try field("NS.exponent"), (-128...127).contains(exponent),
            case .boolean(let isNegative)? = try field("NS.negative")
        else { return nil }
        // A big-endian machine has each word's bytes the other way round.
        let swap = try field("NS.mantissa.bo") == .integer(2) ? 1 : 0
        let bytes = [UInt8](data)
        let mantissa = (0..<2 * Int(length)).reversed().reduce(UInt128(0)) { $0 << 8 | UInt128(bytes[$1 ^ swap]) }
        guard let magnitude = Decimal(string: String(mantissa)) else { return nil }
        // A negative number of no length is how NaN is written.
        self =
            length == 0 && isNegative
            ? .nan : Decimal(sign: isNegative ? .minus : .plus, exponent: Int(exponent), significand: magnitude)
    }
}
