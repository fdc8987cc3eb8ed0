import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension Store {
    func identifier(of key: ObjectKey) -> String { "\(schema.entities[key.entity].name)/p\(key.number)" }

    /// The value of an attribute or a to-one.
    func field(of property: Property, in row: Row) throws -> Field {
        if property.isComposite {
            let elements = try property.elements.filter(\.isStored).map {
                Field.Element(name: $0.definition.name, value: try field(of: $0, in: row))
            }
            return elements.allSatisfy { $0.value == .null } ? .null : .composite(elements)
        }
        return switch (row[property.slot], property.type) {
        case (.null, _): .null
        case (.integer(let integer), .boolean): .boolean(integer != 0)
        case (.integer(let integer), _): .number(String(integer))
        case (.real(let seconds), .date): Field(date: seconds)
        case (.real(let real), let type): Field(real, isFloat: type == .float)
        case (.decimal(let decimal), _): .decimal(decimal.description)
        case (.text(let text), _): .text(text)
        case (.bytes(let bytes), .uuid): Field(uuid: bytes)
        case (.bytes(let bytes), _): .bytes(bytes)
        case (.object(let key), _): .text(identifier(of: key))
        case (.external(let name), _): .bytes(try externalData(named: name, of: property, key: row.key))
        }
    }

    private func externalData(named name: String, of property: Property, key: ObjectKey) throws -> Data {
        do {
            return try externalData(named: name)
        } catch {
            throw ErrorCode.fileReadUnknown.error(
                "The \(property.name) of \(identifier(of: key)) cannot be read. \(error.localizedDescription)")
        }
    }
}
