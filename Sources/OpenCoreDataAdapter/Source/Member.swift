import SwiftSyntax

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
