import SwiftSyntax
import SwiftSyntaxMacros

/// `@Attribute`, `@Relationship`, `@Transient`, `#Index` and `#Unique` expand to nothing. The other macros read them.
enum MarkerMacro: PeerMacro, DeclarationMacro {
    static func expansion(
        of node: AttributeSyntax, providingPeersOf declaration: some DeclSyntaxProtocol,
        in context: some MacroExpansionContext
    ) -> [DeclSyntax] {
        []
    }

    static func expansion(of node: some FreestandingMacroExpansionSyntax, in context: some MacroExpansionContext) throws
        -> [DeclSyntax]
    {
        guard context.lexicalContext.first?.as(ClassDeclSyntax.self)?.attributes.named("Model") != nil else {
            throw MacroExpansionErrorMessage(
                "#\(node.macroName.text) has no effect here. Move it into the body of the @Model class.")
        }
        return []
    }
}
