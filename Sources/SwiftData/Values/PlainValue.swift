import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A type that has an attribute type of its own, and fills one cell.
protocol PlainValue: SendableMetatype {
    static var attributeType: AttributeType { get }

    init?(stored constant: Constant)
    var constant: Constant { get }
}

struct PlainCoder<Stored: PlainValue>: ValueCoder {
    var cellCount: Int { 1 }

    func definition(named name: String, isOptional: Bool) -> PropertyDefinition {
        PropertyDefinition(
            name: name, kind: .attribute(AttributeDefinition(type: Stored.attributeType)), isOptional: isOptional)
    }

    func encode(_ value: Stored, into cells: inout [Value]) {
        cells.append(Value(value.constant, storedAs: Stored.attributeType) ?? .null)
    }

    func decode(_ cells: ArraySlice<Value>) throws -> Stored {
        guard let value = cells.first.flatMap({ Stored(stored: $0.constant(as: Stored.attributeType)) }) else {
            throw ErrorCode.unreadable(Stored.self)
        }
        return value
    }
}

extension PlainValue {
    static var coder: any ValueCoder { PlainCoder<Self>() }
}

extension PlainValue where Self: FixedWidthInteger {
    /// The narrowest that holds every value. Nothing is wider than 64 bits, so there the upper half of an unsigned type
    /// is kept in the negative numbers.
    static var attributeType: AttributeType {
        let width = isSigned ? bitWidth : bitWidth * 2
        return width <= 16 ? .integer16 : width <= 32 ? .integer32 : .integer64
    }

    init?(stored constant: Constant) {
        guard case .integer(let number) = constant else { return nil }
        if Self.bitWidth == 64 { self.init(truncatingIfNeeded: number) } else { self.init(exactly: number) }
    }

    var constant: Constant { .integer(Int64(truncatingIfNeeded: self)) }
}

extension PlainValue where Self: BinaryFloatingPoint {
    static var attributeType: AttributeType { Self.self == Float.self ? .float : .double }

    init?(stored constant: Constant) {
        guard case .double(let number) = constant else { return nil }
        self.init(number)
    }

    var constant: Constant { .double(Double(self)) }
}

extension Int: PlainValue {}
extension Int8: PlainValue {}
extension Int16: PlainValue {}
extension Int32: PlainValue {}
extension Int64: PlainValue {}
extension UInt: PlainValue {}
extension UInt8: PlainValue {}
extension UInt16: PlainValue {}
extension UInt32: PlainValue {}
extension UInt64: PlainValue {}
extension Double: PlainValue {}
extension Float: PlainValue {}
extension CGFloat: PlainValue {}

extension String: PlainValue {
    static var attributeType: AttributeType { .string }

    init?(stored constant: Constant) {
        guard case .string(let value) = constant else { return nil }
        self = value
    }

    var constant: Constant { .string(self) }
}

extension Bool: PlainValue {
    static var attributeType: AttributeType { .boolean }

    init?(stored constant: Constant) {
        guard case .boolean(let value) = constant else { return nil }
        self = value
    }

    var constant: Constant { .boolean(self) }
}

extension Decimal: PlainValue {
    static var attributeType: AttributeType { .decimal }

    init?(stored constant: Constant) {
        guard case .decimal(let value) = constant else { return nil }
        self = value
    }

    var constant: Constant { .decimal(self) }
}

extension Date: PlainValue {
    static var attributeType: AttributeType { .date }

    init?(stored constant: Constant) {
        guard case .date(let value) = constant else { return nil }
        self = value
    }

    var constant: Constant { .date(self) }
}

extension UUID: PlainValue {
    static var attributeType: AttributeType { .uuid }

    init?(stored constant: Constant) {
        guard case .uuid(let value) = constant else { return nil }
        self = value
    }

    var constant: Constant { .uuid(self) }
}

extension URL: PlainValue {
    static var attributeType: AttributeType { .uri }

    init?(stored constant: Constant) {
        guard case .url(let value) = constant else { return nil }
        self = value
    }

    var constant: Constant { .url(self) }
}

extension Data: PlainValue {
    static var attributeType: AttributeType { .binary }

    init?(stored constant: Constant) {
        guard case .data(let value) = constant else { return nil }
        self = value
    }

    var constant: Constant { .data(self) }
}
