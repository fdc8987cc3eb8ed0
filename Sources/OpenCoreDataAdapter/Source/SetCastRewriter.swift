import SwiftSyntax

/// Passes whatever may be cast to `Set` through `_RelationshipSets`, because Foundation would take a relationship's own
/// set for empty.
///
/// Syntax cannot tell which values are such sets, so this goes by the type that is cast to, and the call decides.
final class SetCastRewriter: SyntaxVisitor {
    private static let plain: String = "_RelationshipSets.plain("

    private let document: Document
    private let index: TargetIndex

    init(_ document: Document, index: TargetIndex) {
        self.document = document
        self.index = index
        super.init(viewMode: .sourceAccurate)
    }

    override func visit(_ node: SequenceExprSyntax) -> SyntaxVisitorContinueKind {
        guard !node.isInPattern else { return .visitChildren }
        let elements = Array(node.elements)
        // In a chain of casts the last is the outermost, so its call must open first.
        for position in elements.indices.dropFirst().dropLast().reversed() {
            guard let type = elements[position + 1].as(TypeExprSyntax.self)?.type else { continue }
            var start = position - 1
            // A cast applies to all of an earlier cast, and to both sides of `??`.
            while start >= 2, elements[start].is(TypeExprSyntax.self) || elements[start - 1].oneLine == "??" {
                start -= 2
            }
            let operand = elements[start].withoutEffectMarkers
            let isCoercion = elements[position].as(UnresolvedAsExprSyntax.self).map {
                $0.questionOrExclamationMark == nil
            }
            guard let call = isCoercion == true ? call(coercing: operand, to: type) : call(castingTo: type) else {
                continue
            }
            document.insert(call, before: operand)
            document.insert(")", after: elements[position - 1])
        }
        return .visitChildren
    }

    override func visit(_ node: MatchingPatternConditionSyntax) -> SyntaxVisitorContinueKind {
        if let call = call(matching: node.pattern) { wrap(node.initializer.value, in: call) }
        return .visitChildren
    }

    override func visit(_ node: ForStmtSyntax) -> SyntaxVisitorContinueKind {
        guard let call = call(matching: node.pattern) else { return .visitChildren }
        // The outer call reaches the values of a dictionary, and `map` the elements of any other sequence.
        document.insert(call, before: node.sequence)
        document.insert(").map({ \(call)$0) })", after: node.sequence)
        return .visitChildren
    }

    override func visit(_ node: SwitchExprSyntax) -> SyntaxVisitorContinueKind {
        let types = node.cases.compactMap { $0.as(SwitchCaseSyntax.self)?.label }.flatMap(Self.castTypes)
        let mutable = types.firstIndex { $0.unwrapped.baseName == "NSMutableSet" }
        // A case for the mutable set must get the relationship's own, and if it comes first no other case sees that.
        guard let call = types[..<(mutable ?? types.count)].lazy.compactMap(call(castingTo:)).first else {
            return .visitChildren
        }
        if let mutable {
            document.report(
                .warning, at: types[mutable],
                "After a case that casts to Set, this case gets a copy of a relationship's set. Put it first.")
        }
        wrap(node.subject, in: call)
        return .visitChildren
    }

    /// The opening of the call for a checked cast, or nil if the type cannot be a `Set`.
    private func call(castingTo type: TypeSyntax) -> String? {
        if index.mentionsSet(type) { return Self.plain }
        guard let name = type.unwrapped.as(IdentifierTypeSyntax.self), name.genericArgumentClause == nil,
            index.genericNames.contains(name.name.name)
        else { return nil }
        return "\(Self.plain)for: \(name.name.text).self, "
    }

    /// Only these sets can be had from an `NSSet` without a check. A literal takes its type from the coercion.
    private func call(coercing operand: ExprSyntax, to type: TypeSyntax) -> String? {
        guard type.baseName == "Set", !operand.is(ArrayExprSyntax.self),
            [nil, "AnyHashable", "NSObject"].contains(type.genericArgument?.baseName)
        else { return nil }
        return "_RelationshipSets.bridged("
    }

    private func call(matching pattern: PatternSyntax) -> String? {
        Self.castTypes(in: pattern).lazy.compactMap(call(castingTo:)).first
    }

    private func wrap(_ subject: ExprSyntax, in call: String) {
        let subject = subject.withoutEffectMarkers
        for part in subject.as(TupleExprSyntax.self)?.elements.map(\.expression) ?? [subject] {
            document.insert(call, before: part)
            document.insert(")", after: part)
        }
    }

    /// The types after `as` and `is` in the node's patterns.
    private static func castTypes(in node: some SyntaxProtocol) -> [TypeSyntax] {
        if let type = node.as(IsTypePatternSyntax.self)?.type ?? node.as(TypeExprSyntax.self)?.type { return [type] }
        return node.is(WhereClauseSyntax.self) ? [] : node.children(viewMode: .sourceAccurate).flatMap(castTypes)
    }
}

extension SequenceExprSyntax {
    /// In a pattern, what stands before `as` is a name to bind, and no operand.
    fileprivate var isInPattern: Bool { ancestors.contains { $0.is(ExpressionPatternSyntax.self) } }
}
