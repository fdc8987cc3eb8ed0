import SwiftSyntax

/// Fits the initializers of managed-object classes to `NSManagedObject`'s `required` ones, which Objective-C does without.
struct InitializerRewriter {
    let index: TargetIndex

    func rewrite() {
        for scope in index.scopes where scope.syntax.is(ClassDeclSyntax.self) && isManagedObject(scope.typeName) {
            let initializers = scope.declarations.compactMap { $0.as(InitializerDeclSyntax.self) }
            let access = scope.syntax.modifiers.has("public", "open") ? "public " : ""
            for initializer in initializers where takes(initializer, ["context": "NSManagedObjectContext"]) {
                require(initializer, access: access, in: scope.document)
            }
            let designated = initializers.filter { !$0.modifiers.has("convenience") }
            guard !designated.isEmpty, !designated.contains(where: { takes($0, Self.designatedParameters) }) else {
                continue
            }
            // Without this one, the required ones are not inherited. On Apple's platforms too, a fetch would stop here.
            let message = "\(scope.typeName) must override init(entity:insertInto:) for its objects to be fetched."
            let lines = [
                scope.document.directive(at: designated[0]),
                "\(access)override init(entity: NSEntityDescription, insertInto context: NSManagedObjectContext?) "
                    + "{ fatalError(\(message.literal)) }",
            ]
            scope.document.insertLines(lines, before: scope.syntax.memberBlock.rightBrace)
        }
    }

    private static let designatedParameters: KeyValuePairs<String, String> = [
        "entity": "NSEntityDescription", "insertInto": "NSManagedObjectContext",
    ]

    /// A superclass in another module shows only through the `@NSManaged` members.
    private func isManagedObject(_ name: String) -> Bool {
        index.lineage(of: name).last == "NSManagedObject" || index.members(of: name).contains(where: \.isManaged)
    }

    private func takes(_ initializer: InitializerDeclSyntax, _ parameters: KeyValuePairs<String, String>) -> Bool {
        initializer.signature.parameterClause.parameters.elementsEqual(parameters) {
            $0.firstName.name == $1.key && $0.type.unwrapped.baseName == $1.value
        }
    }

    private func require(_ initializer: InitializerDeclSyntax, access: String, in document: Document) {
        guard !initializer.modifiers.has("required") else { return }
        // A required initializer is as visible as its class.
        for name in ["public", "package", "internal", "fileprivate", "private"] {
            initializer.modifiers.named(name).map(document.remove)
        }
        document.insert("\(access)required ", before: initializer.initKeyword)
    }
}
