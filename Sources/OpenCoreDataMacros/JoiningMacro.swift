import SwiftSyntax
import SwiftSyntaxBuilder
import SwiftSyntaxMacros

/// Makes a subclass's initializer hand over its own values as soon as `super.init` has returned.
///
/// Until then nothing knows the model's class. A model that is inserted only by a link in its initializer, and is
/// never used again, would be saved as one of its superclass.
enum JoiningMacro: BodyMacro {
    private final class Rewriter: SyntaxRewriter {
        override func visit(_ node: CodeBlockItemListSyntax) -> CodeBlockItemListSyntax {
            let items = super.visit(node).flatMap { item -> [CodeBlockItemSyntax] in
                isSuperCall(item) ? [item, "\n_join()"] : [item]
            }
            return CodeBlockItemListSyntax(items)
        }
    }

    static func expansion(
        of node: AttributeSyntax, providingBodyFor declaration: some DeclSyntaxProtocol & WithOptionalCodeBlockSyntax,
        in context: some MacroExpansionContext
    ) -> [CodeBlockItemSyntax] {
        Array(Rewriter().visit(declaration.body?.statements ?? []))
    }

    static func callsSuper(_ initializer: InitializerDeclSyntax) -> Bool {
        initializer.tokens(viewMode: .sourceAccurate).contains(where: startsSuperCall)
    }

    private static func isSuperCall(_ item: CodeBlockItemSyntax) -> Bool {
        item.tokens(viewMode: .sourceAccurate).first { !["try", "await", "!", "?"].contains($0.text) }
            .map(startsSuperCall) == true
    }

    private static func startsSuperCall(_ token: TokenSyntax) -> Bool {
        token.tokenKind == .keyword(.super)
            && token.parent?.parent?.as(MemberAccessExprSyntax.self)?.declName.baseName.text == "init"
    }
}
