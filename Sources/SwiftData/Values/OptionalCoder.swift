import OpenCoreDataFoundation
import OpenCoreDataSchema

protocol OptionalValue: ExpressibleByNilLiteral {
    static var wrappedType: Any.Type { get }
    var wrappedValue: Any? { get }
}

extension Optional: OptionalValue {
    static var wrappedType: Any.Type { Wrapped.self }
    var wrappedValue: Any? { map { $0 } }
}

/// Nil is stored as empty cells.
struct OptionalCoder<Base: ValueCoder>: ValueCoder, WrappingCoder {
    let base: Base

    var wrapped: any ValueCoder { base }

    var cellCount: Int { base.cellCount }

    func definition(named name: String, isOptional: Bool) -> PropertyDefinition {
        base.definition(named: name, isOptional: true)
    }

    func encode(_ value: Base.Stored?, into cells: inout [Value]) throws {
        guard let value else { return cells += repeatElement(.null, count: cellCount) }
        try base.encode(value, into: &cells)
        guard cells.suffix(cellCount).allSatisfy(\.isNull), base is any NamingCoder else { return }
        throw ErrorCode.general.error(
            "This case of \(Base.Stored.self) has only nil values, and would be read as nil. "
                + "Give the case a value that is not optional.")
    }

    func decode(_ cells: ArraySlice<Value>) throws -> Base.Stored? {
        cells.allSatisfy(\.isNull) ? nil : try base.decode(cells)
    }
}

protocol WrappingCoder {
    var wrapped: any ValueCoder { get }
}

extension ValueCoder {
    var optional: any ValueCoder { OptionalCoder(base: self) }

    /// The coder inside an optional's, or this one.
    var unwrapped: any ValueCoder { (self as? any WrappingCoder)?.wrapped ?? self }
}

/// Nil for an optional's nil, however it is wrapped in `Any`, and otherwise the value inside.
func flattened(_ value: Any) -> Any? {
    guard type(of: value) is any OptionalValue.Type else { return value }
    return (value as? any OptionalValue)?.wrappedValue.flatMap(flattened)
}
