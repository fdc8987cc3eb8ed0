import SwiftSyntax

/// The names that the user's own code declares, which hide those of the frameworks.
final class DeclarationCollector: LinuxVisitor {
    private(set) var names: Set<String> = []
    /// Properties and cases by name, and methods by full name.
    private(set) var members: Set<String> = []

    override func visitAny(_ node: Syntax) -> SyntaxVisitorContinueKind {
        if let function = node.as(FunctionDeclSyntax.self) {
            if !function.modifiers.has("override") { add(function.name, as: function.fullName, by: node) }
        } else if let pattern = node.as(IdentifierPatternSyntax.self) {
            add(pattern.identifier, by: node.parent?.parent?.parent)
        } else if let element = node.as(EnumCaseElementSyntax.self) {
            members.insert(element.name.name)
        } else if let name = Self.name(declaredBy: node) {
            names.insert(name.name)
        }
        return .visitChildren
    }

    private static func name(declaredBy node: Syntax) -> TokenSyntax? {
        switch node.as(SyntaxEnum.self) {
        case .genericParameter(let parameter): parameter.name
        case .functionParameter(let parameter): parameter.secondName ?? parameter.firstName
        case .closureParameter(let parameter): parameter.secondName ?? parameter.firstName
        case .closureShorthandParameter(let parameter): parameter.name
        default: node.asProtocol((any NamedDeclSyntax).self)?.name
        }
    }

    private func add(_ name: TokenSyntax, as fullName: String? = nil, by declaration: Syntax?) {
        names.insert(name.name)
        guard declaration?.parent?.is(MemberBlockItemSyntax.self) == true else { return }
        members.insert(fullName ?? name.name)
    }
}
