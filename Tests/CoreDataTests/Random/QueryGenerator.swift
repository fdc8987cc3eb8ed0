import CoreData
import Foundation
import OpenCoreDataTestSupport

/// Writes random predicates and sorts for one entity, each with its meaning on a `ReferenceGraph`.
final class QueryGenerator {
    /// A piece of a format. Its meaning takes the fetched object's serial, then that of each `SUBQUERY` variable.
    struct Piece<Meaning> {
        let text: String
        let meaning: ([Int]) -> Meaning

        init(_ text: String, _ meaning: @escaping ([Int]) -> Meaning) {
            self.text = text
            self.meaning = meaning
        }
    }

    /// A key path that leads to objects: at most one, unless it passes a to-many.
    struct Route {
        var keys: [String]
        var entity: String
        var reach: ([Int]) -> [Int]

        var text: String { keys.isEmpty ? "SELF" : keys.joined(separator: ".") }

        func text(_ key: String) -> String { (keys + [key]).joined(separator: ".") }
    }

    let editor: GraphEditor
    let graph: ReferenceGraph
    let semantics: ReferenceSemantics
    /// The entity of the fetched object, then that of each enclosing `SUBQUERY` variable.
    var scopes: [String]
    private var arguments: [Any?] = []

    var random: SeededGenerator {
        get { editor.random }
        set { editor.random = newValue }
    }

    init(entity: String, editor: GraphEditor, isThreeValued: Bool) {
        self.editor = editor
        graph = editor.graph
        semantics = ReferenceSemantics(isThreeValued: isThreeValued)
        scopes = [entity]
    }

    /// A numbered mark, so that pieces can be put together in any order.
    func argument(_ value: Any?) -> String {
        arguments.append(value)
        return "§\(arguments.count - 1)§"
    }

    func format(of text: String) -> (format: String, arguments: [Any?]) {
        let parts = text.components(separatedBy: "§").enumerated()
        return (
            parts.map { $0 % 2 == 0 ? $1 : "%@" }.joined(),
            parts.compactMap { $0 % 2 == 0 ? nil : Int($1) }.map { arguments[$0] }
        )
    }

    // MARK: Key paths

    func route(fromSubject: Bool = false) -> Route {
        let scope = fromSubject ? 0 : random.chance(0.8) ? scopes.count - 1 : random.below(scopes.count)
        return wander(Route(keys: scope == 0 ? [] : ["$v\(scope)"], entity: scopes[scope]) { [$0[scope]] })
    }

    func wander(_ route: Route) -> Route {
        random.chance(0.25) ? step(from: route, toMany: false).map(wander) ?? route : route
    }

    /// A key path may name what only a sub-entity has.
    func step(from route: Route, toMany: Bool) -> Route? {
        let choices = GraphModel.relationships.filter { ($0.shape != .one) == toMany && areKin(route.entity, $0.owner) }
        guard let relationship = choices.randomElement(using: &random) else { return nil }
        return Route(keys: route.keys + [relationship.name], entity: relationship.destination) { [graph] scope in
            route.reach(scope).flatMap { graph.links($0, relationship.name) }
        }
    }

    func collection() -> Route { step(from: route(), toMany: true) ?? collection() }

    func attribute(of route: Route, where isWanted: (GraphModel.Attribute) -> Bool = { _ in true })
        -> GraphModel.Attribute
    {
        random.pick(GraphModel.attributes.filter { isWanted($0) && $0.owners.contains { areKin(route.entity, $0) } })
    }

    func read(_ attribute: GraphModel.Attribute, at route: Route) -> Piece<ReferenceValue> {
        Piece(route.text(attribute.name)) { [graph] in
            route.reach($0).first.flatMap { graph.nodes[$0]?.values[attribute.name] } ?? .null
        }
    }

    func identity(at route: Route) -> Piece<ReferenceValue> {
        Piece(route.text) { [graph] in route.reach($0).first.map(graph.identity) ?? .null }
    }

    private func areKin(_ left: String, _ right: String) -> Bool {
        GraphModel.isKind(left, of: right) || GraphModel.isKind(right, of: left)
    }

    // MARK: Values

    /// Numbers whose sums and products are exact, in whatever order and type they are worked out.
    func number(depth: Int) throws -> Piece<ReferenceValue> {
        switch random.below(depth > 0 ? 10 : 5) {
        case 0...2:
            let route = route()
            return read(attribute(of: route, where: \.isSmallNumber), at: route)
        case 3: return count(collection())
        case 4: return aggregate(random.pick(["sum", "min", "max"]))
        case 5, 6:
            let (left, operation) = (try number(depth: depth - 1), random.pick(["+", "-", "*"]))
            return calculation(left, operation, random.chance(0.5) ? literal() : try number(depth: depth - 1))
        case 7:
            let (inner, name) = (try number(depth: depth - 1), random.pick(["abs", "floor", "ceiling", "trunc"]))
            let rules: [String: FloatingPointRoundingRule] = ["floor": .down, "ceiling": .up, "trunc": .towardZero]
            func function(_ number: Double) -> Double { rules[name].map { number.rounded($0) } ?? abs(number) }
            return Piece("\(name):(\(inner.text))") {
                switch inner.meaning($0) {
                case .integer(let integer): .integer(Int(function(Double(integer))))
                case let value: value.number.map { .real(function($0)) } ?? .null
                }
            }
        case 8: return try wholeNumber(depth: depth)
        default: return try subqueryCount(depth: depth)
        }
    }

    /// A number that may be rounded, and is therefore not calculated with.
    func result(depth: Int) throws -> Piece<ReferenceValue> {
        switch random.below(8) {
        case 0: return aggregate("avg")
        case 1: return calculation(try number(depth: depth), "/", random.chance(0.5) ? literal() : try number(depth: 0))
        case 2:
            let inner = try number(depth: depth)
            return Piece("sqrt:(\(inner.text))") {
                inner.meaning($0).number.flatMap { $0 < 0 ? nil : .real(sqrt($0)) } ?? .null
            }
        default: return try number(depth: depth)
        }
    }

    func literal() -> Piece<ReferenceValue> {
        let (integer, real) = (random.below(5) - 1, random.pick([-0.5, 0.25, 1.5, 2.0]))
        if random.chance(0.7) {
            return Piece(random.chance(0.5) ? "\(integer)" : argument(integer)) { _ in .integer(integer) }
        }
        return Piece("\(real)") { _ in .real(real) }
    }

    func text() -> Piece<ReferenceValue> {
        let route = route()
        let inner = read(attribute(of: route) { $0.type == .stringAttributeType }, at: route)
        guard random.chance(0.2) else { return inner }
        let isUpper = random.chance(0.5)
        return Piece("\(isUpper ? "uppercase" : "lowercase"):(\(inner.text))") {
            guard case .text(let text) = inner.meaning($0) else { return .null }
            return .text(isUpper ? text.uppercased() : text.lowercased())
        }
    }

    func count(_ members: Route) -> Piece<ReferenceValue> {
        Piece(members.text("@count")) { .integer(members.reach($0).count) }
    }

    func subqueryCount(depth: Int) throws -> Piece<ReferenceValue> {
        let members = collection()
        scopes.append(members.entity)
        defer { scopes.removeLast() }
        let test = try predicate(depth: depth - 1)
        return Piece("SUBQUERY(\(members.text), $v\(scopes.count - 1), \(test.text)).@count") { scope in
            .integer(members.reach(scope).count { test.meaning(scope + [$0]) == true })
        }
    }

    private func wholeNumber(depth: Int) throws -> Piece<ReferenceValue> {
        switch random.below(3) {
        case 0:
            let inner = text()
            return Piece("length:(\(inner.text))") {
                if case .text(let text) = inner.meaning($0) { .integer(text.utf16.count) } else { .null }
            }
        case 1:
            let (test, size) = (try predicate(depth: depth - 1), count(collection()))
            return Piece("TERNARY(\(test.text), \(size.text), 1)") {
                test.meaning($0) == true ? size.meaning($0) : .integer(1)
            }
        default:
            let (inner, isModulus) = (try number(depth: depth - 1), random.chance(0.5))
            return Piece("\(isModulus ? "modulus:by:" : "bitwiseAnd:with:")(\(inner.text), 3)") {
                inner.meaning($0).number.map { .integer(isModulus ? Int($0) % 3 : Int($0) & 3) } ?? .null
            }
        }
    }

    private func aggregate(_ operation: String) -> Piece<ReferenceValue> {
        let members = collection()
        let attribute = attribute(of: members, where: \.isSmallNumber)
        let zero = ReferenceSemantics.calculate(attribute.values[0], "*", .integer(0))
        return Piece(members.text("@\(operation).\(attribute.name)")) { [graph] scope in
            let values = members.reach(scope).map { graph.nodes[$0]?.values[attribute.name] ?? .null }
            return ReferenceSemantics.reduce(values, by: operation, zero: zero)
        }
    }

    private func calculation(_ left: Piece<ReferenceValue>, _ operation: String, _ right: Piece<ReferenceValue>)
        -> Piece<ReferenceValue>
    {
        Piece("(\(left.text) \(operation) \(right.text))") {
            ReferenceSemantics.calculate(left.meaning($0), operation, right.meaning($0))
        }
    }
}

extension GraphModel.Attribute {
    fileprivate var isSmallNumber: Bool { values[0].number != nil && !["big", "date", "flag"].contains(name) }
}
