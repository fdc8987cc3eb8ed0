import SwiftSyntax

/// A stored instance property of a model's class, as it is written.
struct ModelProperty {
    let declaration: VariableDeclSyntax
    let binding: PatternBindingSyntax
    /// Without backticks.
    let name: String

    /// Nil for anything else, and for a `@Transient` property that has to stay as Swift stores it.
    init?(_ member: some SyntaxProtocol) {
        guard let declaration = member.as(VariableDeclSyntax.self), let binding = declaration.bindings.first,
            !declaration.modifiers.has("static", "class", "override"),
            let identifier = binding.pattern.as(IdentifierPatternSyntax.self)?.identifier
                ?? binding.pattern.firstToken(viewMode: .sourceAccurate)
        else { return nil }
        (self.declaration, self.binding) = (declaration, binding)
        name = identifier.text.filter { $0 != "`" }
        guard binding.accessorBlock == nil || !observers.isEmpty else { return nil }
        let isSpecial =
            isConstant || declaration.modifiers.has("lazy", "weak", "unowned") || declaration.bindings.count > 1
            || declaration.attributes.count > 1 || initialValue == nil
        if isTransient, isSpecial { return nil }
    }

    /// Why it cannot be stored, with the way out.
    var problem: String? {
        if declaration.bindings.count > 1 || !binding.pattern.is(IdentifierPatternSyntax.self) {
            return "A model stores one property for each declaration. Declare each with a var of its own."
        }
        if declaration.modifiers.has("lazy") {
            return "A model cannot store the lazy property '\(name)'. Remove lazy, or mark it @Transient."
        }
        if isEphemeral, initialValue == nil {
            return "'\(name)' is not saved, so a fetched model has no value for it. Give it an initial value."
        }
        return nil
    }

    var isConstant: Bool { declaration.bindingSpecifier.tokenKind == .keyword(.let) }

    var isTransient: Bool { declaration.attributes.named("Transient") != nil }

    var isEphemeral: Bool { hasOption("ephemeral") }

    var observers: [AccessorDeclSyntax] {
        let accessors = binding.accessorBlock?.accessors.as(AccessorDeclListSyntax.self) ?? []
        return accessors.filter { ["willSet", "didSet"].contains($0.accessorSpecifier.text) }
    }

    /// An optional starts as nil.
    var initialValue: String? {
        let type = binding.typeAnnotation?.type
        let isOptional =
            type?.is(OptionalTypeSyntax.self) == true || type?.is(ImplicitlyUnwrappedOptionalTypeSyntax.self) == true
        return binding.initializer?.value.trimmedDescription ?? (isOptional && !isConstant ? "nil" : nil)
    }

    /// The static property that describes it.
    var field: String { "_field_\(name)" }

    /// The stored property that lets the compiler check that each initializer sets it.
    var marker: String { "_\(name)" }

    /// The arguments of its `@Attribute` or `@Relationship`, as an expression for `_FieldSettings`.
    var settings: String? {
        ["Relationship", "Attribute"].lazy.compactMap { kind in
            declaration.attributes.named(kind).map {
                ".\(kind.lowercased())(\($0.arguments?.trimmedDescription ?? ""))"
            }
        }.first
    }

    func hasOption(_ option: String) -> Bool {
        let arguments = declaration.attributes.named("Attribute")?.arguments?.as(LabeledExprListSyntax.self) ?? []
        return arguments.contains {
            let callee = $0.expression.as(FunctionCallExprSyntax.self)?.calledExpression ?? $0.expression
            return callee.as(MemberAccessExprSyntax.self)?.declName.baseName.text == option
        }
    }
}

extension AttributeListSyntax {
    func named(_ name: String) -> AttributeSyntax? {
        lazy.compactMap { $0.as(AttributeSyntax.self) }.first {
            [name, "SwiftData.\(name)"].contains($0.attributeName.trimmedDescription)
        }
    }
}

extension DeclModifierListSyntax {
    func has(_ names: String...) -> Bool { contains { names.contains($0.name.text) } }
}
