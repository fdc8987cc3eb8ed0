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

    /// - Returns: What the module declares once.
    func write(adding others: [String]) -> [String] {
        var functions: [String] = []
        let scopes = Dictionary(grouping: index.scopes.filter(isNameable)) { ObjectIdentifier($0.document) }
        for document in index.documents {
            var statements: [String] = []
            for (position, scope) in (scopes[ObjectIdentifier(document)] ?? []).enumerated() {
                var own = scope.isExtension ? [] : [registration(of: scope)] + archivingStandIn(for: scope)
                let members = scope.members.flatMap(description) + initializer(of: scope)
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
            for scope in index.scopes where scope.document === document { describeIfGeneric(scope) }
            guard !statements.isEmpty else { continue }
            // Without it, Swift 6 would check that the closures above run on the main actor, and any queue calls them.
            document.addImport(of: "CoreData")
            let name = "_register_" + document.path.split(separator: "/").suffix(1).joined().identifierPart
            let function = name + String(repeating: "_", count: functions.count { $0.hasPrefix(name) })
            functions.append(function)
            let body = statements.map { "    " + $0 }.joined(separator: "\n")
            document.appendix.append("nonisolated func \(function)() {\n\(body)\n}")
        }
        let calls = functions.map { "\($0)()" } + others
        guard !calls.isEmpty else { return [] }
        // Once a function of the user's has an error, the compiler rejects every `@section` that it comes to later.
        // So there is only one, in the first file.
        return [
            """
            private nonisolated enum _Registration {
                @section(".init_array") @used static let run: @convention(c) () -> Void = _loadModule
            }

            private nonisolated func _loadModule() { _ObjectiveC.load(_registerClasses) }

            private nonisolated func _registerClasses() {
            \(calls.map { "    " + $0 }.joined(separator: "\n"))
            }
            """
        ]
    }

    private func describeIfGeneric(_ scope: Scope) {
        func isDescribed(_ scope: Scope) -> Bool {
            scope.syntax.as(ClassDeclSyntax.self)?.genericParameterClause != nil && !scope.typeName.contains(".")
                && scope.syntax.ancestors.allSatisfy { !$0.is(CodeBlockSyntax.self) }
                && scope.members.contains { !description(of: $0).isEmpty }
        }
        // Only one class of a lineage can declare the conformance.
        let ancestors = index.lineage(of: scope.typeName).dropFirst().lazy.flatMap(index.declarations)
        guard isDescribed(scope), !ancestors.contains(where: isDescribed) else { return }
        let name = scope.typeName
        let lines =
            [
                "extension \(name): _GenericClass {",
                "    \(scope.access)nonisolated static func _describeGeneric() { _ObjectiveC.describe(\(name).self) { _describe($0) } }",
                "    @MainActor private static func _describe(_ members: _Members<\(name)>) {",
            ] + scope.members.flatMap(description).map { "        " + $0 } + ["    }", "}"]
        scope.document.addImport(of: "CoreData")
        scope.document.appendix.append(scope.syntax.conditional(lines).joined(separator: "\n"))
    }

    /// Foundation's archiver stops the program on a nested class, so a top-level one stands in for it.
    private func archivingStandIn(for scope: Scope) -> [String] {
        guard scope.typeName.contains("."), scope.syntax.attributes.objectiveCName != nil,
            scope.members.contains(where: { $0.signature == "encode(with:)" }),
            !index.members(of: scope.typeName).contains(where: { $0.name == "classForKeyedArchiver" })
        else { return [] }
        let standIn = "_Archived_\(scope.typeName.identifierPart)"
        scope.document.appendix.append("nonisolated final class \(standIn): NSObject {}")
        scope.document.insert(
            "; \(scope.access)override var classForKeyedArchiver: AnyClass? "
                + "{ Self.self == \(scope.typeName).self ? \(standIn).self : super.classForKeyedArchiver } ",
            before: scope.syntax.memberBlock.rightBrace)
        return ["_ObjectiveC.register(archivingStandIn: \(standIn).self, for: \(scope.typeName).self)"]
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
        let initializers = lineage.flatMap(index.declarations).flatMap(\.designatedInitializers)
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
            let keyPath = "\\\(member.scope.typeName).`\(member.name)`"
            return member.identifier.conditional([
                "members.\(member.isManaged ? "name" : "property")(\(member.key.literal), \(keyPath))"
            ])
        }
        let isPlain = method.signature.parameterClause.parameters.allSatisfy {
            $0.ellipsis == nil && !$0.type.is(AttributedTypeSyntax.self) && !$0.type.oneLine.hasPrefix("some ")
        }
        guard isPlain, !member.isManaged, !method.isAsync, method.genericParameterClause == nil else { return [] }
        // A misspelt type would be an error here too, so the types are repeated only to choose among overloads.
        let types = method.signature.parameterClause.parameters.map(\.type.oneLine)
        let isOverloaded = index.members.lazy.filter { $0.name == member.name }.compactMap(\.method).contains {
            $0.labels == method.labels && $0.signature.parameterClause.parameters.map(\.type.oneLine) != types
        }
        let call = method.call("object.\(method.name.text)") { position, parameter in
            guard isOverloaded else { return "arguments[\(position)]" }
            let type = parameter.type.as(ImplicitlyUnwrappedOptionalTypeSyntax.self).map {
                "\($0.wrappedType.oneLine)?"
            }
            return "arguments[\(position)] as \(type ?? parameter.type.oneLine)"
        }
        // Reading an argument throws if it has the wrong type.
        let head = method.labels.isEmpty ? "object, _ in" : "object, arguments in\(method.isThrowing ? "" : " try")"
        return method.conditional(["members.method(\(method.selector.literal)) { \(head) \(call) }"])
    }

    /// Lets a subclass of the stack's classes be made through a metatype, if it has their designated initializer.
    private func initializer(of scope: Scope) -> [String] {
        let lineage = index.lineage(of: scope.typeName)
        guard !scope.isExtension, let wanted = DesignatedInitializer.ofStack[lineage[lineage.count - 1]] else {
            return []
        }
        let own = lineage.lazy.map { index.declarations(ofClass: $0).flatMap(\.designatedInitializers) }.first {
            !$0.isEmpty
        }
        guard own?.contains(where: { wanted.matches($0) && $0.modifiers.has("override", "required") }) != false else {
            return []
        }
        let arguments = wanted.parameters.enumerated().map { "\($1.label): $0[\($0)]" }
        return ["members.initializer { try \(scope.typeName)(\(arguments.joined(separator: ", "))) }"]
    }
}
