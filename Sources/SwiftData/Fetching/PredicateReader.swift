import CoreData
import OpenCoreDataSchema

/// A part of a `#Predicate` that the store may be able to answer.
protocol StoreNode {
    func term(_ reader: PredicateReader) throws -> Term
}

/// A part that is true only if each of its own parts is.
protocol NarrowingNode {
    func necessaryCondition(_ reader: PredicateReader) -> PredicateReader.Narrowing
}

/// Turns what `#Predicate` has built into a tree that gives the same answers in the store as `evaluate` does.
struct PredicateReader {
    typealias Narrowing = (condition: PredicateTree, isExact: Bool)

    let context: ModelContext
    private var variables: [PredicateExpressions.VariableID: Term]

    init(_ context: ModelContext, input: PredicateExpressions.VariableID, of layout: _ModelLayout) {
        (self.context, variables) = (context, [input: .stored(.evaluatedObject, .model(layout))])
    }

    /// A test that every match passes, and whether only matches do.
    func necessaryCondition(_ node: some PredicateExpression) -> Narrowing {
        if let node = node as? any NarrowingNode { return node.necessaryCondition(self) }
        return (try? condition(node)).map { ($0, true) } ?? (.constant(true), false)
    }

    func term(_ node: some PredicateExpression) throws -> Term {
        if let term = try? (node as? any StoreNode)?.term(self) { return term }
        // What does not read the input is a constant, whatever it is made of.
        return .constant(flattened(try node.evaluate(PredicateBindings())))
    }

    func condition(_ node: some PredicateExpression) throws -> PredicateTree { try term(node).condition() }

    func term(of variable: PredicateExpressions.VariableID) throws -> Term {
        guard let term = variables[variable] else { throw Term.Unsupported() }
        return term
    }

    func binding(_ variable: PredicateExpressions.VariableID, to term: Term) -> PredicateReader {
        var reader = self
        reader.variables[variable] = term
        return reader
    }

    /// Applies an operation to two values. The result is nil if either is, which takes a forced unwrap.
    func combine(
        _ left: some PredicateExpression, _ right: some PredicateExpression,
        _ operation: (ExpressionTree, ExpressionTree) throws -> Term
    ) throws -> Term {
        try term(left).combined(with: term(right)) {
            $0.isNil || $1.isNil ? .constant(nil) : try operation($0.scalar(), $1.scalar())
        }
    }

    /// The members of a relationship for which a closure gives this answer.
    func members(
        of sequence: some PredicateExpression, as variable: PredicateExpressions.VariableID,
        where test: some PredicateExpression, is answer: Bool = true, _ use: (ExpressionTree, _ModelLayout) -> Term
    ) throws -> Term {
        try term(sequence).map { source in
            if source.isNil { return source }
            guard case .stored(let tree, .members(let layout)) = source else { throw Term.Unsupported() }
            let name = "member\(variables.count)"
            let passes = try binding(variable, to: .stored(.variable(name), .model(layout))).condition(test)
            return use(.subquery(tree, variable: name, answer ? passes : !passes), layout)
        }
    }

    // MARK: Key paths

    func follow(_ keyPath: AnyKeyPath, from base: Term) throws -> Term {
        switch base {
        case .constant(let value): return .constant(value.flatMap { $0[keyPath: keyPath] }.flatMap(flattened))
        case .stored(let tree, let start):
            guard let path = StoredPath(keyPath, from: start) else { return try tabulate(keyPath, of: base) }
            let (end, term) = (tree.appending(path.keys), Term.stored(tree.appending(path.keys), path.end))
            // An optional array of models reads as empty, and never as nil.
            if case .members = path.end, path.keys.count == 1 { return term }
            if case .members = path.end { throw Term.Unsupported() }
            let mayBeNil = type(of: keyPath).valueType is any OptionalValue.Type
            return mayBeNil ? .choice(end.isNotNil, term, .constant(nil)) : term
        default: throw Term.Unsupported()
        }
    }

    /// Any property of an enum without values, such as `rawValue`, has one value for each case.
    private func tabulate(_ keyPath: AnyKeyPath, of base: Term) throws -> Term {
        guard case .stored(let tree, .value(let coder)) = base,
            let cases = (coder.unwrapped as? any CaseCoder)?.plainCases
        else { throw Term.Unsupported() }
        let results = cases.map { $0[keyPath: keyPath].flatMap(flattened) }
        if let raw = (coder.unwrapped as? any RawValueCoder)?.raw, raw.storedType == type(of: keyPath).valueType,
            try zip(cases, results).allSatisfy({ try coder.unwrapped.cells(of: $0) == raw.cells(of: $1 ?? ()) })
        {
            return .stored(try cell(of: tree, coder), .value(raw))
        }
        // Each case nests the test a level deeper.
        guard cases.count <= 16 else { throw Term.Unsupported() }
        return try zip(cases, results).dropFirst().reduce(.constant(results[0])) { rest, entry in
            .choice(try equality(base, .constant(entry.0)), .constant(entry.1), rest)
        }
    }

    /// The one cell of a plain value or of an enum with raw values.
    private func cell(of tree: ExpressionTree, _ coder: any ValueCoder) throws -> ExpressionTree {
        if coder.unwrapped.storedType is any PlainValue.Type { return tree }
        guard coder.unwrapped is any RawValueCoder, case .keyPath(_, let keys) = tree else { throw Term.Unsupported() }
        return tree.appending(keys.suffix(1))
    }

    // MARK: Equality

    /// Neither may be a choice.
    func equality(_ left: Term, _ right: Term) throws -> PredicateTree {
        switch (left, right) {
        case _ where left.isNil || right.isNil: return .constant(left.isNil && right.isNil)
        case (.constant(let left?), .constant(let right?)):
            guard let left = left as? AnyHashable, let right = right as? AnyHashable else { throw Term.Unsupported() }
            return .constant(left == right)
        case (.constant, _): return try equality(right, left)
        case (.test, _), (_, .test):
            let (left, right) = (try left.condition(), try right.condition())
            return (left && right) || (!left && !right)
        case (.order(let left, let right, let options), .constant(let result as ComparisonResult)):
            let test: Comparison.Operator =
                result == .orderedSame ? .equal : result == .orderedAscending ? .less : .greater
            return left.compared(test, to: right, options)
        case (_, .constant(let value?)): return try membership(of: left, in: [value])
        case (.stored(let left, .value(let coder)), .stored(let right, _)):
            return try cell(of: left, coder).compared(.equal, to: cell(of: right, coder))
        case (.stored(let left, .model), .stored(let right, .model)),
            (.stored(let left, .identifier), .stored(let right, .identifier)):
            return left.compared(.equal, to: right)
        default: throw Term.Unsupported()
        }
    }

    /// The element may not be a choice.
    func membership(of element: Term, in values: [Any?]) throws -> PredicateTree {
        guard case .stored(let tree, let end) = element else {
            return try values.reduce(.constant(false)) { try $0 || equality(element, .constant($1)) }
        }
        let present = values.compactMap(\.self)
        let (subject, constants): (ExpressionTree, [Constant])
        switch end {
        case .model, .identifier: (subject, constants) = (tree, present.compactMap(reference))
        case .value(let coder) where coder.unwrapped is any NamingCoder:
            return try present.reduce(.constant(false)) { try $0 || isCase($1, at: tree, coder.unwrapped) }
        case .value(let coder):
            subject = try cell(of: tree, coder)
            constants = present.map { value -> any PlainValue in
                cast(coder.unwrapped is any RawValueCoder ? (cast(value) as any RawRepresentable).rawValue : value)
            }
            .flatMap(\.spellings)
        case .members, .opaque: throw Term.Unsupported()
        }
        return subject.isAny(of: constants)
    }

    /// Nil for a model or an identifier that names nothing here.
    func reference(to value: Any) -> Constant? {
        let identifier = (value as? any PersistentModel)?.persistentModelID ?? value as? PersistentIdentifier
        return identifier.flatMap { context.managed.objectID(for: $0.address) }.map { Constant($0) }
    }

    /// A case with values is left to the enum's own `==`.
    private func isCase(_ value: Any, at tree: ExpressionTree, _ coder: any ValueCoder) throws -> PredicateTree {
        guard let name = (coder as? any NamingCoder)?.plainName(of: value) else { throw Term.Unsupported() }
        return tree.appending([name]).isNotNil
    }
}

extension PlainValue {
    /// What the store may hold for an equal value. Swift's strings are equal whether or not their accents are composed.
    var spellings: [Constant] {
        switch constant {
        case .double(let number) where number.isNaN: []
        case .string(let text) where !text.utf8.allSatisfy({ $0 < 0x80 }):
            [text, text.precomposedStringWithCanonicalMapping, text.decomposedStringWithCanonicalMapping]
                .map(Constant.string)
        default: [constant]
        }
    }
}
