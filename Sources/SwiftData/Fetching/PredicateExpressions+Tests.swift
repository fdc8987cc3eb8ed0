import CoreData

extension PredicateExpressions.Conjunction: StoreNode, NarrowingNode {
    func term(_ reader: PredicateReader) throws -> Term { .test(try reader.condition(lhs) && reader.condition(rhs)) }

    func necessaryCondition(_ reader: PredicateReader) -> PredicateReader.Narrowing {
        let (left, right) = (reader.necessaryCondition(lhs), reader.necessaryCondition(rhs))
        return (left.condition && right.condition, left.isExact && right.isExact)
    }
}

extension PredicateExpressions.Disjunction: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { .test(try reader.condition(lhs) || reader.condition(rhs)) }
}

extension PredicateExpressions.Negation: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { .test(try !reader.condition(wrapped)) }
}

extension PredicateExpressions.Equal: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.term(lhs).combined(with: reader.term(rhs)) { .test(try reader.equality($0, $1)) }
    }
}

extension PredicateExpressions.NotEqual: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.term(lhs).combined(with: reader.term(rhs)) { .test(try !reader.equality($0, $1)) }
    }
}

extension PredicateExpressions.Comparison: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        let test: Comparison.Operator =
            switch op {
            case .lessThan: .less
            case .lessThanOrEqual: .lessOrEqual
            case .greaterThan: .greater
            case .greaterThanOrEqual: .greaterOrEqual
            @unknown default: throw Term.Unsupported()
            }
        return try reader.combine(lhs, rhs) { .test($0.compared(test, to: $1)) }
    }
}

extension PredicateExpressions.RangeExpressionContains: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        guard case .constant(let range?) = try reader.term(range), let bounds = Constant(range).bounds else {
            throw Term.Unsupported()
        }
        return try reader.term(element).map { value in
            if value.isNil { return value }
            let tree = try value.scalar()
            return .test(.and(bounds.tests.map { tree.compared($0.operator, to: .constant($0.end)) }))
        }
    }
}

extension PredicateExpressions.SequenceContains: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.term(sequence).combined(with: reader.term(element)) { sequence, element in
            switch (sequence, element) {
            case (.constant(nil), _): sequence
            case (.constant(let values as LHS.Output), _):
                .test(try reader.membership(of: element, in: values.map(flattened)))
            case (.stored(let members, .members), .constant(let model?)):
                .test(
                    reader.reference(to: model).map { members.compared(.contains, to: .constant($0)) }
                        ?? .constant(false))
            case (.stored(let members, .members), .stored(let model, .model)):
                .test(members.compared(.contains, to: model))
            default: throw Term.Unsupported()
            }
        }
    }
}

extension PredicateExpressions.CollectionContainsCollection: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { try reader.match(base, .contains, other) }
}

extension PredicateExpressions.SequenceStartsWith: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { try reader.match(base, .beginsWith, prefix) }
}

extension PredicateExpressions.SequenceContainsWhere: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.members(of: sequence, as: variable.key, where: test) { matches, _ in .test(!matches.isEmpty) }
    }
}

extension PredicateExpressions.SequenceAllSatisfy: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.members(of: sequence, as: variable.key, where: test, is: false) { others, _ in .test(others.isEmpty)
        }
    }
}

extension PredicateExpressions.TypeCheck: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.term(input).map { subject in
            guard case .stored(let tree, .model(let layout)) = subject,
                let wanted = Desired.self as? any PersistentModel.Type,
                !layout.fields.contains(where: { $0.name == "entity" })
            else { throw Term.Unsupported() }
            let names = reader.context.stack.schema.layouts.filter { $0.descends(from: wanted._modelLayout) }.map(
                \.name)
            return .test(
                tree.appending(["entity", "name"]).compared(.in, to: .constant(.array(names.map(Constant.string)))))
        }
    }
}

extension PredicateReader {
    /// In Swift every text contains the empty one, and in the store none does.
    fileprivate func match<Text: PredicateExpression>(
        _ text: Text, _ test: Comparison.Operator, _ pattern: some PredicateExpression
    ) throws -> Term {
        guard Text.Output.self == String.self else { throw Term.Unsupported() }
        return try combine(text, pattern) { text, pattern in
            guard case .constant(let known) = pattern else {
                return .test(pattern.compared(.equal, to: .constant(.string(""))) || text.compared(test, to: pattern))
            }
            return .test(known == .string("") ? .constant(true) : text.compared(test, to: pattern))
        }
    }
}
