import CoreData
import Foundation

extension QueryGenerator {
    /// An operator and its right side, which wait for a value on their left.
    private struct Test {
        let text: String
        let meaning: (ReferenceValue, [Int]) -> Bool?

        func applied(to left: Piece<ReferenceValue>) -> Piece<Bool?> {
            Piece("\(left.text) \(text)") { meaning(left.meaning($0), $0) }
        }
    }

    /// A value that can be compared with a certain left side, and the argument that stands for it.
    private typealias Sample = (value: ReferenceValue, argument: Any?)

    func predicate(depth: Int) throws -> Piece<Bool?> {
        guard depth > 0, random.chance(0.5) else { return try comparison(depth: depth) }
        if random.chance(0.3) {
            let inner = try predicate(depth: depth - 1)
            return Piece("NOT (\(inner.text))") { inner.meaning($0).map(!) }
        }
        let isConjunction = random.chance(0.45)
        let parts = try (0..<2 + random.below(2)).map { _ in try predicate(depth: depth - 1) }
        return Piece("(\(parts.map(\.text).joined(separator: isConjunction ? " AND " : " OR ")))") { scope in
            (isConjunction ? ReferenceSemantics.and : ReferenceSemantics.or)(parts.map { $0.meaning(scope) })
        }
    }

    private func comparison(depth: Int) throws -> Piece<Bool?> {
        let (route, semantics, graph) = (route(), semantics, graph)
        switch random.below(16) {
        case 0...3:
            let attribute = attribute(of: route)
            return try test(for: attribute).applied(to: read(attribute, at: route))
        case 4:
            let end = step(from: route, toMany: false) ?? route
            return try test(forObjectOf: end.entity).applied(to: identity(at: end))
        case 5...7:
            return try quantified()
        case 8, 9:
            let sides = [try result(depth: depth), random.chance(0.6) ? literal() : try result(depth: 0)]
                .shuffled(using: &random)
            return relation(to: sides[1]).applied(to: sides[0])
        case 10:
            return relation(to: literal()).applied(
                to: try depth > 0 ? subqueryCount(depth: depth) : count(collection()))
        case 11:
            return (random.chance(0.5) ? relation(to: text(), options: options()) : match(text())).applied(to: text())
        case 12:
            return match(nil).applied(to: text())
        case 13:
            let members = collection()
            let sample = try object(of: members.entity)
            let mark = argument(sample.argument)
            return Piece(random.chance(0.5) ? "\(mark) IN \(members.text)" : "\(members.text) CONTAINS \(mark)") {
                members.reach($0).map(graph.identity).contains(sample.value)
            }
        case 14:
            let other = step(from: self.route(), toMany: false) ?? route
            guard GraphModel.root(of: other.entity) == GraphModel.root(of: route.entity) else { fallthrough }
            return relation(to: identity(at: other), among: ["==", "!="]).applied(to: identity(at: route))
        default:
            let name = random.pick(GraphModel.entities.filter { GraphModel.isKind($0, of: route.entity) })
            let entity = argument(NSEntityDescription.entity(forEntityName: name, in: editor.context))
            return Piece(route.text(random.chance(0.5) ? "entity == \(entity)" : "entity.name == '\(name)'")) {
                route.reach($0).first.map { graph.nodes[$0]?.entity == name } ?? semantics.unknown
            }
        }
    }

    private func quantified() throws -> Piece<Bool?> {
        var members = collection()
        if random.chance(0.2) { members = step(from: members, toMany: true) ?? members }
        // From each member on, the path gives one value, which may be nil.
        let tail = wander(Route(keys: members.keys, entity: members.entity) { $0 })
        let attribute = random.chance(0.75) ? attribute(of: tail) : nil
        let element = attribute.map { read($0, at: tail) } ?? identity(at: tail)
        let test = try attribute.map(test(for:)) ?? test(forObjectOf: tail.entity)
        let quantifier = random.pick(["ANY", "SOME", "ALL", "NONE"])
        // `ANY items == nil` finds the one nil that an outer join makes of an empty relationship.
        let seesEmptyAsNil =
            attribute == nil && tail.keys == members.keys && quantifier != "ALL" && test.text.hasPrefix("=")
        return Piece("\(quantifier) \(element.text) \(test.text)") { [members] scope in
            var reached = members.reach(scope).map { [$0] }
            if reached.isEmpty, seesEmptyAsNil { reached = [[]] }
            let truths = reached.map { test.meaning(element.meaning($0), scope) == true }
            return quantifier == "ALL" ? !truths.contains(false) : truths.contains(true) != (quantifier == "NONE")
        }
    }

    private func test(for attribute: GraphModel.Attribute) throws -> Test {
        let isText = attribute.type == .stringAttributeType
        if isText, random.chance(0.3) { return match(nil) }
        return try test(isOrdered: true, options: isText ? options() : "") {
            let value = random.pick(attribute.values)
            return (value, attribute.publicValue(value))
        }
    }

    private func test(forObjectOf entity: String) throws -> Test {
        try test(isOrdered: false, options: "") { try object(of: entity) }
    }

    private func test(isOrdered: Bool, options: String, sample: () throws -> Sample) throws -> Test {
        let semantics = semantics
        switch random.below(isOrdered ? 8 : 5) {
        case 0:
            let isNil = random.chance(0.5)
            return Test(text: "\(isNil ? "==" : "!=") \(random.chance(0.5) ? "nil" : argument(nil))") { value, _ in
                (value == .null) == isNil
            }
        case 1, 2:
            let samples: [Sample] = try (0..<random.below(5)).map { _ in
                random.chance(0.1) ? (.null, nil) : try sample()
            }
            let list =
                random.chance(0.5)
                ? argument(samples.map { $0.argument ?? NSNull() })
                : "{\(samples.map { argument($0.argument) }.joined(separator: ", "))}"
            return Test(text: "IN\(options) \(list)") { value, _ in
                ReferenceSemantics.or(
                    samples.map {
                        $0.value == .null ? value == .null : semantics.compare(value, "==", $0.value, options)
                    })
            }
        case 5:
            let ends = [try sample(), try sample()].sorted { $0.value.precedes($1.value) }
            return Test(text: "BETWEEN {\(argument(ends[0].argument)), \(argument(ends[1].argument))}") { value, _ in
                ReferenceSemantics.and([
                    semantics.compare(value, ">=", ends[0].value), semantics.compare(value, "<=", ends[1].value),
                ])
            }
        case let choice:
            let sample = try sample()
            return relation(
                to: Piece(argument(sample.argument)) { _ in sample.value },
                among: choice < 5 ? ["==", "==", "!="] : ReferenceSemantics.relations, options: options)
        }
    }

    private func relation(
        to right: Piece<ReferenceValue>, among relations: [String] = ReferenceSemantics.relations, options: String = ""
    ) -> Test {
        let relation = random.pick(relations)
        return Test(text: "\(relation)\(options) \(right.text)") { [semantics] in
            semantics.compare($0, relation, right.meaning($1), options)
        }
    }

    /// Without a pattern it makes up a constant one.
    private func match(_ given: Piece<ReferenceValue>?) -> Test {
        let (operation, options) = (random.pick(["BEGINSWITH", "ENDSWITH", "CONTAINS", "LIKE", "MATCHES"]), options())
        let special = ["LIKE": ["a*", "?", "*b*", "Á?", "*", "a%"], "MATCHES": ["a.*", "[0-9]+", "Á|ab", ".", ".*é"]]
        let constant = random.pick(special[operation] ?? GraphModel.texts)
        let pattern = given ?? Piece(argument(constant)) { _ in .text(constant) }
        return Test(text: "\(operation)\(options) \(pattern.text)") { [semantics] in
            semantics.match($0, operation, pattern.meaning($1), options)
        }
    }

    private func options() -> String { random.pick(["", "", "[c]", "[d]", "[cd]"]) }

    /// An object or its ID. Where the entity has none left, one of another hierarchy, which equals nothing.
    private func object(of entity: String) throws -> Sample {
        guard let serial = editor.pick(entity) else { return try object(of: random.pick(GraphModel.roots)) }
        let object = try editor.object(serial)
        return (graph.identity(serial), random.chance(0.5) ? object : object.objectID)
    }
}
