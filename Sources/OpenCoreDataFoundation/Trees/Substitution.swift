extension ExpressionTree {
    /// A constant, or the tree of the `NSExpression` that it holds.
    init(value: Constant) {
        func expression(in value: Constant) -> NSExpression? {
            guard case .object(let opaque) = value else { return nil }
            return opaque.value as? NSExpression
        }
        if let expression = expression(in: value) {
            self = expression.tree
        } else if let members = value.members, members.contains(where: { expression(in: $0) != nil }) {
            self = .aggregate(members.map(ExpressionTree.init(value:)))
        } else {
            self = .constant(value)
        }
    }

    /// A dotted key path given as text, which may start with `SELF`.
    init(keyPath: String) {
        let keys = KeyPathReader.keys(of: keyPath).drop { $0 == "self" || $0 == "SELF" }
        self = ExpressionTree.evaluatedObject.appending(Array(keys))
    }

    /// Reads further keys, keeping consecutive keys in one node.
    func appending(_ keys: [String]) -> ExpressionTree {
        if case .keyPath(let base, let leading) = self { return .keyPath(base, leading + keys) }
        return keys.isEmpty ? self : .keyPath(self, keys)
    }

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
