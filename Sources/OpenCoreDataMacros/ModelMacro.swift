import SwiftDiagnostics
import SwiftSyntax
import SwiftSyntaxBuilder
import SwiftSyntaxMacros

/// `@Model`: it conforms a class to `PersistentModel`, and hands its properties to `PersistedMacro`.
enum ModelMacro: MemberMacro, MemberAttributeMacro, ExtensionMacro {
    static func expansion(
        of node: AttributeSyntax, attachedTo declaration: some DeclGroupSyntax,
        providingExtensionsOf type: some TypeSyntaxProtocol, conformingTo protocols: [TypeSyntax],
        in context: some MacroExpansionContext
    ) throws -> [ExtensionDeclSyntax] {
        guard problem(with: declaration) == nil else { return [] }
        // Models stay nonisolated where the main actor is the default.
        return try protocols.map { try ExtensionDeclSyntax("extension \(type.trimmed): nonisolated \($0.trimmed) {}") }
    }

    static func expansion(
        of node: AttributeSyntax, attachedTo declaration: some DeclGroupSyntax,
        providingAttributesFor member: some DeclSyntaxProtocol, in context: some MacroExpansionContext
    ) -> [AttributeSyntax] {
        guard problem(with: declaration) == nil else { return [] }
        if let initializer = member.as(InitializerDeclSyntax.self) {
            let needsJoining = declaration.inheritanceClause != nil && JoiningMacro.callsSuper(initializer)
            return needsJoining ? ["@SwiftData._Joining"] : []
        }
        guard let property = ModelProperty(member) else { return [] }
        guard let problem = property.problem else { return ["@SwiftData._Persisted"] }
        context.diagnose(Diagnostic(node: member, message: MacroExpansionErrorMessage(problem)))
        return []
    }

    static func expansion(
        of node: AttributeSyntax, providingMembersOf declaration: some DeclGroupSyntax,
        conformingTo protocols: [TypeSyntax], in context: some MacroExpansionContext
    ) throws -> [DeclSyntax] {
        if let problem = problem(with: declaration) { throw MacroExpansionErrorMessage(problem) }
        guard let name = declaration.as(ClassDeclSyntax.self)?.name.text else { return [] }
        let members = declaration.memberBlock.members
        let parts = lines(for: members) { member in
            if let property = stored(member) { return "parts.fields.append(\(property.field))" }
            return member.as(MacroExpansionDeclSyntax.self).flatMap { marker in
                ["Index": "addIndexes", "Unique": "addConstraints"][marker.macroName.text].map {
                    "parts.\($0)(\(marker.arguments.trimmedDescription))"
                }
            }
        }
        let markers = lines(for: members) { stored($0).map { "self.\($0.marker) = .init()" } }
        let shared: [DeclSyntax] = [
            """
            private static let _$layout = SwiftData._ModelLayout(\(raw: name).self) { parts in
            \(raw: parts)
            }
            """,
            """
            @exclusivity(unchecked) private var _$backingData = SwiftData._BackingData<\(raw: name)>(\(raw: name)._$layout)
            """,
        ]
        let access = declaration.modifiers.has("open") ? "open" : "public"
        // A subclass of a model has inherited the conformances.
        guard !protocols.isEmpty else {
            return shared + [
                "\(raw: access) override class var _modelLayout: SwiftData._ModelLayout { _$layout }",
                """
                \(raw: access) override func _takeParts() -> [SwiftData._ModelStorage] {
                    super._takeParts() + [_$backingData.take()]
                }
                """,
                """
                public required init(_modelStorage: SwiftData._ModelStorage) {
                \(raw: markers)
                super.init(_modelStorage: _modelStorage)
                }
                """,
            ]
        }
        return shared + [
            "\(raw: access) class var _modelLayout: SwiftData._ModelLayout { _$layout }",
            "\(raw: access) func _takeParts() -> [SwiftData._ModelStorage] { [] }",
            """
            public final var _modelStorage: SwiftData._ModelStorage {
                get { _$backingData.storage }
                set { _$backingData.storage = newValue }
            }
            """,
            """
            public required init(_modelStorage: SwiftData._ModelStorage) {
            \(raw: markers)
            _$backingData.storage = _modelStorage
            }
            """,
        ]
    }

    private static func stored(_ member: DeclSyntax) -> ModelProperty? {
        ModelProperty(member).flatMap { $0.problem == nil ? $0 : nil }
    }

    private static func problem(with declaration: some DeclGroupSyntax) -> String? {
        guard let type = declaration.as(ClassDeclSyntax.self) else {
            return
                "@Model needs a class. To keep a struct or an enum, make it Codable and give a model a property of it."
        }
        if type.genericParameterClause != nil {
            return "A generic class cannot be a model, since its table has one type for each column. Name the types."
        }
        // The macro's own initializer takes away the implicit ones.
        guard !lines(for: type.memberBlock.members, { $0.is(InitializerDeclSyntax.self) ? "init" : nil }).isEmpty else {
            return "@Model needs an initializer in the body of '\(type.name.text)'. Add one, even if it is empty."
        }
        return nil
    }

    /// A line for some of the members, under the same `#if` as each.
    private static func lines(for members: MemberBlockItemListSyntax, _ line: (DeclSyntax) -> String?) -> String {
        members.compactMap { member in
            guard let conditional = member.decl.as(IfConfigDeclSyntax.self) else { return line(member.decl) }
            let clauses = conditional.clauses.map { clause in
                let inner = clause.elements?.as(MemberBlockItemListSyntax.self).map { lines(for: $0, line) } ?? ""
                return "\(clause.poundKeyword.text) \(clause.condition?.trimmedDescription ?? "")\n\(inner)\n"
            }
            return clauses.joined() + "#endif"
        }
        .joined(separator: "\n")
    }
}
