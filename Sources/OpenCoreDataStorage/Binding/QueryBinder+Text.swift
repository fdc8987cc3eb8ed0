import OpenCoreDataFoundation
import OpenCoreDataSchema

extension QueryBinder {
    /// The predicate with its strings read as the dates, numbers and UUIDs that they are compared with, and
    /// its numbers as text under a text operator.
    ///
    /// A store reads them so. Without this, `date == '2025-04-03'` would stop matching as soon as another part of the
    /// predicate made a fetch test objects instead of rows.
    package func readingText(in predicate: PredicateTree) throws -> PredicateTree {
        switch predicate {
        case .constant, .opaque: return predicate
        case .and(let parts): return .and(try parts.map(readingText))
        case .or(let parts): return .or(try parts.map(readingText))
        case .not(let part): return .not(try readingText(in: part))
        case .comparison(var comparison) where comparison.operator.testsText && isNumber(comparison.left):
            comparison.left = .keyPath(comparison.left, ["stringValue"])
            if case .constant(.integer(let number)) = comparison.right {
                comparison.right = .constant(.string(String(number)))
            }
            return .comparison(comparison)
        case .comparison(var comparison):
            var binding = Binding(binder: self)
            if let left = try? binding.term(comparison.left), let right = try? binding.term(comparison.right) {
                // The loose forms must mean to objects what they mean to a store.
                if Binding.emptinessTest(comparison, left, right) != nil {
                    return .not(.comparison(Comparison(comparison.left, .notEqual, .constant(.null), quantifier: .any)))
                }
                if comparison.quantifier == .direct, Binding.isImplicitJoin(left, comparison.operator) {
                    comparison.quantifier = .any
                }
            }
            comparison.right = try reading(comparison.right, comparedWith: comparison.left)
            comparison.left = try reading(comparison.left, comparedWith: comparison.right)
            return .comparison(comparison)
        }
    }

    private func isNumber(_ expression: ExpressionTree) -> Bool {
        var binding = Binding(binder: self)
        guard case .value(let operand)? = try? binding.term(expression) else { return false }
        return operand.type.isNumeric
    }

    private func reading(_ expression: ExpressionTree, comparedWith other: ExpressionTree) throws -> ExpressionTree {
        var binding = Binding(binder: self)
        var term = try? binding.term(other)
        if case .collection(_, let element) = term { term = element }
        guard case .value(let subject) = term, subject.type == .date || subject.type == .uuid || subject.type.isNumeric
        else { return expression }
        func read(_ constant: Constant) throws -> Constant {
            if let members = constant.members { return .array(try members.map(read)) }
            guard case .string = constant else { return constant }
            let typed = try binding.value(constant, comparedWith: subject)
                .constant(as: subject.type.isNumeric ? .undefined : subject.type)
            // Text that is no UUID equals nothing, not even nil.
            return typed == .null ? constant : typed
        }
        switch expression {
        case .constant(let constant): return .constant(try read(constant))
        case .aggregate(let members): return .aggregate(try members.map { try reading($0, comparedWith: other) })
        default: return expression
        }
    }
}
