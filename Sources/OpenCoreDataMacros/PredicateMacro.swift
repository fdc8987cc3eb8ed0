import SwiftSyntax
import SwiftSyntaxBuilder
import SwiftSyntaxMacros

/// `#Predicate`: it writes each `other.evaluate(value)` as `other[value]`, and leaves the rest to Foundation's macro.
enum PredicateMacro: ExpressionMacro {
    private final class Rewriter: SyntaxRewriter {
        override func visit(_ node: FunctionCallExprSyntax) -> ExprSyntax {
            let visited = super.visit(node)
            guard let call = visited.as(FunctionCallExprSyntax.self),
                let callee = call.calledExpression.as(MemberAccessExprSyntax.self), let other = callee.base,
                callee.declName.baseName.text == "evaluate", call.arguments.count == 1
            else { return visited }
            return "\(other)[\(call.arguments)]\(raw: call.trailingTrivia.description)"
        }
    }

    static func expansion(of node: some FreestandingMacroExpansionSyntax, in context: some MacroExpansionContext)
        -> ExprSyntax
    {
        let body = node.trailingClosure.map(ExprSyntax.init) ?? node.arguments.first?.expression
        let rewritten = body.map { Rewriter().rewrite($0).description } ?? ""
        return "#_FoundationPredicate\(raw: node.genericArgumentClause?.trimmedDescription ?? "") \(raw: rewritten)"
    }

    static var formatMode: FormatMode { .disabled }
}
