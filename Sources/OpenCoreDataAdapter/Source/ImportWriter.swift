import Foundation
import SwiftSyntax

/// Adds the imports that a file needs on Linux, and did not need where it was written.
final class ImportWriter: SyntaxVisitor {
    /// Foundation took these names after many libraries of typed predicates had.
    private static let lateNames: Set<String> = ["Predicate", "Expression", "SortDescriptor", "SortOrder"]
    /// The compiler can subclass these only if it sees Core Foundation.
    private static let bridgedClasses: Set<String> = [
        "Bundle", "RunLoop", "Thread", "NSKeyedUnarchiver", "NSRegularExpression",
    ]

    /// Foundation on Linux keeps these in modules of their own.
    private static let splitModules: [String: Set<String>] = [
        "FoundationNetworking": [
            "CachedURLResponse", "HTTPCookie", "HTTPCookieStorage", "HTTPURLResponse", "NSMutableURLRequest",
            "NSURLRequest", "URLAuthenticationChallenge", "URLCache", "URLCredential", "URLProtocol", "URLRequest",
            "URLResponse", "URLSession", "URLSessionConfiguration", "URLSessionDataTask", "URLSessionTask",
        ],
        "FoundationXML": ["XMLDocument", "XMLElement", "XMLNode", "XMLParser", "XMLParserDelegate"],
    ]

    private let document: Document
    private let index: TargetIndex
    private let dependencies: DependencyTypes

    init(_ document: Document, index: TargetIndex, dependencies: DependencyTypes) {
        (self.document, self.index, self.dependencies) = (document, index, dependencies)
        super.init(viewMode: .sourceAccurate)
    }

    override func visitPost(_ node: SourceFileSyntax) {
        for (module, names) in Self.splitModules.sorted(by: { $0.key < $1.key })
        where document.mentions(names.subtracting(index.typeNames)) && !document.mentions([module]) {
            document.addImport(of: module)
        }
    }

    override func visitPost(_ node: IdentifierTypeSyntax) {
        preferDependency(for: node.name.text)
        if node.parent?.is(InheritedTypeSyntax.self) == true, Self.bridgedClasses.contains(node.name.text) {
            document.addImport(of: "CoreFoundation")
        }
        // Apple's Foundation brings Observation along. Other libraries have an `Observable` too, but no such attribute.
        if node.parent?.is(AttributeSyntax.self) == true, ["Observable", "ObservationIgnored"].contains(node.name.text)
        {
            document.addImport(of: "Observation")
        }
    }

    override func visitPost(_ node: DeclReferenceExprSyntax) {
        if node.baseName.text == "withObservationTracking" { document.addImport(of: "Observation") }
        // A call chooses among both modules' initializers by itself.
        let isMember = node.parent?.as(MemberAccessExprSyntax.self)?.declName.id == node.id
        if !isMember, node.parent?.is(FunctionCallExprSyntax.self) != true { preferDependency(for: node.baseName.text) }
    }

    /// The name would be ambiguous, so the file is older than Foundation's type, and means the library's.
    private func preferDependency(for name: String) {
        guard Self.lateNames.contains(name), !index.typeNames.contains(name),
            !document.importedPaths.contains(where: { $0.hasSuffix("." + name) })
        else { return }
        for module in document.importedPaths {
            if let kind = dependencies.kind(of: name, in: module) {
                document.addImport(of: "\(kind) \(module).\(name)")
            }
        }
    }
}

/// The public types of a target's dependencies, read from their source when one is asked about.
final class DependencyTypes {
    private let folders: [String: URL]
    private var kinds: [[String]: String?] = [:]

    init(folders: [String: URL]) { self.folders = folders }

    /// The keyword that declares a top-level type, or nil if the module has none of this name.
    func kind(of name: String, in module: String) -> String? {
        if let known = kinds[[module, name]] { return known }
        let sources = folders[module].flatMap { try? PortedTarget(folder: $0) }?.sources ?? []
        let texts = sources.lazy.compactMap { try? $0.url.sourceText() }.filter { $0.contains(name) }
        let declarations = texts.flatMap { Document(SourceFile(path: "", text: $0)).tree.statements.map(\.item) }
        let kind = declarations.first { item in
            item.asProtocol((any NamedDeclSyntax).self)?.name.text == name && !item.is(MacroDeclSyntax.self)
                && item.asProtocol((any WithModifiersSyntax).self)?.modifiers.has("public", "open") == true
        }?.asProtocol((any NamedDeclSyntax).self)?.name.previousToken(viewMode: .sourceAccurate)?.text
        kinds[[module, name]] = .some(kind)
        return kind
    }
}
