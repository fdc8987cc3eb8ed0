import SwiftSyntax

/// A class's or a protocol's own declaration, or an extension.
struct Scope {
    let document: Document
    let syntax: any DeclGroupSyntax
    /// The type's name with those of the types around it, as the source spells it.
    let typeName: String

    var isExtension: Bool { syntax.is(ExtensionDeclSyntax.self) }

    /// Its declarations, those inside `#if` included.
    var declarations: [DeclSyntax] { Self.declarations(in: syntax.memberBlock.members) }

    var members: [Member] { declarations.flatMap { Member.all(in: $0, scope: self) } }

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

    let scope: Scope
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

/// The classes, protocols and extensions of a whole target.
final class TargetIndex {
    let documents: [Document]
    private(set) var scopes: [Scope] = []
    /// The simple names of all types, and of the aliases for fetch requests.
    private(set) var typeNames: Set<String> = []
    private(set) var requestAliases: Set<String> = []
    /// `name(label:)` of all functions, so that a call of the target's own is not taken for one of Foundation's.
    private(set) var functionNames: Set<String> = []
    private var scopesByType: [String: [Scope]] = [:]

    init(_ documents: [Document]) {
        self.documents = documents
        for document in documents { Collector(index: self, document: document).walk(document.tree) }
        scopesByType = Dictionary(grouping: scopes, by: \.typeName)
    }

    lazy var members: [Member] = scopes.flatMap(\.members)

    /// The declarations of a class. There are several when `#if` chooses between them.
    func declarations(ofClass name: String) -> [Scope] {
        scopesByType[resolve(name)]?.filter { $0.syntax.is(ClassDeclSyntax.self) } ?? []
    }

    /// The class and its superclasses, ending with the first that is declared elsewhere.
    func lineage(of name: String) -> [String] {
        var names = [resolve(name)]
        while let last = names.last,
            let parent = declarations(ofClass: last).first?.syntax.inheritanceClause?.inheritedTypes.first?.type,
            case let resolved = resolve(String(parent.oneLine.prefix { $0 != "<" })), !names.contains(resolved)
        {
            names.append(resolved)
        }
        return names
    }

    /// The members of a type and its extensions, then those that it inherits.
    func members(of name: String) -> [Member] {
        lineage(of: name).flatMap { scopesByType[$0] ?? [] }.flatMap(\.members)
    }

    /// Whether Objective-C would see the member.
    func isExposed(_ member: Member) -> Bool {
        guard member.attributes.named("nonobjc") == nil else { return false }
        if member.isManaged || member.attributes.named("objc") != nil { return true }
        guard !member.isPrivate, member.scope.syntax.attributes.named("nonobjc") == nil else { return false }
        return (member.scope.isExtension && member.scope.syntax.attributes.named("objc") != nil)
            || lineage(of: member.scope.typeName).flatMap(declarations).contains {
                $0.syntax.attributes.named("objcMembers") != nil
            }
    }

    /// The full name of a type that is spelt with its module, or from inside the type around it.
    private func resolve(_ name: String) -> String {
        guard scopesByType[name]?.contains(where: { !$0.isExtension }) != true else { return name }
        let declared = scopes.lazy.filter { !$0.isExtension }.map(\.typeName)
        return declared.first { name.hasSuffix("." + $0) || $0.hasSuffix("." + name) } ?? name
    }

    private final class Collector: SyntaxAnyVisitor {
        private let index: TargetIndex
        private let document: Document

        init(index: TargetIndex, document: Document) {
            self.index = index
            self.document = document
            super.init(viewMode: .sourceAccurate)
        }

        override func visitAny(_ node: Syntax) -> SyntaxVisitorContinueKind {
            if let function = node.as(FunctionDeclSyntax.self) {
                index.functionNames.insert(function.fullName)
            } else if let alias = node.as(TypeAliasDeclSyntax.self) {
                index.typeNames.insert(alias.name.name)
                if alias.initializer.value.baseName == "NSFetchRequest" { index.requestAliases.insert(alias.name.name) }
            } else if let group = node.asProtocol((any DeclGroupSyntax).self), let name = node.enclosingTypeName {
                index.scopes.append(Scope(document: document, syntax: group, typeName: name))
                if let named = node.asProtocol((any NamedDeclSyntax).self) { index.typeNames.insert(named.name.name) }
            }
            return .visitChildren
        }
    }
}

extension SyntaxProtocol {
    /// The full name of the type that this node declares or extends, or else of the one that it is in.
    var enclosingTypeName: String? {
        let names = ([Syntax(self)] + ancestors).compactMap { node -> String? in
            if let extended = node.as(ExtensionDeclSyntax.self) { return extended.extendedType.oneLine }
            guard node.isProtocol((any DeclGroupSyntax).self) else { return nil }
            return node.asProtocol((any NamedDeclSyntax).self)?.name.text
        }
        return names.isEmpty ? nil : names.reversed().joined(separator: ".")
    }
}
