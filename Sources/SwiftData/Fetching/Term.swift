import OpenCoreDataFoundation
import OpenCoreDataSchema

/// What a part of a `#Predicate` stands for in the store.
///
/// Only a `choice` or a `constant` can be nil. Every test is written for the values that are there, so SQL's unknown never
/// arises, and `!` means what it does in Swift.
indirect enum Term {
    /// Thrown for a part that the store cannot answer as Swift would.
    struct Unsupported: Error {}

    case constant(Any?)
    case test(PredicateTree)
    /// What a key path leads to, or a number that is computed from such values.
    case stored(ExpressionTree, StoredPath.End)
    /// The result of `caseInsensitiveCompare`.
    case order(ExpressionTree, ExpressionTree, TextOptions)
    case choice(PredicateTree, Term, Term)

    /// A plain value that the store computes.
    static func computed<Output>(_ tree: ExpressionTree, as _: Output.Type) throws -> Term {
        guard let type = Output.self as? any PlainValue.Type else { throw Unsupported() }
        return .stored(tree, .value(type.coder))
    }

    /// The transform of whichever value it turns out to have.
    func map(_ transform: (Term) throws -> Term) rethrows -> Term {
        guard case .choice(let test, let first, let second) = self else { return try transform(self) }
        return .choice(test, try first.map(transform), try second.map(transform))
    }

    func combined(with other: Term, _ combine: (Term, Term) throws -> Term) rethrows -> Term {
        try map { left in try other.map { try combine(left, $0) } }
    }

    var isNil: Bool { if case .constant(nil) = self { true } else { false } }

    /// The truth of a Boolean. A nil that was forced counts as false.
    func condition() throws -> PredicateTree {
        switch self {
        case .constant(let value): .constant(value as? Bool == true)
        case .test(let test): test
        case .stored(let tree, _): .comparison(Comparison(tree, .equal, .constant(.boolean(true))))
        case .choice(let test, let first, let second): try (test && first.condition()) || (!test && second.condition())
        case .order: throw Unsupported()
        }
    }

    /// The expression of a plain value that the store orders as Swift does.
    func scalar() throws -> ExpressionTree {
        switch self {
        case .constant(let value as any PlainValue) where type(of: value).coder.isOrderedAsStored:
            if case .double(let number) = value.constant, number.isNaN { throw Unsupported() }
            return .constant(value.constant)
        case .stored(let tree, .value(let coder)) where coder.isOrderedAsStored: return tree
        default: throw Unsupported()
        }
    }
}

// These fold constants, so that the usual predicates stay as short as hand-written ones.
extension PredicateTree {
    static func && (left: PredicateTree, right: PredicateTree) -> PredicateTree {
        switch (left, right) {
        case (.constant(let truth), let other), (let other, .constant(let truth)): truth ? other : .constant(false)
        default: .and([left, right])
        }
    }

    static func || (left: PredicateTree, right: PredicateTree) -> PredicateTree {
        switch (left, right) {
        case (.constant(let truth), let other), (let other, .constant(let truth)): truth ? .constant(true) : other
        default: .or([left, right])
        }
    }

    static prefix func ! (test: PredicateTree) -> PredicateTree {
        switch test {
        case .constant(let truth): .constant(!truth)
        case .not(let inner): inner
        default: .not(test)
        }
    }
}

extension ExpressionTree {
    func compared(_ test: Comparison.Operator, to other: ExpressionTree, _ options: TextOptions = []) -> PredicateTree {
        .comparison(Comparison(self, test, other, options: options))
    }

    func isAny(of constants: [Constant]) -> PredicateTree {
        if constants.count == 1 { return compared(.equal, to: .constant(constants[0])) }
        return constants.isEmpty ? .constant(false) : compared(.in, to: .constant(.array(constants)))
    }

    var isNotNil: PredicateTree { !compared(.equal, to: .constant(.null)) }

    var isEmpty: PredicateTree { appending(["@count"]).compared(.equal, to: .constant(.integer(0))) }
}
