import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension Schema {
    /// A key that identifies the object. A link may name an object by any entity of its hierarchy, and all those keys
    /// give the same result.
    package func identity(of key: ObjectKey) -> ObjectKey {
        ObjectKey(entity: entities[key.entity].root, number: key.number)
    }

    /// The ID that people see, such as `Book/p12`.
    package func identifier(of key: ObjectKey) -> String { "\(entities[key.entity].name)/p\(key.number)" }

    package func unreadableMessage(_ property: Property, of key: ObjectKey, because error: any Error) -> String {
        "The \(property.name) of \(identifier(of: key)) cannot be read. \(error.localizedDescription)"
    }

    /// Nil unless the value is text in an attribute of another type, as only SQL by hand leaves it.
    package func strayValueError(_ value: Value, of attribute: Property) -> (any Error)? {
        guard case .text(let text) = value, !attribute.type.isText else { return nil }
        return ErrorCode.fileReadCorrupt.error(
            "It holds \(String(text.prefix(40)).debugDescription), which is no \(attribute.type.name).")
    }

    /// The key that such an ID stands for.
    package func key(fromIdentifier text: String) -> ObjectKey? {
        let bytes = text.utf8
        guard let slash = bytes.lastIndex(of: UInt8(ascii: "/")), case let rest = bytes[slash...].dropFirst(),
            rest.first == UInt8(ascii: "p"), rest.dropFirst().allSatisfy(\.isDigit),
            let number = Int64(Substring(rest.dropFirst())), (1...ObjectKey.numberLimit).contains(number),
            let entity = entity(named: String(Substring(bytes[..<slash])))
        else { return nil }
        return ObjectKey(entity: entity.index, number: number)
    }
}
