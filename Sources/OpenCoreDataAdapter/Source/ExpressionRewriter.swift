import SwiftSyntax

/// Rewrites `#keyPath`, `#selector`, and the casts and Foundation calls that answer wrongly on Linux.
final class ExpressionRewriter: SyntaxVisitor {
    /// Each has a replacement in `CoreData` whose name starts with an underscore.
    private static let redirectedFunctions: Set<String> = [
        "NSClassFromString(_:)", "NSStringFromClass(_:)", "NSSearchPathForDirectoriesInDomains(_:_:_:)",
    ]
    private static let redirectedMethods: Set<String> = [
        "url(forResource:withExtension:)", "url(forResource:withExtension:subdirectory:)",
        "urls(forResourcesWithExtension:subdirectory:)", "path(forResource:ofType:)",
        "path(forResource:ofType:inDirectory:)", "paths(forResourcesOfType:inDirectory:)",
    ]
    /// These labels are common, so the receiver must look like a file manager too.
    private static let directoryMethods: Set<String> = ["urls(for:in:)", "url(for:in:appropriateFor:create:)"]
    private static let comparisons: Set<String> = [
        "compare", "caseInsensitiveCompare", "localizedCompare", "localizedCaseInsensitiveCompare",
        "localizedStandardCompare",
    ]

    private let document: Document
    private let index: TargetIndex

    init(_ document: Document, index: TargetIndex) {
        self.document = document
        self.index = index
        super.init(viewMode: .sourceAccurate)
    }

    override func visit(_ node: MacroExpansionExprSyntax) -> SyntaxVisitorContinueKind { rewrite(macro: node) }

    override func visit(_ node: MacroExpansionDeclSyntax) -> SyntaxVisitorContinueKind { rewrite(macro: node) }

    override func visit(_ node: SequenceExprSyntax) -> SyntaxVisitorContinueKind {
        let elements = Array(node.elements)
        for (position, element) in elements.enumerated() {
            guard let cast = element.as(UnresolvedAsExprSyntax.self), position > 0,
                let type = elements.dropFirst(position + 1).first?.as(TypeExprSyntax.self)?.type.unwrapped,
                let name = type.baseName
            else { continue }
            guard cast.questionOrExclamationMark != nil, index.erasedTypes.contains(name) else { continue }
            var start = position - 1
            while start >= 2, elements[start].is(TypeExprSyntax.self) { start -= 2 }
            document.insert("\(type.oneLine)._viewing(", before: elements[start].withoutEffectMarkers)
            document.insert(")", after: elements[position - 1])
        }
        return .visitChildren
    }

    override func visit(_ node: FunctionCallExprSyntax) -> SyntaxVisitorContinueKind {
        let names = node.calledExpression.dottedNames ?? []
        guard let callee = names.last else { return .visitChildren }
        let labels = "(" + node.arguments.map { "\($0.label?.name ?? "_"):" }.joined() + ")"
        let fullName = callee.baseName.name + labels
        let typeName = names.last { $0.baseName.text != "init" }?.baseName.name
        if typeName == "Bundle", labels == "(for:)" || labels == "(identifier:)" {
            redirectBundle(node, callee: callee)
        } else if isRedirected(fullName, in: node) {
            document.replace(callee.baseName, with: "_" + callee.baseName.name)
            if let module = node.calledExpression.as(MemberAccessExprSyntax.self), module.base?.oneLine == "Foundation"
            {
                module.base.map(document.remove)
                document.remove(module.period)
            }
        } else if labels == "(entity:insertInto:)", let typeName, hasSubclasses(typeName) {
            node.arguments.first?.label.map { document.replace($0, with: "_classOf") }
        } else if let argument = node.arguments.first, ["keyPath", "forKeyPath"].contains(argument.label?.name),
            typeName == "NSSortDescriptor" || typeName == "NSExpression" || typeName == nil
        {
            name(keyPath: argument.expression)
        }
        return .visitChildren
    }

    override func visit(_ node: MemberAccessExprSyntax) -> SyntaxVisitorContinueKind {
        if node.base?.oneLine == "URL", node.declName.baseName.text == "libraryDirectory" {
            document.replace(node.declName, with: "_libraryDirectory")
        }
        // Code that has its own answer for nil keeps it, since a store's folder may be named after that answer.
        if node.declName.baseName.text == "bundleIdentifier", node.base.map(isBundle) == true,
            node.nextToken(viewMode: .sourceAccurate)?.text != "??"
        {
            document.replace(node.declName, with: "_bundleIdentifier")
        }
        return .visitChildren
    }

    /// Syntax has no types, so a variable goes by its name, unless the target has a `bundleIdentifier` of its own.
    private func isBundle(_ expression: ExprSyntax) -> Bool {
        expression.oneLine.contains(/^Bundle[.(]/)
            || (expression.oneLine.contains(/[bB]undle[?!]?$/)
                && !index.members.contains { $0.name == "bundleIdentifier" })
    }

    private func hasSubclasses(_ name: String) -> Bool {
        name == "NSManagedObject"
            || (index.typeNames.contains(name) && index.isManagedObject(name)
                && index.typeNames.contains { index.lineage(of: $0).dropFirst().contains(name) })
    }

    private func isRedirected(_ fullName: String, in call: FunctionCallExprSyntax) -> Bool {
        guard !index.functionNames.contains(fullName) else { return false }
        guard let receiver = call.calledExpression.as(MemberAccessExprSyntax.self)?.base?.oneLine,
            receiver != "Foundation"
        else { return Self.redirectedFunctions.contains(fullName) }
        if Self.redirectedMethods.contains(fullName) { return receiver != "Bundle" && receiver != "super" }
        let isFileManager =
            receiver.lowercased().contains("filemanager") || call.arguments.oneLine.contains("DomainMask")
        return Self.directoryMethods.contains(fullName) && isFileManager
    }

    private func redirectBundle(_ call: FunctionCallExprSyntax, callee: DeclReferenceExprSyntax) {
        document.replace(callee, with: callee.baseName.text == "init" ? "_bundle" : "Bundle._bundle")
    }

    /// A Swift key path has no name at run time, so the literal hands its own over.
    private func name(keyPath expression: ExprSyntax) {
        guard let keyPath = expression.as(KeyPathExprSyntax.self) else { return }
        var names: [String] = []
        for component in keyPath.components {
            switch component.component {
            case .property(let property): names.append(property.declName.baseName.name)
            case .optional: continue
            default: return
            }
        }
        let keys = keys(
            of: (keyPath.root.map { $0.oneLine.split(separator: ".").map(String.init) } ?? []) + names,
            hasRoot: keyPath.root != nil, at: keyPath)
        document.insert("_ObjectiveC.keyPath(", before: keyPath)
        document.insert(", named: \(keys.literal))", after: keyPath)
    }

    // MARK: Macros

    private func rewrite(macro node: some FreestandingMacroExpansionSyntax) -> SyntaxVisitorContinueKind {
        let macro = node.macroName.text
        guard macro == "keyPath" || macro == "selector" else { return .visitChildren }
        // A method may be picked among overloads by a cast.
        let argument = node.arguments.first.map {
            $0.expression.as(SequenceExprSyntax.self)?.elements.first ?? $0.expression
        }
        guard let names = argument?.dottedNames, let last = names.last else {
            document.report(.error, at: node, "#\(macro) must name a member, such as #\(macro)(Item.name).")
            return .skipChildren
        }
        let path = names.map(\.baseName.name)
        guard macro == "selector" else {
            document.replace(node, with: keys(of: path, hasRoot: startsWithType(path, at: node), at: node).literal)
            return .skipChildren
        }
        let selector =
            switch node.arguments.first?.label?.text {
            case "getter": last.baseName.name
            case "setter": "set\(last.baseName.name.capitalizingFirst):"
            default: selector(for: last, in: path.dropLast().last, at: node)
            }
        document.replace(node, with: "Selector(\(selector.literal))")
        return .skipChildren
    }

    private func startsWithType(_ path: [String], at node: some SyntaxProtocol) -> Bool {
        guard path.count > 1 else { return false }
        if path[0] == "self" || index.typeNames.contains(path[0]) { return true }
        let own = node.enclosingTypeName.map(index.members) ?? []
        return path[0].drop { $0 == "_" }.first?.isUppercase == true && !own.contains { $0.name == path[0] }
    }

    /// The dotted keys of a path of Swift names, which differ where a property has `@objc(name)`.
    private func keys(of path: [String], hasRoot: Bool, at node: some SyntaxProtocol) -> String {
        var names = path[...]
        var type = node.enclosingTypeName
        if hasRoot, let root = names.popFirst(), root != "Self", root != "self" {
            type = root
            // The root may be nested in another type, or follow its module's name.
            while names.count > 1, let next = names.first, isNestedType(next, in: type ?? "") {
                type = "\(type ?? "").\(names.removeFirst())"
            }
        }
        return names.map { name in
            let property = type.flatMap { index.members(of: $0).first { $0.binding != nil && $0.name == name } }
            type = property?.type.map(\.unwrapped).flatMap { ($0.genericArgument ?? $0).baseName }
            return property?.key ?? name
        }.joined(separator: ".")
    }

    private func isNestedType(_ name: String, in outer: String) -> Bool {
        name.first?.isUppercase == true && !index.members(of: outer).contains { $0.name == name }
            && (index.typeNames.contains(name) || name.dropFirst().first?.isLowercase == true)
    }

    private func selector(for reference: DeclReferenceExprSyntax, in owner: String?, at node: some SyntaxProtocol)
        -> String
    {
        let name = reference.baseName.name
        let labels = reference.argumentNames?.arguments.map(\.name.name)
        let type =
            owner.flatMap { index.typeNames.contains($0) || $0.hasPrefix("NS") ? $0 : nil } ?? node.enclosingTypeName
        let candidates = (type.map(index.members) ?? []) + (owner?.hasPrefix("NS") == true ? [] : index.members)
        let method = candidates.lazy.filter { $0.name == name && self.index.isExposed($0) }.compactMap(\.method)
            .first { labels == nil || $0.labels == labels }
        return method?.selector
            ?? inferredSelector(name: name, labels: labels ?? (Self.comparisons.contains(name) ? ["_"] : []))
    }
}
