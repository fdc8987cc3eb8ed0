import SwiftSyntax

/// An initializer of one of Core Data's classes, by its parameters.
struct DesignatedInitializer {
    let parameters: [(label: String, type: String)]

    static let ofObject = Self(parameters: [
        ("entity", "NSEntityDescription"), ("insertInto", "NSManagedObjectContext?"),
    ])

    static let ofIncrementalStore = Self(parameters: [
        ("persistentStoreCoordinator", "NSPersistentStoreCoordinator?"), ("configurationName", "String?"),
        ("at", "URL"),
        ("options", "[AnyHashable: Any]?"),
    ])

    static let ofStack: [String: Self] = [
        "NSManagedObjectContext": Self(parameters: [("concurrencyType", "NSManagedObjectContextConcurrencyType")]),
        "NSPersistentStoreCoordinator": Self(parameters: [("managedObjectModel", "NSManagedObjectModel")]),
        "NSPersistentContainer": ofContainer, "NSPersistentCloudKitContainer": ofContainer,
        "NSMigrationManager": Self(parameters: [
            ("sourceModel", "NSManagedObjectModel"), ("destinationModel", "NSManagedObjectModel"),
        ]),
    ]

    private static let ofContainer = Self(parameters: [
        ("name", "String"), ("managedObjectModel", "NSManagedObjectModel"),
    ])

    var signature: String { "init(\(parameters.map { "\($0.label): \($0.type)" }.joined(separator: ", ")))" }

    var fullName: String { "init(\(parameters.map { "\($0.label):" }.joined()))" }

    /// The labels decide, and the type of the first, since the others have many spellings.
    func matches(_ initializer: InitializerDeclSyntax) -> Bool {
        let own = initializer.signature.parameterClause.parameters
        return own.map(\.firstName.name) == parameters.map(\.label)
            && own.first?.type.unwrapped.baseName == parameters[0].type.filter { $0 != "?" }
    }
}
