import Foundation
import OpenCoreDataFoundation

extension Schema {
    /// Takes a composite's dictionary apart into a value for each of its innermost elements, nil where it has none.
    /// Any other property is paired with the value as it is.
    ///
    /// - Throws: An error for a value that is not a dictionary, or a key that names no element.
    package func parts(of value: Any?, for property: Property) throws -> [(property: Property, value: Any?)] {
        guard property.isComposite else { return [(property, value)] }
        let values = try elementValues(in: value, of: property)
        return try property.elements.flatMap { try parts(of: values[$0.definition.name], for: $0) }
    }

    /// The entries of a composite's dictionary. Nil has none.
    package func elementValues(in value: Any?, of composite: Property) throws -> [String: Any] {
        let constant = Constant(value)
        if constant == .null { return [:] }
        guard case .object(let opaque) = constant, let values = opaque.value as? [String: Any] else {
            throw ErrorCode.general.error(
                "\(qualifiedName(of: composite)) is a composite attribute, and takes a dictionary of its elements.")
        }
        let names = composite.attribute?.elements.map(\.name) ?? []
        if let unknown = values.keys.filter({ !names.contains($0) }).min() {
            throw ErrorCode.general.error(unknownElementMessage(unknown, in: composite))
        }
        return values
    }

    /// The message for a key that a composite lacks, naming the nearest real one.
    package func unknownElementMessage(_ key: String, in composite: Property) -> String {
        let hint = Suggestion.sentence(for: key, among: composite.attribute?.elements.map(\.name) ?? [])
        return "The composite attribute \(qualifiedName(of: composite)) has no element \"\(key)\".\(hint)"
    }

    /// What a new object starts with. A dictionary that is a composite's default goes before its elements' own.
    package func defaultValue(of property: Property) -> Constant {
        guard let attribute = property.attribute else { return .null }
        let outer = property.container.flatMap { defaultValue(of: properties[$0]).publicValue as? [String: Any] }
        return outer?[property.definition.name].map { Constant($0) } ?? attribute.completeDefault
    }
}

extension Property {
    /// Puts a composite's dictionary together, without its nil elements. It is nil when all of them are.
    /// For any other property, this is just what `part` gives.
    package func assemble(_ part: (Property) throws -> Any?) rethrows -> Any? {
        guard isComposite else { return try part(self) }
        var values: [String: Any] = [:]
        for element in elements { values[element.definition.name] = try element.assemble(part) }
        return values.isEmpty ? nil : values
    }

    /// The direct element with this name.
    package func element(named name: String) -> Property? { elements.first { $0.definition.name == name } }
}

extension AttributeDefinition {
    /// The default, which for a composite includes those of its elements.
    fileprivate var completeDefault: Constant {
        guard type == .composite else { return defaultValue }
        var values = defaultValue.publicValue as? [String: Any] ?? [:]
        for element in elements where values[element.name] == nil {
            if case .attribute(let attribute) = element.kind {
                values[element.name] = attribute.completeDefault.publicValue
            }
        }
        return values.isEmpty ? .null : Constant(values)
    }
}
