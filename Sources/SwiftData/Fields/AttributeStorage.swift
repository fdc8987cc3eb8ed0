import CoreData
import OpenCoreDataSchema

/// How an attribute's values get into a managed object, and out of it.
enum AttributeStorage {
    /// In the row's own cells: one, or those of a composite.
    case cells(any ValueCoder)
    /// As JSON in a transformable attribute, which is how Apple's framework keeps a collection.
    case archive(any ValueCoder)
    case transformer(named: () -> String)

    init(_ type: Any.Type, _ settings: _FieldSettings) {
        if let name = settings.options.lazy.compactMap(\.transformerName).first {
            self = .transformer(named: name)
            return
        }
        guard let coder = ValueCoders.coder(for: type) else { preconditionFailure("\(type) is not Codable.") }
        self = coder.unwrapped is any WholeValueCoder ? .archive(coder) : .cells(coder)
    }

    /// Without the options of `@Attribute`. An initial value that cannot be stored gives no default, and is no error
    /// yet, since the app may replace it before it saves.
    func definition(of field: _Field) -> PropertyDefinition {
        var attribute = AttributeDefinition(type: .transformable)
        switch self {
        case .cells(let coder):
            var definition = coder.definition(named: field.name, isOptional: false)
            if var cells = try? field.initial.map({ try coder.cells(of: $0())[...] }) {
                definition.setDefault(taking: &cells)
                // An enum that was optional has the same hash, so no migration fills its rows. They read as the default.
                if coder is any CaseCoder { definition.isOptional = true }
            }
            return definition
        case .archive(let coder):
            attribute.transformerName = NSValueTransformerName.secureUnarchiveFromDataTransformerName.rawValue
            attribute.valueClassName = "\(unwrapped(field.valueType))"
            attribute.defaultValue =
                field.initial.flatMap { try? coder.cells(of: $0())[0].constant(as: .binary) } ?? .null
        case .transformer(let name):
            attribute.transformerName = name()
        }
        return PropertyDefinition(name: field.name, kind: .attribute(attribute), isOptional: field.isOptional)
    }

    /// - Throws: An error if what is stored is no value of the field's type.
    func read<Stored>(_ field: _Field, from object: ModelObject) throws -> Stored {
        let property = object.property(for: field.key)
        switch self {
        case .cells(let coder) where !property.isExternal:
            return cast(try coder.decode(property.cells.map(object.storedValue)[...]))
        case .cells(let coder), .archive(let coder):
            let data: Data? = object[_managed: field.key]
            return cast(try coder.decode([data.map(Value.bytes) ?? .null]))
        case .transformer:
            return object[_managed: field.key]
        }
    }

    /// - Throws: An error if the value cannot be encoded. The object is then as it was.
    func write(_ value: Any, of field: _Field, to object: ModelObject) throws {
        let property = object.property(for: field.key)
        switch self {
        case .cells(let coder):
            for (cell, stored) in zip(property.cells, try coder.cells(of: value)) { object.setCell(stored, of: cell) }
        case .archive(let coder):
            object[_managed: field.key] = Data(stored: try coder.cells(of: value)[0].constant(as: .binary))
        case .transformer:
            object[_managed: field.key] = flattened(value)
        }
    }
}

extension PropertyDefinition {
    /// Takes as many cells as it has leaves.
    fileprivate mutating func setDefault(taking cells: inout ArraySlice<Value>) {
        guard case .attribute(var attribute) = kind else { return }
        if attribute.type == .composite {
            for index in attribute.elements.indices { attribute.elements[index].setDefault(taking: &cells) }
        } else {
            attribute.defaultValue = cells.removeFirst().constant(as: attribute.type)
        }
        kind = .attribute(attribute)
    }
}
