import CoreData
import OpenCoreDataSchema

extension PredicateExpressions.Value: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { .constant(flattened(value)) }
}

extension PredicateExpressions.NilLiteral: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { .constant(nil) }
}

extension PredicateExpressions.Variable: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { try reader.term(of: key) }
}

extension PredicateExpressions.KeyPath: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.term(root).map { base in
            switch (kind, base) {
            case (.collectionCount, .stored(let tree, .members)):
                try .computed(tree.appending(["@count"]), as: Int.self)
            case (.collectionIsEmpty, .stored(let tree, .members)): .test(tree.isEmpty)
            case (.collectionIsEmpty, .stored) where Root.Output.self == String.self:
                .test(try reader.equality(base, .constant("")))
            default: try reader.follow(keyPath, from: base)
            }
        }
    }
}

extension PredicateExpressions.ForcedUnwrap: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { try reader.term(inner) }
}

extension PredicateExpressions.OptionalFlatMap: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.term(wrapped).map { $0.isNil ? $0 : try reader.binding(variable.key, to: $0).term(transform) }
    }
}

extension PredicateExpressions.NilCoalesce: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.term(lhs).map { $0.isNil ? try reader.term(rhs) : $0 }
    }
}

extension PredicateExpressions.Conditional: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        .choice(try reader.condition(test), try reader.term(trueBranch), try reader.term(falseBranch))
    }
}

extension PredicateExpressions.Arithmetic: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.calculate(op == .add ? .add : op == .subtract ? .subtract : .multiply, lhs, rhs)
    }
}

extension PredicateExpressions.IntDivision: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { try reader.calculate(.divide, lhs, rhs) }
}

extension PredicateExpressions.IntRemainder: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term { try reader.calculate(.modulus, lhs, rhs) }
}

extension PredicateExpressions.FloatDivision: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        // Swift divides by zero, and the store does not.
        guard case .constant(let divisor as Double) = try reader.term(rhs), divisor != 0 else {
            throw Term.Unsupported()
        }
        return try reader.calculate(.divide, lhs, rhs)
    }
}

extension PredicateExpressions.UnaryMinus: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.calculate(.subtract, PredicateExpressions.Value(Output.zero), wrapped)
    }
}

extension PredicateExpressions.Filter: StoreNode {
    func term(_ reader: PredicateReader) throws -> Term {
        try reader.members(of: sequence, as: variable.key, where: filter) { .stored($0, .members($1)) }
    }
}

extension PredicateReader {
    fileprivate func calculate<Left: PredicateExpression>(
        _ function: ScalarFunction, _ left: Left, _ right: some PredicateExpression
    ) throws -> Term {
        // The store would calculate in double precision.
        guard Left.Output.self != Float.self else { throw Term.Unsupported() }
        return try combine(left, right) { try .computed(.function(function.rawValue, [$0, $1]), as: Left.Output.self) }
    }
}
