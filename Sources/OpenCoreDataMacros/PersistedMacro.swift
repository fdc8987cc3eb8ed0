import SwiftSyntax
import SwiftSyntaxBuilder
import SwiftSyntaxMacros

/// What `@Model` puts on each stored property. It turns the property into accessors, and describes it as a field.
enum PersistedMacro: AccessorMacro, PeerMacro {
    static func expansion(
        of node: AttributeSyntax, providingAccessorsOf declaration: some DeclSyntaxProtocol,
        in context: some MacroExpansionContext
    ) -> [AccessorDeclSyntax] {
        guard let property = ModelProperty(declaration) else { return [] }
        let field = "Self.\(property.field)"
        let isInMemory = property.isTransient || property.isEphemeral
        let value = "self[\(isInMemory ? "_transient" : "_field"): \(field)]"
        var accessors: [AccessorDeclSyntax] = [
            """
            @storageRestrictions(initializes: \(raw: property.marker), accesses: _$backingData)
            init(initialValue) {
                _$backingData.initialize(\(raw: owner(in: context)).\(raw: property.field), to: initialValue)
                \(raw: property.marker) = .init()
            }
            """,
            "get { \(raw: value) }",
        ]
        if property.isConstant { return accessors }
        guard !property.observers.isEmpty else {
            accessors.append("set { \(raw: value) = newValue }")
            return accessors + (isInMemory ? ["_modify { yield &\(raw: value) }"] : [])
        }
        // The compiler drops the observers of a property that gets accessors, so the setter calls copies of them.
        let observers = property.observers.map { observer in
            let kind = observer.accessorSpecifier.text
            let parameter = observer.parameters?.name.text ?? (kind == "willSet" ? "newValue" : "oldValue")
            // In a function of its own, since the compiler warns of a setter that seems to call itself.
            return (
                kind, "\(kind): { \(parameter) in\nfunc observe() \(observer.body?.description ?? "{}")\nobserve()\n}"
            )
        }
        let arguments = observers.sorted { $0.0 > $1.0 }.map(\.1).joined(separator: ", ")
        return accessors + ["set { _set(\(raw: field), to: newValue, \(raw: arguments)) }"]
    }

    static func expansion(
        of node: AttributeSyntax, providingPeersOf declaration: some DeclSyntaxProtocol,
        in context: some MacroExpansionContext
    ) -> [DeclSyntax] {
        guard let property = ModelProperty(declaration) else { return [] }
        var arguments = ["\"\(property.name)\"", "\\\(owner(in: context)).`\(property.name)`"]
        if let settings = property.settings { arguments.append("settings: \(settings)") }
        if let initial = property.initialValue { arguments.append("initial: { \(initial) }") }
        let maker =
            property.isTransient
            ? "transient" : property.isEphemeral || property.hasOption("transformable") ? "anyValue" : "storable"
        // So that the compiler reports a type that cannot be stored at the property's own line.
        let place = context.location(of: property.binding, at: .afterLeadingTrivia, filePathMode: .filePath)
        let call = "SwiftData._Field.\(maker)(\(arguments.joined(separator: ", ")))"
        let located = place.map { "#sourceLocation(file: \($0.file), line: \($0.line))\n\(call)\n#sourceLocation()" }
        return [
            "private var \(raw: property.marker): SwiftData._NoValue",
            "private static let \(raw: property.field): SwiftData._Field = {\n\(raw: located ?? call)\n}()",
        ]
    }

    static var formatMode: FormatMode { .disabled }

    private static func owner(in context: some MacroExpansionContext) -> String {
        context.lexicalContext.first?.as(ClassDeclSyntax.self)?.name.text ?? "Self"
    }
}
