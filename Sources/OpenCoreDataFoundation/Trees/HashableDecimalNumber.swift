import Foundation

/// A decimal number that can be put in a set. On Linux, hashing an `NSDecimalNumber` crashes.
///
/// Unchecked as its superclass is; it adds no state.
final class HashableDecimalNumber: NSDecimalNumber, @unchecked Sendable {
    override var hash: Int { decimalValue.hashValue }

    override init(decimal: Decimal) { super.init(decimal: decimal) }

    required init?(coder: NSCoder) { super.init(coder: coder) }
    required convenience init(floatLiteral value: Double) { self.init(decimal: Decimal(value)) }
    required convenience init(booleanLiteral value: Bool) { self.init(decimal: value ? 1 : 0) }
    required convenience init(integerLiteral value: Int) { self.init(decimal: Decimal(value)) }

    required convenience init(bytes buffer: UnsafeRawPointer, objCType type: UnsafePointer<Int8>) {
        self.init(decimal: NSNumber(bytes: buffer, objCType: type).decimalValue)
    }
}
