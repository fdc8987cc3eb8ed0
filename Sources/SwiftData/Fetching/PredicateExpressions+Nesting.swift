import Foundation

// On Apple's platforms a predicate can call `other.evaluate($0)`, which is how predicates are put together. Foundation's
// macro refuses that on Linux. So for models ours takes its place, turns each such call into a subscript, and hands over to it.

/// Foundation's macro, which also accepts `evaluate(_:)` of another predicate or of an expression.
@freestanding(expression)
public macro Predicate<Input: PersistentModel>(_ body: (Input) -> Bool) -> Predicate<Input> =
    #externalMacro(module: "OpenCoreDataMacros", type: "PredicateMacro")

/// Foundation's own macro.
@freestanding(expression)
public macro _FoundationPredicate<each Input>(_ body: (repeat each Input) -> Bool) -> Predicate<repeat each Input> =
    #externalMacro(module: "FoundationMacros", type: "PredicateMacro")

/// A predicate or an expression with one input.
public protocol _Evaluable {
    associatedtype _Input
    associatedtype _Output

    var _closure: (parameter: PredicateExpressions.VariableID, body: any PredicateExpression) { get }
}

extension Predicate: _Evaluable {
    /// All of the inputs.
    public typealias _Input = (repeat each Input)
    /// A Boolean.
    public typealias _Output = Bool

    /// The first parameter, and the body.
    public var _closure: (parameter: PredicateExpressions.VariableID, body: any PredicateExpression) {
        (firstKey(of: repeat each variable), expression)
    }
}

extension Expression: _Evaluable {
    /// All of the inputs.
    public typealias _Input = (repeat each Input)
    /// The result.
    public typealias _Output = Output

    /// The first parameter, and the body.
    public var _closure: (parameter: PredicateExpressions.VariableID, body: any PredicateExpression) {
        (firstKey(of: repeat each variable), expression)
    }
}

extension _Evaluable {
    /// Only gives the macro's argument its type.
    @_disfavoredOverload
    public subscript(input: _Input) -> _Output { fatalError("Call evaluate(_:). This is for #Predicate alone.") }
}

extension PredicateExpressions {
    /// `evaluate(_:)` inside a predicate. Unchecked because it only holds other expressions, which are immutable.
    public struct NestedEvaluate<Input, Output>: StandardPredicateExpression, @unchecked Sendable {
        fileprivate let closure: any PredicateExpression
        fileprivate let argument: any PredicateExpression<Input>
        fileprivate let run: (PredicateBindings) throws -> Output

        /// Evaluates the argument, and then the other predicate.
        public func evaluate(_ bindings: PredicateBindings) throws -> Output { try run(bindings) }

        /// Throws, since no predicate can be encoded on Linux.
        public func encode(to encoder: any Encoder) throws { throw PredicateError.invalidInput }
    }

    /// For the macro.
    public static func build_subscript<Input>(
        _ closure: some PredicateExpression<Predicate<Input>>, _ argument: some PredicateExpression<Input>
    ) -> NestedEvaluate<Input, Bool> {
        NestedEvaluate(closure: closure, argument: argument) {
            try closure.evaluate($0).evaluate(argument.evaluate($0))
        }
    }

    /// For the macro.
    public static func build_subscript<Input, Output>(
        _ closure: some PredicateExpression<Expression<Input, Output>>, _ argument: some PredicateExpression<Input>
    ) -> NestedEvaluate<Input, Output> {
        NestedEvaluate(closure: closure, argument: argument) {
            try closure.evaluate($0).evaluate(argument.evaluate($0))
        }
    }
}

extension PredicateExpressions.NestedEvaluate: StoreNode, NarrowingNode {
    /// Throws, since no predicate can be decoded on Linux.
    public init(from decoder: any Decoder) throws { throw PredicateError.invalidInput }

    func term(_ reader: PredicateReader) throws -> Term {
        let (inner, body) = try entering(reader)
        return try inner.term(body)
    }

    func necessaryCondition(_ reader: PredicateReader) -> PredicateReader.Narrowing {
        guard let (inner, body) = try? entering(reader) else { return (.constant(true), false) }
        return inner.necessaryCondition(body)
    }

    /// The other predicate's body, with a reader that knows its parameter.
    private func entering(_ reader: PredicateReader) throws -> (PredicateReader, any PredicateExpression) {
        guard case .constant(let other as any _Evaluable) = try reader.term(closure) else { throw Term.Unsupported() }
        return (reader.binding(other._closure.parameter, to: try reader.term(argument)), other._closure.body)
    }
}

private func firstKey<each Input>(of variables: repeat PredicateExpressions.Variable<each Input>)
    -> PredicateExpressions.VariableID
{
    for variable in repeat each variables { return variable.key }
    return PredicateExpressions.Variable<Never>().key
}
