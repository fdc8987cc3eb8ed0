import SwiftSyntax

/// A class's or a protocol's own declaration, or an extension.
final class Scope {
    let document: Document
    let syntax: any DeclGroupSyntax
    /// The type's name with those of the types around it, as the source spells it.
    let typeName: String

    init(document: Document, syntax: any DeclGroupSyntax, typeName: String) {
        self.document = document
        self.syntax = syntax
        self.typeName = typeName
    }

    var isExtension: Bool { syntax.is(ExtensionDeclSyntax.self) }

    /// Its declarations, those inside `#if` included.
    private(set) lazy var declarations: [DeclSyntax] = Self.declarations(in: syntax.memberBlock.members)

    private(set) lazy var members: [Member] = declarations.flatMap { Member.all(in: $0, scope: self) }

    private static func declarations(in list: MemberBlockItemListSyntax) -> [DeclSyntax] {
        list.flatMap { item -> [DeclSyntax] in
            guard let conditional = item.decl.as(IfConfigDeclSyntax.self) else { return [item.decl] }
            return conditional.clauses.flatMap {
                $0.elements?.as(MemberBlockItemListSyntax.self).map(declarations) ?? []
            }
        }
    }
}

/// A method or a property.
struct Member {
    enum Kind {
        case method(FunctionDeclSyntax)
        case property(VariableDeclSyntax, PatternBindingSyntax)
    }

    unowned let scope: Scope
    let kind: Kind
    let identifier: TokenSyntax
    let attributes: AttributeListSyntax
    let modifiers: DeclModifierListSyntax

    static func all(in declaration: DeclSyntax, scope: Scope) -> [Member] {
        if let method = declaration.as(FunctionDeclSyntax.self) {
            return [
                Member(
                    scope: scope, kind: .method(method), identifier: method.name, attributes: method.attributes,
                    modifiers: method.modifiers)
            ]
        }
        guard let variable = declaration.as(VariableDeclSyntax.self) else { return [] }
        return variable.bindings.compactMap { binding in
            binding.pattern.as(IdentifierPatternSyntax.self).map {
                Member(
                    scope: scope, kind: .property(variable, binding), identifier: $0.identifier,
                    attributes: variable.attributes, modifiers: variable.modifiers)
            }
        }
    }

    var document: Document { scope.document }

    var name: String { identifier.name }

    var method: FunctionDeclSyntax? { if case .method(let method) = kind { method } else { nil } }

    var binding: PatternBindingSyntax? { if case .property(_, let binding) = kind { binding } else { nil } }

    /// A property's declared type. In `var a, b: Int` the first has the second's.
    var type: TypeSyntax? {
        guard case .property(let variable, let binding) = kind else { return nil }
        return variable.bindings.drop { $0.id != binding.id }.lazy.compactMap(\.typeAnnotation).first?.type
    }

    /// What an override has in common with the member that it overrides.
    var signature: String { (isStatic ? "static " : "") + (method?.fullName ?? name) }

    /// A property's name in key-value coding.
    var key: String { attributes.objectiveCName ?? name }

    var isStatic: Bool { modifiers.has("static", "class") }

    var isManaged: Bool { attributes.named("NSManaged") != nil }

    var isPrivate: Bool {
        modifiers.has("private", "fileprivate") || scope.syntax.modifiers.has("private", "fileprivate")
    }
}
