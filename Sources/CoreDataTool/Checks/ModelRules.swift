import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What a save would find wrong with a stored object, as far as the model alone can tell.
struct ModelRules {
    /// The words follow the property's name.
    typealias Breach = (property: Property, problem: String)

    /// How the problem of a missing external file, or of a value of another type, starts.
    static let unreadable: String = "cannot be read"

    let store: any Store

    /// Checks attributes and to-ones.
    func breaches(in row: Row, of entity: Entity) -> [Breach] {
        entity.topLevelProperties.flatMap { breaches(of: $0, in: row) }
    }

    func breaches(of property: Property, in row: Row) -> [Breach] {
        guard property.hasCell || !property.elements.isEmpty else { return [] }
        // Spares making a string of every text.
        if property.type == .string, row.kind(at: property.slot) == .text, property.definition.validationRules.isEmpty {
            return []
        }
        guard !Self.isNil(property, in: row) else {
            return property.definition.isOptional || property.isDerived ? [] : [(property, "is a required value")]
        }
        if property.isComposite { return property.elements.flatMap { breaches(of: $0, in: row) } }
        guard property.kind == .attribute else { return [] }
        return problems(with: row[property.slot], of: property).map { (property, $0) }
    }

    static func problem(withCount count: Int, of relationship: Property) -> String? {
        guard let limits = relationship.relationship else { return nil }
        if count < limits.minCount, count > 0 || !relationship.definition.isOptional {
            return "needs at least \(limits.minCount.counting("object")), and has \(count)"
        }
        guard limits.maxCount > 0, count > limits.maxCount else { return nil }
        return "allows at most \(limits.maxCount.counting("object")), and has \(count)"
    }

    /// Whether a change of links can make the relationship invalid.
    static func limits(_ relationship: Property) -> Bool {
        guard relationship.kind == .toMany, let limits = relationship.relationship else {
            return !relationship.definition.isOptional
        }
        return limits.minCount > 0 || limits.maxCount > 0
    }

    private static func isNil(_ property: Property, in row: Row) -> Bool {
        property.hasCell ? row.kind(at: property.slot) == .null : property.elements.allSatisfy { isNil($0, in: row) }
    }

    private func problems(with stored: Value, of attribute: Property) -> [String] {
        var value = stored
        do {
            if let error = store.schema.strayValueError(stored, of: attribute) { throw error }
            if case .external(let name) = stored { value = .bytes(try store.externalData(named: name)) }
        } catch {
            return ["\(Self.unreadable): \(error.localizedDescription.trimmingCharacters(in: ["."]))"]
        }
        guard value.fits(attribute.type) else { return ["is outside the range of \(attribute.type.name)"] }
        let rules = attribute.definition.validationRules
        // Only the app can decode a transformable value.
        guard attribute.type != .transformable, !rules.isEmpty || attribute.type == .uri
        else { return [] }
        guard let object = value.constant(as: attribute.type).publicValue else {
            return ["is not a valid \(attribute.type.name)"]
        }
        return rules.compactMap { rule in
            do {
                return try rule.predicate.evaluate(with: object) ? nil : "must satisfy \(rule.predicate.format)"
            } catch {
                return "cannot be checked: \(error.localizedDescription.trimmingCharacters(in: ["."]))"
            }
        }
    }
}
