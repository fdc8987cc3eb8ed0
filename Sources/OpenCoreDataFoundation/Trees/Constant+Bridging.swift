import Foundation

extension Constant {
    /// Classifies a value from the public edge. Nested optionals and `NSNull` become `null`.
    package init(_ value: Any?) {
        guard let value else {
            self = .null
            return
        }
        // Asking the type is a cached look-up, where a failing cast of the value would also try to bridge it.
        if let type = type(of: value) as? any ConstantConvertible.Type {
            self = type.constant(of: value)
        } else {
            self = .object(Opaque(value))
        }
    }

    /// The value as key-value coding hands it out: numbers as `NSNumber`, collections as `NSArray` or `NSSet`.
    package var publicValue: Any? {
        switch self {
        case .null: nil
        case .boolean(let boolean): NSNumber(value: boolean)
        case .integer(let integer): NSNumber(value: integer)
        case .double(let double): NSNumber(value: double)
        case .decimal(let decimal): HashableDecimalNumber(decimal: decimal)
        case .string(let string): string
        case .date(let date): date
        case .uuid(let uuid): uuid
        case .url(let url): url
        case .data(let data): data
        case .array(let elements): NSArray(array: elements.map { $0.publicValue ?? NSNull() })
        case .set(let elements): NSSet(array: elements.compactMap(\.publicValue))
        case .object(let opaque): opaque.value
        }
    }
}

/// A type that has a case of its own in `Constant`.
private protocol ConstantConvertible {
    var constant: Constant { get }
}

extension ConstantConvertible {
    static func constant(of value: Any) -> Constant { (value as? Self)?.constant ?? .null }
}

extension ConstantConvertible where Self: BinaryInteger {
    var constant: Constant {
        Int64(exactly: self).map(Constant.integer) ?? .decimal(Decimal(string: description) ?? .nan)
    }
}

extension ConstantConvertible where Self: BinaryFloatingPoint {
    var constant: Constant { .double(Double(self)) }
}

extension ConstantConvertible where Self: Sequence {
    var constants: [Constant] { map { Constant($0) } }
}

extension Int: ConstantConvertible {}
extension Int8: ConstantConvertible {}
extension Int16: ConstantConvertible {}
extension Int32: ConstantConvertible {}
extension Int64: ConstantConvertible {}
extension Int128: ConstantConvertible {}
extension UInt: ConstantConvertible {}
extension UInt8: ConstantConvertible {}
extension UInt16: ConstantConvertible {}
extension UInt32: ConstantConvertible {}
extension UInt64: ConstantConvertible {}
extension UInt128: ConstantConvertible {}
extension Float16: ConstantConvertible {}
extension Float: ConstantConvertible {}
extension Double: ConstantConvertible {}
extension CGFloat: ConstantConvertible {}
#if arch(x86_64)
    extension Float80: ConstantConvertible {}
#endif

extension Constant: ConstantConvertible { fileprivate var constant: Constant { self } }
extension Optional: ConstantConvertible { fileprivate var constant: Constant { map { Constant($0) } ?? .null } }
extension AnyHashable: ConstantConvertible { fileprivate var constant: Constant { Constant(base) } }
extension Bool: ConstantConvertible { fileprivate var constant: Constant { .boolean(self) } }
extension Decimal: ConstantConvertible { fileprivate var constant: Constant { .decimal(self) } }
extension String: ConstantConvertible { fileprivate var constant: Constant { .string(self) } }
extension Substring: ConstantConvertible { fileprivate var constant: Constant { .string(String(self)) } }
extension Character: ConstantConvertible { fileprivate var constant: Constant { .string(String(self)) } }
extension Date: ConstantConvertible { fileprivate var constant: Constant { .date(self) } }
extension UUID: ConstantConvertible { fileprivate var constant: Constant { .uuid(self) } }
extension URL: ConstantConvertible { fileprivate var constant: Constant { .url(self) } }
extension Data: ConstantConvertible { fileprivate var constant: Constant { .data(self) } }
extension Array: ConstantConvertible { fileprivate var constant: Constant { .array(constants) } }
extension ArraySlice: ConstantConvertible { fileprivate var constant: Constant { .array(constants) } }
extension ContiguousArray: ConstantConvertible { fileprivate var constant: Constant { .array(constants) } }
extension Set: ConstantConvertible { fileprivate var constant: Constant { .set(constants) } }
extension Dictionary.Keys: ConstantConvertible { fileprivate var constant: Constant { .set(constants) } }
extension Dictionary.Values: ConstantConvertible { fileprivate var constant: Constant { .array(constants) } }

extension NSNull: ConstantConvertible { fileprivate var constant: Constant { .null } }
extension NSString: ConstantConvertible { fileprivate var constant: Constant { .string(substring(from: 0)) } }
extension NSDate: ConstantConvertible { fileprivate var constant: Constant { .date(self as Date) } }
extension NSUUID: ConstantConvertible { fileprivate var constant: Constant { .uuid(self as UUID) } }
extension NSURL: ConstantConvertible { fileprivate var constant: Constant { .url(self as URL) } }
extension NSData: ConstantConvertible { fileprivate var constant: Constant { .data(Data(referencing: self)) } }
extension NSArray: ConstantConvertible { fileprivate var constant: Constant { .array(constants) } }
extension NSOrderedSet: ConstantConvertible { fileprivate var constant: Constant { .array(constants) } }
extension NSSet: ConstantConvertible { fileprivate var constant: Constant { .set(constants) } }

extension NSNumber: ConstantConvertible {
    private static let booleanClass: ObjectIdentifier = ObjectIdentifier(type(of: NSNumber(value: true)))

    fileprivate var constant: Constant {
        if ObjectIdentifier(type(of: self)) == Self.booleanClass { return .boolean(boolValue) }
        if let decimal = self as? NSDecimalNumber { return .decimal(decimal.decimalValue) }
        switch UInt8(truncatingIfNeeded: objCType.pointee) {
        case UInt8(ascii: "f"), UInt8(ascii: "d"): return .double(doubleValue)
        case UInt8(ascii: "Q"), UInt8(ascii: "L"): return uint64Value.constant
        default: return .integer(int64Value)
        }
    }
}

extension [String: Constant] {
    /// Variables as blocks and subclasses receive them.
    var publicValues: [String: Any] { mapValues { $0.publicValue ?? NSNull() } }
}
