import SwiftSyntax

/// Gives `@NSManaged` properties their accessors, and `@NSManaged` methods their bodies.
struct ManagedMemberRewriter {
    /// The selectors of to-many accessors, with `*` for the relationship, and the operation that each stands for.
    /// The longer forms come first, since `add*:` would match `addItemsObject:` too.
    private static let accessors: KeyValuePairs<String, String> = [
        "insertObject:in*AtIndex:": "insert", "insertInto*:at:": "insert", "insert*:atIndexes:": "insert",
        "removeObjectFrom*AtIndex:": "remove", "remove*AtIndexes:": "remove", "removeFrom*At:": "remove",
        "replaceObjectIn*AtIndex:withObject:": "replace", "replace*AtIndexes:with*:": "replace",
        "replace*At:with:": "replace", "add*Object:": "add", "remove*Object:": "remove", "addTo*:": "add",
        "removeFrom*:": "remove", "add*:": "add", "remove*:": "remove",
    ]

    let index: TargetIndex

    func rewrite() {
        var keys: [ObjectIdentifier: (document: Document, names: Set<String>)] = [:]
        for member in index.members where member.isManaged {
            func key(_ name: String) -> String {
                keys[ObjectIdentifier(member.document), default: (member.document, [])].names.insert(name)
                return "_ManagedKeys._\(name.identifierPart)"
            }
            for name in ["dynamic", "weak", "unowned"] { member.modifiers.named(name).map(member.document.remove) }
            switch member.kind {
            case .property(let variable, let binding): addAccessors(to: member, variable, binding, key: key(member.key))
            case .method(let method): addBody(to: method, in: member.document, key: key)
            }
        }
        for (document, names) in keys.values {
            let lines = names.sorted().map { "    static let _\($0.identifierPart) = _ManagedKey(\($0.literal))" }
            document.appendix.append("private nonisolated enum _ManagedKeys {\n\(lines.joined(separator: "\n"))\n}")
        }
    }

    private func addAccessors(
        to member: Member, _ variable: VariableDeclSyntax, _ binding: PatternBindingSyntax, key: String
    ) {
        guard let type = member.type, binding.initializer == nil, binding.accessorBlock == nil, !member.isStatic else {
            return member.document.report(
                .error, at: member.identifier,
                "The @NSManaged property \(member.name) must be an instance property with a type and no value.")
        }
        // Every overload's result converts to `Any`, so the compiler could not choose.
        let access = "self[\(type.oneLine == "Any" ? "_bridged" : "_managed"): \(key)]"
        let accessors = " { get { \(access) } set { \(access) = newValue } }"
        if let annotation = binding.typeAnnotation {
            member.document.insert(accessors, after: annotation)
        } else {
            member.document.insert(": \(type.oneLine)\(accessors)", after: binding.pattern)
        }
        if let comma = binding.trailingComma {
            let modifiers = variable.modifiers.filter { !["dynamic", "weak", "unowned"].contains($0.name.text) }
            member.document.replace(comma, with: "; \(modifiers.oneLine) var")
        }
    }

    private func addBody(to method: FunctionDeclSyntax, in document: Document, key: (String) -> String) {
        let parameters = method.signature.parameterClause.parameters
        guard let body = body(for: method, key: key), method.body == nil else {
            return document.report(
                .error, at: method.name,
                "Core Data generates no method for the selector \(method.selector). Name it as an accessor, such as "
                    + "@objc(addItemsObject:), or give it a body in place of @NSManaged.")
        }
        for (position, parameter) in parameters.enumerated() {
            if let name = parameter.secondName {
                document.replace(name, with: "a\(position)")
            } else {
                document.insert(" a\(position)", after: parameter.firstName)
            }
        }
        document.insert(" { \(body) }", after: method.signature)
    }

    private func body(for method: FunctionDeclSyntax, key: (String) -> String) -> String? {
        let selector = method.selector
        let count = method.labels.count
        for (pattern, operation) in Self.accessors where pattern.count(where: { $0 == ":" }) == count {
            guard let name = Self.name(matching: pattern, in: selector) else { continue }
            return "_\(operation)(\((0..<count).map { "a\($0), " }.joined())in: \(key(name)))"
        }
        // A plain or primitive accessor in the form of a method.
        if count == 1, let name = Self.name(matching: "set*:", in: selector) {
            return "self[_managed: \(key(name.hasPrefix("Primitive") ? name.lowercasingFirst : name))] = a0"
        }
        return count == 0 && method.returnsValue ? "self[_managed: \(key(selector))]" : nil
    }

    /// What `*` stands for, when the selector has the pattern's form.
    private static func name(matching pattern: String, in selector: String) -> String? {
        let parts = pattern.split(separator: "*", omittingEmptySubsequences: false)
        guard selector.hasPrefix(parts[0]) else { return nil }
        let rest = selector.dropFirst(parts[0].count)
        let candidates = rest.indices.dropFirst().lazy.map { String(rest[..<$0]) }
        return candidates.first {
            !$0.contains(":") && $0.first?.isLowercase == false && parts.joined(separator: $0) == selector
        }
    }
}
