import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension Binding {
    /// Stands for an object of another hierarchy or store. No row has the primary key 0.
    private static let noObject: ObjectKey = ObjectKey(entity: 0, number: 0)

    static func areComparable(_ left: AttributeType, _ right: AttributeType) -> Bool {
        func isNumber(_ type: AttributeType) -> Bool { type.isNumeric || type == .date }
        return left == right || left == .undefined || right == .undefined
            || (isNumber(left) && isNumber(right)) || (left.isText && right.isText)
    }

    /// Whether this is text that equals no number, as when one search term is tried on every attribute. If a
    /// person typed it, it is a mistake.
    func isWord(_ constant: Constant, comparedWith subject: Operand) -> Bool {
        guard !binder.isTyped, case .string(let text) = constant else { return false }
        return subject.type.isNumeric && subject.type != .boolean && Double(text) == nil
    }

    /// Refuses a comparison that rows cannot answer. Equal transformable values can have different bytes, and external
    /// data is not in the row.
    static func requireComparable(_ operand: Operand) throws {
        guard case .attribute(_, let attribute) = operand, attribute.type == .transformable || attribute.isExternal
        else { return }
        throw NeedsObjects(reason: "the contents of \"\(attribute.name)\"")
    }

    func operand(_ term: Term, comparedWith subject: Operand) throws -> Operand {
        if case .constant(let constant) = term {
            let value = try value(constant, comparedWith: subject)
            switch value {
            case .real where subject.type != .date: return .constant(value, .double)
            case .integer where subject.type != .date: return .constant(value, .integer64)
            case .decimal: return .constant(value, .decimal)
            default: return .constant(value, subject.type)
            }
        }
        let other = try operand(term)
        try Self.requireComparable(other)
        guard Self.areComparable(subject.type, other.type), root(of: subject) == root(of: other) else {
            throw failure("\(describe(subject)) cannot be compared with \(describe(other)).")
        }
        return other
    }

    /// The constant in the form that the subject's values have. Text is read as a number, date or UUID where needed.
    func value(_ constant: Constant, comparedWith subject: Operand) throws -> Value {
        let type = subject.type
        switch constant {
        case .object(let opaque) where type == .objectID:
            guard case .object(let key)? = binder.resolve(opaque) else { break }
            let expected = root(of: subject)
            return .object(expected == nil || schema.entities[key.entity].root == expected ? key : Self.noObject)
        case .string(let text) where type == .objectID && binder.isTyped:
            guard let key = schema.key(fromIdentifier: text), schema.entities[key.entity].root == root(of: subject)
            else {
                let example = "\(schema.entities[root(of: subject) ?? binder.entity.index].name)/p1"
                throw failure("\(describe(subject)) is compared with \"\(text)\", and needs an ID such as \(example).")
            }
            return .object(key)
        case .string(let text) where type == .uuid:
            if binder.isTyped, UUID(uuidString: text) == nil { break }
            // Text that is no UUID equals none.
            return UUID(uuidString: text).flatMap { Value.natural(.uuid($0))?.value } ?? .bytes(Data())
        case .string(let text) where type == .date:
            guard let seconds = DateSpelling(text)?.evidentSecondsSince2001 else { break }
            return .real(seconds)
        case .string(let text) where type.isNumeric:
            guard let number = Int64(text).map(Constant.integer) ?? Double(text).map(Constant.double) else { break }
            // A double would round the digits that a decimal keeps.
            let exact = type == .decimal && !text.lowercased().contains("x") ? Decimal(string: text) : nil
            return try value(exact.map(Constant.decimal) ?? number, comparedWith: subject)
        case .integer(let number) where type.isText:
            return .text(String(number))
        case .uuid(let uuid) where type.isText:
            return .text(uuid.uuidString)
        default:
            guard let (value, natural) = Value.natural(constant), Self.areComparable(type, natural) else { break }
            // A person types the digits that are printed for a float, not those of the double that holds it.
            if type == .float, binder.isTyped, let number = value.double, Float(number).isFinite {
                return .real(Double(Float(number)))
            }
            if type == .decimal, let decimal = value.decimal, !decimal.isNaN { return .decimal(decimal) }
            guard case .decimal(let decimal) = value else { return value }
            return Int64(decimal.description).map(Value.integer) ?? .real(value.double ?? .nan)
        }
        let hint = type == .date ? " Pass a Date, or text such as 2024-05-31T12:00:00Z." : ""
        throw failure("\(describe(subject)) cannot be compared with \(Self.kind(of: constant)).\(hint)")
    }

    func root(of operand: Operand) -> Int? {
        guard case .object(let path) = operand else { return nil }
        if let hop = path.hops.last { return schema.destination(of: hop).root }
        return path.scope == 0 ? binder.entity.root : scopeRoots[path.scope - 1]
    }

    func describe(_ operand: Operand) -> String {
        switch operand {
        case .attribute(_, let attribute): "\(schema.qualifiedName(of: attribute)) (\(attribute.type.name))"
        case .object(let path): path.hops.last.map { "the relationship \(schema.qualifiedName(of: $0))" } ?? "an object"
        default: "a value of type \(operand.type.name)"
        }
    }

    /// Describes a constant's type for an error message, which must not show its value.
    static func kind(of constant: Constant) -> String {
        switch constant {
        case .null: "nil"
        case .array, .set: "a collection"
        case .object(let opaque): "an instance of \(Swift.type(of: opaque.value))"
        default: "the given \(Value.natural(constant)?.type.name ?? "") value"
        }
    }
}
