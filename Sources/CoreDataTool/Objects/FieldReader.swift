import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Turns what a store holds into what is printed.
final class FieldReader {
    let store: any Store
    private let schema: Schema
    /// Whether archives, property lists and JSON are shown as their contents.
    let decodes: Bool
    /// Otherwise an external value is only called that.
    let readsFiles: Bool

    init(store: any Store, decodes: Bool = false, readsFiles: Bool = true) {
        (self.store, schema, self.decodes, self.readsFiles) = (store, store.schema, decodes, readsFiles)
    }

    /// The value of an attribute or a to-one.
    func field(of property: Property, in row: Row) -> Field {
        guard property.isComposite else { return field(row[property.slot], of: property, in: row.key) }
        let elements = property.elements.filter(\.isStored).map {
            Field.Element(name: $0.definition.name, value: field(of: $0, in: row))
        }
        return elements.allSatisfy { $0.value == .null } ? .null : .composite(elements)
    }

    func field(_ value: Value, of property: Property, in key: ObjectKey) -> Field {
        do {
            if let error = schema.strayValueError(value, of: property) { throw error }
            guard readsFiles, case .external(let name) = value else { return field(value, as: property.type) }
            return field(.bytes(try store.externalData(named: name)), as: property.type)
        } catch {
            return .unreadable(schema.unreadableMessage(property, of: key, because: error))
        }
    }

    func field(_ value: Value, as type: AttributeType) -> Field {
        let field = Field(value, as: type, in: schema)
        guard decodes, case .bytes(let data) = field, let contents = DataDecoder.contents(of: data) else {
            return field
        }
        if case .string(let text) = contents { return .text(text) }
        return .contents(contents)
    }
}
