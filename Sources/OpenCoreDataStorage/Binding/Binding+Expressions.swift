import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension Binding {
    mutating func term(_ expression: ExpressionTree) throws -> Term {
        switch expression {
        case .constant(let constant):
            return .constant(constant)
        case .evaluatedObject:
            return .object(Path(), binder.entity)
        case .variable(let name):
            if let term = variables[name] ?? binder.aliases[name].map(Term.value) { return term }
            if binder.isTyped, name == "id" { return .object(Path(), binder.entity) }
            let advice = binder.isTyped ? "" : " Give it one with withSubstitutionVariables(_:)."
            throw failure("the variable $\(name) has no value.\(advice)")
        case .keyPath(let base, let keys):
            if case .evaluatedObject = base, keys.count == 1, let alias = binder.aliases[keys[0]] {
                return .value(alias)
            }
            return try follow(keys[...], from: term(base))
        case .aggregate(let elements):
            let terms = try elements.map { try term($0) }
            return Self.constants(terms).map { .constant(.array($0)) } ?? .list(terms)
        case .function(let name, let arguments):
            return try function(name, arguments)
        case .subquery(let source, let variable, let predicate):
            return try subquery(source, variable: variable, predicate)
        case .conditional(let test, let first, let second):
            let (first, second) = (try operand(term(first)), try operand(term(second)))
            try [first, second].forEach(Self.requireComparable)
            guard Self.areComparable(first.type, second.type) else {
                throw failure("the two results of TERNARY are \(first.type.name) and \(second.type.name).")
            }
            return .value(
                .conditional(try condition(test), first.widened(to: second.type), second.widened(to: first.type)))
        case .setOperation(let operation, let left, let right):
            guard let sets = Self.constants([try term(left), try term(right)]) else {
                throw NeedsObjects(reason: "a set operation on a relationship")
            }
            return try evaluated(.setOperation(operation, .constant(sets[0]), .constant(sets[1])))
        case .call(_, let selector, _):
            throw NeedsObjects(reason: "the call of \(selector)")
        case .position, .anyKey, .opaque:
            throw NeedsObjects(reason: "a block, an index or ANYKEY")
        }
    }

    /// The term as a single value, a constant taking its natural type.
    func operand(_ term: Term) throws -> Operand {
        switch term {
        case .value(let operand): return operand
        case .object(let path, _): return .object(path)
        case .constant(let constant):
            if let (value, type) = Value.natural(constant) { return .constant(value, type) }
            if case .object(let opaque) = constant, case .object(let key)? = binder.resolve(opaque) {
                return .constant(.object(key), .objectID)
            }
            throw failure("\(Self.kind(of: constant)) is used where a single stored value is needed.")
        case .composite(let path, let composite):
            // SwiftData stores an enum's raw value so.
            if binder.isTyped, composite.cells.count == 1 { return .attribute(path, composite.cells[0]) }
            let example = composite.cells.first.map { ", such as \($0.name)" } ?? ""
            throw failure(
                "\(schema.qualifiedName(of: composite)) is a composite attribute, but a single value is needed. "
                    + "Name one of its elements\(example).")
        case .entity: throw NeedsObjects(reason: "the entity used as a value")
        case .list: throw failure("a list is used where a single value is needed. Use IN or BETWEEN.")
        case .collection(let members, _):
            let name = members.steps.first.map { schema.qualifiedName(of: $0.relationship) } ?? ""
            throw failure("\(name) is a to-many relationship, but a single value is needed. Use ANY, ALL or @count.")
        }
    }

    static func constants(_ terms: [Term]) -> [Constant]? {
        var constants: [Constant] = []
        for term in terms {
            guard case .constant(let constant) = term else { return nil }
            constants.append(constant)
        }
        return constants
    }

    private func evaluated(_ expression: ExpressionTree) throws -> Term {
        .constant(try expression.evaluate(with: nil, variables: [:]))
    }

    private mutating func subquery(_ source: ExpressionTree, variable: String, _ test: PredicateTree) throws -> Term {
        let source = try term(source)
        guard case .collection(var members, let element) = source else {
            throw NeedsObjects(reason: "a SUBQUERY over something other than a to-many relationship")
        }
        let shadowed = variables.updateValue(element, forKey: variable)
        defer { variables[variable] = shadowed }
        members.narrow(to: try condition(test))
        return .collection(members, element: element)
    }

    // MARK: Functions

    private mutating func function(_ name: String, _ arguments: [ExpressionTree]) throws -> Term {
        if name == "objectFrom:withIndex:", arguments.count == 2, arguments[1] == .position(.size) {
            return try function(Aggregate.count.rawValue, [arguments[0]])
        }
        let terms = try arguments.map { try term($0) }
        if let constants = Self.constants(terms), !name.hasPrefix("random") {
            return try evaluated(.function(name, constants.map(ExpressionTree.constant)))
        }
        if let aggregate = Aggregate(rawValue: name), terms.count == 1 { return try reduce(terms[0], by: aggregate) }
        guard let function = ScalarFunction(rawValue: name), function.argumentCount == terms.count else {
            throw NeedsObjects(reason: "the function \(name)")
        }
        return try apply(function, to: terms)
    }

    private func apply(_ function: ScalarFunction, to terms: [Term]) throws -> Term {
        let operands = try terms.map(operand)
        for operand in operands {
            try Self.requireComparable(operand)
            let type = operand.type
            let fits = function.takesText ? type.isText || (function == .length && type == .binary) : type.isNumeric
            guard fits || type == .undefined || (type == .date && !function.takesText) else {
                throw failure("\(function.rawValue) cannot take \(describe(operand)).")
            }
        }
        // A literal such as 0.1 is meant exactly when it meets a decimal.
        guard operands.contains(where: { $0.type == .decimal }) else { return .value(.function(function, operands)) }
        let exact = operands.map { operand -> Operand in
            guard case .constant(let value, .double) = operand, let decimal = value.decimal else { return operand }
            return .constant(.decimal(decimal), .decimal)
        }
        return .value(.function(function, exact))
    }

    private func reduce(_ term: Term, by aggregate: Aggregate) throws -> Term {
        if case .list = term { throw NeedsObjects(reason: "\(aggregate.rawValue) of a list") }
        guard case .collection(let members, let element) = term else {
            let operand = try reducible(term, by: aggregate)
            if binder.allowsTotals { return .value(.total(aggregate, operand)) }
            guard aggregate != .count, case .attribute(let path, _) = operand, path.scope == 0,
                let reduceEntity = binder.reduceEntity
            else { throw failure("\(aggregate.rawValue) needs a to-many relationship.") }
            let total = Operand.total(aggregate, operand)
            return .value(.constant(try reduceEntity(total), total.type))
        }
        if aggregate == .count, case .object(let path, _) = element, path.hops.isEmpty {
            return .value(.aggregate(.count, members, nil))
        }
        return .value(.aggregate(aggregate, members, try reducible(element, by: aggregate)))
    }

    private func reducible(_ term: Term, by aggregate: Aggregate) throws -> Operand {
        let operand = try operand(term)
        try Self.requireComparable(operand)
        let isOrdinal = [.count, .minimum, .maximum].contains(aggregate)
        guard isOrdinal || operand.type.isNumeric || operand.type == .date else {
            throw failure("\(aggregate.rawValue) cannot take \(describe(operand)).")
        }
        return operand
    }

    // MARK: Key paths

    private mutating func follow(_ keys: ArraySlice<String>, from start: Term) throws -> Term {
        try ExpressionTree.checkLength(ofKeyPath: keys)
        var term = start
        var keys = keys
        while let key = keys.first {
            if case .constant(let constant) = term { return try evaluated(.keyPath(.constant(constant), Array(keys))) }
            keys.removeFirst()
            guard key.utf8.first != UInt8(ascii: "@") else { return try collectionOperator(key, then: keys, on: term) }
            term = try read(key, from: term)
        }
        return term
    }

    private mutating func collectionOperator(_ key: String, then keys: ArraySlice<String>, on term: Term) throws -> Term
    {
        guard let aggregate = Aggregate(rawValue: key == "@avg" ? "average:" : key.dropFirst() + ":") else {
            throw NeedsObjects(reason: "the collection operator \(key)")
        }
        if aggregate == .count { return try reduce(term, by: .count) }
        guard case .collection(let members, let element) = term else {
            return try reduce(follow(keys, from: term), by: aggregate)
        }
        return try reduce(Self.nest(follow(keys, from: element), in: members), by: aggregate)
    }

    private static func nest(_ term: Term, in outer: Members) -> Term {
        guard case .collection(let inner, let element) = term else { return .collection(outer, element: term) }
        var members = Members(steps: outer.steps + inner.steps, filter: outer.filter)
        if let filter = inner.filter { members.narrow(to: filter) }
        return .collection(members, element: element)
    }

    private mutating func read(_ key: String, from term: Term) throws -> Term {
        if key == "self" || key == "SELF" { return term }
        switch term {
        case .object(let path, let entity):
            if let property = try property(named: key, in: entity) { return try read(property, at: path) }
            if key == "objectID" { return term }
            if key == "entity" { return .entity(path, isName: false) }
            if binder.isComputed(key, entity) {
                throw NeedsObjects(reason: "the computed property \(entity.name).\(key)")
            }
            throw ErrorCode.general.error(entity.unknownKeyMessage(key))
        case .composite(let path, let composite):
            guard let element = composite.element(named: key) else {
                throw ErrorCode.general.error(schema.unknownElementMessage(key, in: composite))
            }
            return try read(element, at: path)
        case .collection(let members, let element):
            if key == "count", case .object(_, let entity) = element, try property(named: key, in: entity) == nil {
                return try reduce(term, by: .count)
            }
            return Self.nest(try read(key, from: element), in: members)
        case .entity(let path, false) where key == "name":
            return .entity(path, isName: true)
        case .value(let operand) where key == "length":
            return try apply(.length, to: [.value(operand)])
        case .value(let operand) where operand.type != .transformable && !operand.type.hasFoundationKey(key):
            throw failure("\(describe(operand)) has no key \"\(key)\".")
        default:
            throw NeedsObjects(reason: "the key \"\(key)\"")
        }
    }

    private mutating func read(_ property: Property, at path: Path) throws -> Term {
        guard property.isStored else {
            throw NeedsObjects(reason: "\(schema.qualifiedName(of: property)), which is not stored")
        }
        switch property.kind {
        case .toOne:
            return .object(Path(scope: path.scope, hops: path.hops + [property]), schema.destination(of: property))
        case .toMany:
            scopeRoots.append(schema.destination(of: property).root)
            let scope = scopeRoots.count
            let members = Members(steps: [Members.Step(owner: path, relationship: property, scope: scope)])
            return .collection(members, element: .object(Path(scope: scope), schema.destination(of: property)))
        case .attribute, .fetched:
            return property.isComposite ? .composite(path, property) : .value(.attribute(path, property))
        }
    }

    /// Also finds a property that only one sub-entity has, as in `entity == %@ AND wheels > 2`.
    private func property(named name: String, in entity: Entity) throws -> Property? {
        if let property = entity.property(named: name) { return property }
        let found = Set(schema.entities[entity.subtree].compactMap { $0.property(named: name) })
        guard found.count <= 1 else {
            let names = found.map(schema.qualifiedName).sorted().joined(separator: " or ")
            throw failure("\"\(name)\" could mean \(names). Fetch one of those entities.")
        }
        guard found.isEmpty, binder.isTyped, name != name.lowercased() else { return found.first }
        return try property(named: name.lowercased(), in: entity)
    }
}

extension Operand {
    /// An integer as the kind of fraction that it may stand in for, so that dividing it keeps the remainder.
    fileprivate func widened(to other: AttributeType) -> Operand {
        guard type.isInteger, other.isNumeric, !other.isInteger else { return self }
        return .function(.add, [self, .constant(.zero(of: other), other)])
    }
}

extension AttributeType {
    /// Whether key-value coding reads the key from values of this type, as it reads `uppercaseString` from text.
    fileprivate func hasFoundationKey(_ key: String) -> Bool {
        let sample: Any? =
            switch self {
            case .string: ""
            case .date: Date.distantPast
            case .uuid: UUID()
            case .uri: URL(fileURLWithPath: "/")
            default: isNumeric ? 0 : nil
            }
        return (try? KeyPathReader.value(forKeyPath: key, of: sample)) != nil
    }
}

extension Members {
    mutating func narrow(to condition: Condition) { filter = filter.map { .and([$0, condition]) } ?? condition }
}
