extension ExpressionTree {
    /// Puts values in place of variables. Variables with no value stay. Constants may be replaced too.
    package func substituting(_ variables: [String: Constant], constants: (Constant) -> Constant = { $0 })
        -> ExpressionTree
    {
        func substitute(_ part: ExpressionTree) -> ExpressionTree { part.substituting(variables, constants: constants) }
        switch self {
        case .constant(let value): return .constant(constants(value))
        case .evaluatedObject, .position, .anyKey: return self
        case .variable(let name): return variables[name].map(ExpressionTree.init(value:)) ?? self
        case .keyPath(let base, let keys): return substitute(base).appending(keys)
        case .function(let name, let arguments): return .function(name, arguments.map(substitute))
        case .call(let target, let selector, let arguments):
            return .call(substitute(target), selector: selector, arguments.map(substitute))
        case .aggregate(let members): return .aggregate(members.map(substitute))
        case .subquery(let collection, let variable, let condition):
            let outer = variables.filter { $0.key != variable }
            return .subquery(
                substitute(collection), variable: variable, condition.substituting(outer, constants: constants))
        case .setOperation(let operation, let left, let right):
            return .setOperation(operation, substitute(left), substitute(right))
        case .conditional(let condition, let whenTrue, let whenFalse):
            return .conditional(
                condition.substituting(variables, constants: constants), substitute(whenTrue), substitute(whenFalse))
        case .opaque(let opaque):
            guard let expression = opaque.value as? BlockExpression, !variables.isEmpty else { return self }
            return BlockExpression(expression.block, arguments: expression.argumentTrees.map(substitute)).tree
        }
    }
}

extension PredicateTree {
    /// Puts values in place of variables. Variables with no value stay. Constants may be replaced too.
    package func substituting(_ variables: [String: Constant], constants: (Constant) -> Constant = { $0 })
        -> PredicateTree
    {
        switch self {
        case .constant: return self
        case .and(let parts): return .and(parts.map { $0.substituting(variables, constants: constants) })
        case .or(let parts): return .or(parts.map { $0.substituting(variables, constants: constants) })
        case .not(let part): return .not(part.substituting(variables, constants: constants))
        case .comparison(var comparison):
            comparison.left = comparison.left.substituting(variables, constants: constants)
            comparison.right = comparison.right.substituting(variables, constants: constants)
            return .comparison(comparison)
        case .opaque(let opaque):
            guard let predicate = opaque.value as? NSPredicate, !variables.isEmpty else { return self }
            return predicate.withSubstitutionVariables(variables.publicValues).tree
        }
    }
}
