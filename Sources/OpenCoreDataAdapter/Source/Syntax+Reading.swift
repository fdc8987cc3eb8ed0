import SwiftSyntax

extension TokenSyntax {
    /// An identifier without its backticks.
    var name: String { text.filter { $0 != "`" } }
}

extension SyntaxProtocol {
    /// The node's tokens on one line, without comments.
    var oneLine: String {
        tokens(viewMode: .sourceAccurate).map { token in
            (token.leadingTrivia.isEmpty ? "" : " ") + token.text + (token.trailingTrivia.isEmpty ? "" : " ")
        }.joined().split(separator: " ").joined(separator: " ")
    }

    var ancestors: some Sequence<Syntax> { sequence(first: Syntax(self), next: \.parent).dropFirst() }

    /// The `#if` conditions that must hold for the node to be compiled, or nil when there are none.
    var compilationCondition: String? {
        var terms: [String] = []
        for case let clause? in ancestors.map({ $0.as(IfConfigClauseSyntax.self) }) {
            let earlier = clause.parent?.as(IfConfigClauseListSyntax.self)?.prefix { $0.id != clause.id } ?? []
            let own = clause.condition.map { ["(\($0.oneLine))"] } ?? []
            terms = earlier.compactMap(\.condition).map { "!(\($0.oneLine))" } + own + terms
        }
        return terms.isEmpty ? nil : terms.joined(separator: " && ")
    }

    /// The lines, under the same `#if` conditions as the node.
    func conditional(_ lines: [String]) -> [String] {
        compilationCondition.map { ["#if \($0)"] + lines + ["#endif"] } ?? lines
    }
}

extension AttributeListSyntax {
    func named(_ name: String) -> AttributeSyntax? {
        lazy.compactMap { $0.as(AttributeSyntax.self) }.first { $0.attributeName.trimmedDescription == name }
    }

    /// The name in `@objc(name)`.
    var objectiveCName: String? { named("objc")?.arguments?.oneLine.filter { $0 != " " && $0 != "`" } }

    /// Whether mentioning the declaration would be an error or a warning.
    var isRetired: Bool {
        compactMap { $0.as(AttributeSyntax.self) }.contains { attribute in
            let words = attribute.arguments?.tokens(viewMode: .sourceAccurate).map(\.text) ?? []
            return attribute.attributeName.trimmedDescription == "available" && ["*", "swift"].contains(words.first)
                && words.contains { ["unavailable", "deprecated", "obsoleted"].contains($0) }
        }
    }
}

extension DeclModifierListSyntax {
    /// The modifier itself, not its `(set)` form.
    func named(_ name: String) -> DeclModifierSyntax? { first { $0.name.text == name && $0.detail == nil } }

    func has(_ names: String...) -> Bool { names.contains { named($0) != nil } }
}

extension TypeSyntax {
    /// The type without `?`, `!` or `Optional<…>`.
    var unwrapped: TypeSyntax {
        if let optional = self.as(OptionalTypeSyntax.self) { return optional.wrappedType }
        if let optional = self.as(ImplicitlyUnwrappedOptionalTypeSyntax.self) { return optional.wrappedType }
        return baseName == "Optional" ? genericArgument ?? self : self
    }

    /// `Set` for `Swift.Set<Item>`, and `Array` for `[Item]`.
    var baseName: String? {
        if self.is(ArrayTypeSyntax.self) { return "Array" }
        if self.is(DictionaryTypeSyntax.self) { return "Dictionary" }
        return self.as(IdentifierTypeSyntax.self)?.name.name ?? self.as(MemberTypeSyntax.self)?.name.name
    }

    var genericArgument: TypeSyntax? {
        let clause =
            self.as(IdentifierTypeSyntax.self)?.genericArgumentClause
            ?? self.as(MemberTypeSyntax.self)?.genericArgumentClause
        return clause?.arguments.first?.argument.as(TypeSyntax.self) ?? self.as(ArrayTypeSyntax.self)?.element
    }
}

extension ExprSyntax {
    /// The names of `a.b.c`, or nil for any other expression.
    var dottedNames: [DeclReferenceExprSyntax]? {
        if let reference = self.as(DeclReferenceExprSyntax.self) { return [reference] }
        if let chain = self.as(OptionalChainingExprSyntax.self) { return chain.expression.dottedNames }
        if let generic = self.as(GenericSpecializationExprSyntax.self) { return generic.expression.dottedNames }
        guard let access = self.as(MemberAccessExprSyntax.self) else { return nil }
        return (access.base?.dottedNames ?? []) + [access.declName]
    }
}

extension FunctionDeclSyntax {
    var labels: [String] { signature.parameterClause.parameters.map(\.firstName.name) }

    /// `name(label:_:)`.
    var fullName: String { "\(name.name)(\(labels.map { $0 + ":" }.joined()))" }

    var isThrowing: Bool { signature.effectSpecifiers?.throwsClause != nil }

    var isAsync: Bool { signature.effectSpecifiers?.asyncSpecifier != nil }

    var returnsValue: Bool { signature.returnClause.map { !["Void", "()"].contains($0.type.oneLine) } ?? false }

    var selector: String {
        attributes.objectiveCName ?? inferredSelector(name: name.name, labels: labels, isThrowing: isThrowing)
    }

    /// The parameter list with the names `a0`, `a1` and so on, since an original may have none.
    var numberedParameters: String {
        let parameters = signature.parameterClause.parameters.enumerated().map { position, parameter in
            "\(parameter.firstName.text) a\(position): \(parameter.type.oneLine)"
                + (parameter.defaultValue.map { " \($0.oneLine)" } ?? "")
        }
        return "(\(parameters.joined(separator: ", ")))"
    }

    /// A call of `callee` with this function's labels and effects.
    func call(_ callee: String, argument: (Int, FunctionParameterSyntax) -> String = Self.passedOn) -> String {
        let arguments = signature.parameterClause.parameters.enumerated().map { position, parameter in
            (parameter.firstName.text == "_" ? "" : "\(parameter.firstName.name): ") + argument(position, parameter)
        }
        return "\(isThrowing ? "try " : "")\(isAsync ? "await " : "")\(callee)(\(arguments.joined(separator: ", ")))"
    }

    static func passedOn(_ position: Int, _ parameter: FunctionParameterSyntax) -> String {
        (parameter.type.oneLine.hasPrefix("inout ") ? "&" : "") + "a\(position)"
    }
}

extension ExprSyntax {
    /// What follows `try` and `await`. A call that is put around this leaves them outside, where they still cover the
    /// rest of the expression.
    var withoutEffectMarkers: ExprSyntax {
        (self.as(TryExprSyntax.self)?.expression ?? self.as(AwaitExprSyntax.self)?.expression)?.withoutEffectMarkers
            ?? self
    }
}
