import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A property mapping's expression, compiled, with the variables that are the same for every object.
struct ValueExpression {
    private let evaluate: (Any?, [String: Constant]) throws -> Constant
    private let variables: [String: Constant]

    init(_ tree: ExpressionTree, variables: [String: Constant]) throws {
        (evaluate, self.variables) = (try tree.evaluator(), variables)
    }

    func value(source: NSManagedObject, destination: NSManagedObject) throws -> Constant {
        var variables = variables
        variables[NSMigrationSourceObjectKey] = .object(Opaque(source))
        variables[NSMigrationDestinationObjectKey] = .object(Opaque(destination))
        return try evaluate(source, variables)
    }
}

/// Gives one attribute of a new object its value.
struct AttributeStep {
    private typealias Copy = (from: Property, to: Property)

    let property: Property
    private let expression: ValueExpression
    /// The cells to copy, when the expression only names a source attribute of the same type, or a number.
    private let copies: [Copy]?

    init(_ property: Property, _ tree: ExpressionTree, from entity: Entity?, variables: [String: Constant]) throws {
        self.property = property
        expression = try ValueExpression(tree, variables: variables)
        copies = tree.sourceProperty(of: entity).flatMap { Self.copies(from: $0, to: property) }
    }

    func apply(from source: NSManagedObject, to object: NSManagedObject, store: MigrationContext) throws {
        guard let copies, copies.allSatisfy({ source.has($0.from) }) else {
            return try set(expression.value(source: source, destination: object), in: object)
        }
        for copy in copies {
            var cell = source.row[copy.from.slot]
            if case .external(let name) = cell { cell = .bytes(try store.store().externalData(named: name)) }
            if !cell.isNull, copy.from.type != copy.to.type { cell = try Self.converted(cell, by: copy) }
            if !cell.isNull || !keepsDefault { object.setCell(cell, of: copy.to) }
        }
    }

    /// Whether nil leaves the default in place, as when an attribute becomes mandatory by inference.
    private var keepsDefault: Bool { !property.definition.isOptional && property.type != .composite }

    private func set(_ value: Constant, in object: NSManagedObject) throws {
        guard value != .null || !keepsDefault else { return }
        let schema = object.runtime.schema
        for (part, given) in try schema.parts(of: value.publicValue, for: property) {
            let constant = property.isComposite ? Constant(given) : value
            switch part.type {
            case .composite:
                _ = try schema.elementValues(in: given, of: part)
                object.setValue(given, of: part, isTracked: true)
            case .transformable, .undefined, .objectID:
                object.setValue(given, of: part, isTracked: true)
            default:
                let cell = try Self.cell(for: constant, as: part.type)
                guard !part.hasCell else {
                    object.setCell(cell, of: part)
                    continue
                }
                object.setValue(given, of: part, isTracked: true)
            }
        }
    }

    /// By the rule of inference, so that a store ends the same whichever way it is migrated.
    private static func converted(_ number: Value, by copy: Copy) throws -> Value {
        guard let converted = number.converted(from: copy.from.type, to: copy.to.type) else {
            throw misfit(for: copy.to.type)
        }
        return converted
    }

    private static func misfit(for type: AttributeType) -> NSError {
        ErrorCode.general.error("The expression gave a number that \(type.name) cannot hold exactly.")
    }

    /// A fraction may be rounded to the precision of a floating-point type. No other number may change.
    private static func cell(for constant: Constant, as type: AttributeType) throws -> Value {
        guard let cell = Value(constant, storedAs: type), let given = Value.natural(constant) else {
            throw ErrorCode.general.error("It is of type \(type.name), and the expression gave \(constant.kindName).")
        }
        let mayRound = (type == .float || type == .double) && !given.type.isInteger
        guard !type.isNumeric || (cell.fits(type) && (mayRound || cell == given.value)) else {
            throw misfit(for: type)
        }
        return cell
    }

    /// The elements of composites are paired by name or renaming identifier. Nil when a value has to be evaluated.
    private static func copies(from source: Property, to target: Property) -> [Copy]? {
        let areNumbers = source.type.isNumeric && target.type.isNumeric && source.hasCell
        guard source.kind == .attribute, source.type == target.type || areNumbers, target.isStored else { return nil }
        guard target.isComposite else { return [(source, target)] }
        var all: [Copy] = []
        for element in target.elements {
            let former = source.elements.first { old in
                let identifier = element.definition.renamingIdentifier
                return identifier != nil
                    && [old.definition.name, old.definition.renamingIdentifier].contains(identifier)
            }
            guard let old = former ?? source.element(named: element.definition.name) else { continue }
            guard let some = copies(from: old, to: element) else { return nil }
            all += some
        }
        return all
    }
}
