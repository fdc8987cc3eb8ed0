import SwiftSyntax

/// Tells `CoreData`, when the program is loaded, what the Objective-C run time would know: the names of classes, and
/// the properties and methods that can be reached by name.
///
/// Each file registers its own declarations, since only there can its private ones be named.
struct RegistrationWriter {
    /// Only Objective-C's generic classes can have `@objc` members in extensions, and those cannot be named alone.
    private static let genericClasses: Set<String> = [
        "NSFetchRequest", "NSFetchedResultsController", "NSAsynchronousFetchRequest", "NSAsynchronousFetchResult",
        "NSCache", "NSHashTable", "NSMapTable",
    ]

    let index: TargetIndex

    func write() {
        let scopes = Dictionary(grouping: index.scopes.filter(isNameable)) { ObjectIdentifier($0.document) }
        for document in index.documents {
            var statements: [String] = []
            for (position, scope) in (scopes[ObjectIdentifier(document)] ?? []).enumerated() {
                var own = scope.isExtension ? [] : [registration(of: scope)]
                let members = scope.members.flatMap(description) + inheritedKeyPaths(of: scope)
                if !members.isEmpty {
                    // Subclasses must not inherit a function of the same name.
                    let function = "_describe\(position)_\(scope.typeName.identifierPart)"
                    let lines =
                        [
                            "extension \(scope.typeName) {",
                            "    @MainActor fileprivate static func \(function)(_ members: _Members<\(scope.typeName)>) {",
                        ] + members.map { "        " + $0 } + ["    }", "}"]
                    document.appendix.append(scope.syntax.conditional(lines).joined(separator: "\n"))
                    own.append("_ObjectiveC.describe(\(scope.typeName).self) { \(scope.typeName).\(function)($0) }")
                }
                if !own.isEmpty { statements += scope.syntax.conditional(own) }
            }
            guard !statements.isEmpty else { continue }
            // Without it, Swift 6 would check that the closures above run on the main actor, and any queue calls them.
            if !document.imports("CoreData") { document.appendix.append("import CoreData") }
            // A function, since with a closure any error in the module would bring a second one from this line.
            document.appendix.append(
                """
                private nonisolated enum _Registration {
                    @section(".init_array") @used static let run: @convention(c) () -> Void = _registerClasses
                }

                private nonisolated func _registerClasses() {
                \(statements.map { "    " + $0 }.joined(separator: "\n"))
                }
                """)
        }
    }

    /// Whether the scope belongs to a class that the end of the file can name, and that could descend from `NSObject`.
    private func isNameable(_ scope: Scope) -> Bool {
        let declarations = scope.isExtension ? index.declarations(ofClass: scope.typeName) : [scope]
        guard !scope.syntax.attributes.isRetired else { return false }
        guard let syntax = declarations.first?.syntax else {
            // An extension of another module's type has such members only if that is a class.
            return !Self.genericClasses.contains(scope.typeName) && scope.members.contains(where: index.isExposed)
                && !index.scopes.contains { $0.typeName == scope.typeName && !$0.isExtension }
        }
        guard syntax.is(ClassDeclSyntax.self),
            syntax.inheritanceClause != nil || scope.members.contains(where: index.isExposed)
        else { return false }
        return ([Syntax(syntax)] + syntax.ancestors).allSatisfy { node in
            if node.is(CodeBlockSyntax.self) || node.is(ClosureExprSyntax.self) || node.is(AccessorBlockSyntax.self) {
                return false
            }
            guard let group = node.asProtocol((any DeclGroupSyntax).self) else { return true }
            let isHidden = group.modifiers.has("private") && node.parent?.enclosingTypeName != nil
            return !isHidden && !group.attributes.isRetired
                && node.asProtocol((any WithGenericParametersSyntax).self)?.genericParameterClause == nil
        }
    }

    private func registration(of scope: Scope) -> String {
        var arguments = ["\(scope.typeName).self"]
        if let name = scope.syntax.attributes.objectiveCName { arguments.append("name: \(name.literal)") }
        // Core Data makes a transformer from its class name when nobody has registered one.
        let lineage = index.lineage(of: scope.typeName)
        let initializers = lineage.flatMap(index.declarations).flatMap(\.declarations)
            .compactMap { $0.as(InitializerDeclSyntax.self) }.filter { !$0.modifiers.has("convenience") }
        if ["ValueTransformer", "NSSecureUnarchiveFromDataTransformer"].contains(lineage.last),
            initializers.first.map({ $0.signature.parameterClause.parameters.isEmpty && !$0.modifiers.has("private") })
                ?? true
        {
            arguments.append("transformer: { \(scope.typeName)() }")
        }
        return "_ObjectiveC.register(\(arguments.joined(separator: ", ")))"
    }

    private func description(of member: Member) -> [String] {
        guard index.isExposed(member), !member.isStatic, !member.attributes.isRetired else { return [] }
        guard let method = member.method else {
            let hasEffects = member.binding?.accessorBlock?.accessors.as(AccessorDeclListSyntax.self)?
                .contains { $0.effectSpecifiers != nil }
            guard hasEffects != true else { return [] }
            return keyPath(of: member, root: member.scope.typeName, isAccessor: !member.isManaged)
        }
        let isPlain = method.signature.parameterClause.parameters.allSatisfy {
            $0.ellipsis == nil && !$0.type.is(AttributedTypeSyntax.self) && !$0.type.oneLine.hasPrefix("some ")
        }
        guard isPlain, !member.isManaged, !method.isAsync, method.genericParameterClause == nil else { return [] }
        let call = method.call("object.\(method.name.text)") { position, parameter in
            let type = parameter.type.as(ImplicitlyUnwrappedOptionalTypeSyntax.self).map {
                "\($0.wrappedType.oneLine)?"
            }
            return "arguments[\(position)] as \(type ?? parameter.type.oneLine)"
        }
        // Reading an argument throws if it has the wrong type.
        let head = method.labels.isEmpty ? "object, _ in" : "object, arguments in\(method.isThrowing ? "" : " try")"
        return method.conditional(["members.method(\(method.selector.literal)) { \(head) \(call) }"])
    }

    /// `\Child.name` is another key path than `\Parent.name`.
    private func inheritedKeyPaths(of scope: Scope) -> [String] {
        guard !scope.isExtension, let parent = index.lineage(of: scope.typeName).dropFirst().first else { return [] }
        return index.members(of: parent).filter {
            $0.isManaged && $0.binding != nil && !$0.isPrivate && !$0.attributes.isRetired
        }
        .flatMap { keyPath(of: $0, root: scope.typeName, isAccessor: false) }
    }

    private func keyPath(of member: Member, root: String, isAccessor: Bool) -> [String] {
        member.identifier.conditional([
            "members.\(isAccessor ? "property" : "name")(\(member.key.literal), "
                + "\\\(root).`\(member.name)`, \\\(root)?.?.`\(member.name)`)"
        ])
    }
}
