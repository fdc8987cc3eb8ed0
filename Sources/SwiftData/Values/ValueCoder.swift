import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Turns the values of one Swift type into the cells of a row, and back.
///
/// Structs and enums are stored by their members in memory, as Apple's framework does, and not by their `Codable` keys.
protocol ValueCoder<Stored>: Sendable {
    associatedtype Stored

    var cellCount: Int { get }

    /// - Parameter isOptional: Whether something around the value may leave its cells empty.
    func definition(named name: String, isOptional: Bool) -> PropertyDefinition
    func encode(_ value: Stored, into cells: inout [Value]) throws
    /// - Parameter cells: Exactly `cellCount` of them.
    func decode(_ cells: ArraySlice<Value>) throws -> Stored
}

/// For a struct's members and an enum's payloads, whose types are known only at run time.
extension ValueCoder {
    var storedType: Any.Type { Stored.self }

    func encode(at address: UnsafeRawPointer, into cells: inout [Value]) throws {
        try encode(address.assumingMemoryBound(to: Stored.self).pointee, into: &cells)
    }

    func decode(_ cells: ArraySlice<Value>, to address: UnsafeMutableRawPointer) throws {
        address.initializeMemory(as: Stored.self, to: try decode(cells))
    }

    func destroy(at address: UnsafeMutableRawPointer) {
        address.assumingMemoryBound(to: Stored.self).deinitialize(count: 1)
    }

    /// Whether a value can leave all of its cells empty, which a required composite may not.
    var hasEmptyValue: Bool { (try? decode(ArraySlice(repeating: .null, count: cellCount))) != nil }

    func cells(of value: Any) throws -> [Value] {
        var cells: [Value] = []
        try encode(cast(value), into: &cells)
        return cells
    }
}

/// Chooses how each type is stored.
enum ValueCoders {
    /// Foundation's structs that have the same members on every platform. The others' members are private, and may
    /// change with the toolchain.
    private static let knownStructs: [String] = [
        "Foundation.CGPoint", "Foundation.CGSize", "Foundation.CGRect", "Swift.Range<", "Swift.ClosedRange<",
    ]

    /// Nil if the type is not `Codable`. One that cannot be taken apart is stored whole, as JSON.
    static func coder(for type: Any.Type) -> (any ValueCoder)? {
        if let wrapped = (type as? any OptionalValue.Type)?.wrappedType {
            // Empty cells can stand for only one nil, so in a type such as `Int??` the inner optional is JSON.
            let base =
                wrapped is any OptionalValue.Type ? (wrapped as? any Codable.Type)?.jsonCoder : coder(for: wrapped)
            return base?.optional
        }
        if let plain = type as? any PlainValue.Type { return plain.coder }
        guard let codable = type as? any Codable.Type else { return nil }
        func open<Stored: Codable>(_: Stored.Type) -> any ValueCoder {
            if let raw = type as? any (RawRepresentable & Decodable).Type, let coder = raw.enumCoder { return coder }
            guard hasStableMembers(type) else { return JSONCoder<Stored>() }
            if let coder = EnumCoder<Stored>() { return coder }
            if let coder = StructCoder<Stored>() { return coder }
            return JSONCoder<Stored>()
        }
        return open(codable)
    }

    private static func hasStableMembers(_ type: Any.Type) -> Bool {
        let name = String(reflecting: type)
        return knownStructs.contains(where: name.hasPrefix)
            || !name.contains(/^(\(extension in )?(Swift|Foundation(Essentials|Internationalization)?)[.)]/)
    }
}

/// A value whose type the caller knows, though the compiler does not.
func cast<Wanted>(_ value: Any) -> Wanted {
    guard let wanted = value as? Wanted else { preconditionFailure("A \(type(of: value)) is no \(Wanted.self).") }
    return wanted
}

extension PropertyDefinition {
    init(composite name: String, isOptional: Bool, elements: [PropertyDefinition]) {
        var attribute = AttributeDefinition(type: .composite)
        attribute.elements = elements
        self.init(name: name, kind: .attribute(attribute), isOptional: isOptional)
    }
}

extension ErrorCode {
    static func unreadable(_ type: Any.Type) -> NSError { general.error("What is stored is no value of \(type).") }
}
