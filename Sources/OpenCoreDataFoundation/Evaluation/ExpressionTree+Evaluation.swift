import Foundation

extension ExpressionTree {
    typealias Compiled = (Scope) throws -> Constant

    /// The expression's value for one object.
    ///
    /// - Throws: An error for an unknown key, variable or function, arguments of the wrong type, or overflow.
    package func evaluate(with object: Any?, variables: [String: Constant] = [:]) throws -> Constant {
        try compiled()(Scope(object, variables: variables))
    }

    /// `evaluate(with:variables:)` for many objects: the tree is compiled once.
    package func evaluator() throws -> (Any?, _ variables: [String: Constant]) throws -> Constant {
        let value = try compiled()
        return { try value(Scope($0, variables: $1)) }
    }

    /// The value of a constant or of a list of constants.
    var literal: Constant? {
        switch self {
        case .constant(let constant): return constant
        case .aggregate(let members):
            let literals = members.compactMap(\.literal)
            return literals.count == members.count ? .array(literals) : nil
        default: return nil
        }
    }

    func compiled() throws -> Compiled {
        switch self {
        case .constant(let constant): return { _ in constant }
        case .evaluatedObject: return { $0.object }
        case .variable(let name): return { try Self.value(ofVariable: name, in: $0) }
        case .keyPath(let base, let keys):
            let start = try base.compiled()
            return { try KeyPathReader.read(keys[...], from: start($0)) }
        case .function(let name, let arguments): return try Self.compile(function: name, arguments)
        case .call(let target, let selector, let arguments):
            let (target, arguments) = (try target.compiled(), try arguments.map { try $0.compiled() })
            return { scope in try target(scope).call(selector, with: arguments.map { try $0(scope) }) }
        case .aggregate(let members):
            let values = try members.map { try $0.compiled() }
            return { scope in .array(try values.map { try $0(scope) }) }
        case .subquery(let collection, let variable, let condition):
            return try Self.compileSubquery(collection, variable: variable, condition)
        case .setOperation(let operation, let left, let right):
            let (left, right) = (try left.compiled(), try right.compiled())
            return { try operation.apply(left($0), right($0)) }
        case .conditional(let condition, let whenTrue, let whenFalse):
            let (test, whenTrue, whenFalse) = (
                try condition.compiled(), try whenTrue.compiled(), try whenFalse.compiled()
            )
            return { try test($0) ? whenTrue($0) : whenFalse($0) }
        case .position: throw Self.unsupported("FIRST, LAST or SIZE outside an index")
        case .anyKey: throw Self.unsupported("ANYKEY")
        case .opaque(let opaque): return try Self.compile(opaque)
        }
    }

    private static func unsupported(_ feature: String) -> NSError {
        ErrorCode.featureUnsupported.error("\(feature) cannot be evaluated.")
    }

    private static func value(ofVariable name: String, in scope: Scope) throws -> Constant {
        guard let value = scope.variables[name] else {
            let suggestion = Suggestion.sentence(for: name, among: scope.variables.keys)
            throw ErrorCode.general.error("The variable $\(name) has no value.\(suggestion)")
        }
        guard case .object(let opaque) = value, let expression = opaque.value as? NSExpression else { return value }
        // Without the variable itself, so that one defined by itself is an error and not a loop.
        var inner = scope
        inner.variables[name] = nil
        return try expression.tree.compiled()(inner)
    }

    private static func compile(function name: String, _ arguments: [ExpressionTree]) throws -> Compiled {
        if name == fetchFunction, arguments.count == 3 {
            return try call(arguments[1], selector: fetchSelector, [arguments[0], arguments[2]]).compiled()
        }
        let name = try Function.fullName(of: name, argumentCount: arguments.count)
        if name == Function.index.rawValue, case .position(let position) = arguments[1] {
            let key: CollectionOperator = position == .size ? .count : position == .first ? .firstObject : .lastObject
            let collection = try arguments[0].compiled()
            return { try key.apply(to: collection($0)) }
        }
        let values = try arguments.map { try $0.compiled() }
        if let function = Function(rawValue: name) {
            return { scope in try function.apply(to: values.map { try $0(scope) }) }
        }
        if let function = ScalarFunction(rawValue: name) {
            return { scope in try function.apply(to: values.map { try $0(scope) }) }
        }
        guard let aggregate = Aggregate(rawValue: name) else { throw unsupported("The function \(name)") }
        return { try aggregate.apply(to: values[0]($0).valuesToReduce(for: name)) }
    }

    private static func compileSubquery(_ collection: ExpressionTree, variable: String, _ condition: PredicateTree)
        throws -> Compiled
    {
        let (source, test) = (try collection.compiled(), try condition.compiled())
        return { scope in
            let collection = try source(scope)
            var inner = scope
            let matches = try collection.members(for: "SUBQUERY").filter { member in
                inner.variables[variable] = member
                return try test(inner)
            }
            return collection.collection(of: matches)
        }
    }

    private static func compile(_ opaque: Opaque) throws -> Compiled {
        guard let expression = opaque.value as? NSExpression, type(of: expression) != NSExpression.self else {
            throw NSExpression.emptyError
        }
        return { scope in
            let context = scope.context ?? NSMutableDictionary(dictionary: scope.variables.publicValues)
            guard let expression = expression as? BlockExpression else {
                return Constant(expression.expressionValue(with: scope.original, context: context))
            }
            let arguments = try expression.argumentTrees.map { NSExpression.make(.constant(try $0.compiled()(scope))) }
            return Constant(expression.block(scope.original, arguments, context))
        }
    }
}

extension ExpressionTree.SetOperation {
    fileprivate func apply(_ left: Constant, _ right: Constant) throws -> Constant {
        let (left, right) = (try left.members(for: "A set operation"), try right.members(for: "A set operation"))
        if self == .union { return .set((left + right).distinct) }
        let others = Set(right.map(Equivalence.init))
        return .set(left.distinct.filter { others.contains(Equivalence($0)) == (self == .intersect) })
    }
}
