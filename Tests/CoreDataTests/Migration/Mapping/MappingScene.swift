import CoreData
import OpenCoreDataTestSupport
import Testing

/// A filled store of one model, and a manager that migrates it to another.
final class MappingScene {
    static let quick: [String: [String: String]] = [NSSQLitePragmasOption: ["synchronous": "off"]]

    let directory: TemporaryDirectory
    let manager: NSMigrationManager
    let source: URL
    let destination: URL

    init(from old: NSManagedObjectModel, to new: NSManagedObjectModel, fill: (NSManagedObjectContext) throws -> Void)
        throws
    {
        directory = try TemporaryDirectory()
        (source, destination) = (directory.file("Old.sqlite"), directory.file("New.sqlite"))
        manager = NSMigrationManager(sourceModel: old, destinationModel: new)
        let context = try Self.open(source, model: old)
        try fill(context)
        try context.save()
        for store in context.persistentStoreCoordinator?.persistentStores ?? [] {
            try context.persistentStoreCoordinator?.remove(store)
        }
    }

    convenience init(from old: ModelBuilder, to new: ModelBuilder, fill: (NSManagedObjectContext) throws -> Void) throws
    {
        try self.init(from: old.build(), to: new.build(), fill: fill)
    }

    static func open(_ url: URL, model: NSManagedObjectModel) throws -> NSManagedObjectContext {
        let context = NSManagedObjectContext(concurrencyType: .confinementConcurrencyType)
        context.persistentStoreCoordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        try context.persistentStoreCoordinator?.addPersistentStore(type: .sqlite, at: url, options: quick)
        return context
    }

    /// Migrates, and opens the result.
    func migrate(_ mappings: NSEntityMapping...) throws -> NSManagedObjectContext { try migrate(.of(mappings)) }

    func migrate(_ mapping: NSMappingModel) throws -> NSManagedObjectContext {
        try manager.migrateStore(from: source, type: .sqlite, mapping: mapping, to: destination, type: .sqlite)
        return try Self.open(destination, model: manager.destinationModel)
    }

    /// The error of a migration that has to fail, and to leave the folder as it was.
    func failure(_ mappings: NSEntityMapping..., sourceLocation: SourceLocation = #_sourceLocation) throws -> NSError {
        let before = try files()
        let error = try #require(throws: NSError.self, sourceLocation: sourceLocation) { try migrate(.of(mappings)) }
        #expect(try files() == before, sourceLocation: sourceLocation)
        return error
    }

    /// The contents by path, but for the log's index and an empty log, which any reader may leave.
    private func files() throws -> [String: Data] {
        let paths = try FileManager.default.subpathsOfDirectory(atPath: directory.url.path)
        let contents = paths.map { ($0, FileManager.default.contents(atPath: directory.file($0).path) ?? Data()) }
        return Dictionary(uniqueKeysWithValues: contents)
            .filter { $0.key != "Old.sqlite-shm" && ($0.key != "Old.sqlite-wal" || !$0.value.isEmpty) }
    }
}

extension NSMappingModel {
    static func of(_ mappings: [NSEntityMapping]) -> NSMappingModel {
        let model = NSMappingModel()
        model.entityMappings = mappings
        return model
    }
}

extension NSEntityMapping {
    /// A copy mapping named after its destination, with expressions for some properties.
    static func map(
        _ source: String, to destination: String? = nil, _ formats: KeyValuePairs<String, String> = [:],
        where filter: String? = nil, policy: AnyClass? = nil
    ) -> NSEntityMapping {
        let mapping = NSEntityMapping()
        (mapping.name, mapping.mappingType) = (destination ?? source, .copyEntityMappingType)
        (mapping.sourceEntityName, mapping.destinationEntityName) = (source, destination ?? source)
        mapping.entityMigrationPolicyClassName = policy.map(NSStringFromClass)
        mapping.sourceExpression = filter.map {
            NSExpression(
                format: """
                    FETCH(FUNCTION($manager, "fetchRequestForSourceEntityNamed:predicateString:", %@, %@), \
                    $manager.sourceContext, NO)
                    """, source, $0)
        }
        mapping.attributeMappings = formats.map { name, format in
            let property = NSPropertyMapping()
            (property.name, property.valueExpression) = (name, NSExpression(format: format))
            return property
        }
        return mapping
    }

    /// The expression that Xcode writes for a relationship.
    static func lookUp(_ keyPath: String, in mapping: String) -> String {
        "FUNCTION($manager, 'destinationInstancesForEntityMappingNamed:sourceInstances:', '\(mapping)', \(keyPath))"
    }
}

/// Changes nothing, but makes the manager link objects where it would otherwise link keys.
final class PlainPolicy: NSEntityMigrationPolicy {}

/// Runs the closures that a test has put in the manager's `userInfo`.
final class ScriptedPolicy: NSEntityMigrationPolicy {
    typealias Step = (NSManagedObject, NSEntityMapping, NSMigrationManager, _ usual: () throws -> Void) throws -> Void

    final class Script {
        var create: Step = { try $3() }
        var link: Step = { try $3() }
        var note: (_ call: String, NSMigrationManager) throws -> Void = { _, _ in }

        init(for manager: NSMigrationManager) { manager.userInfo = ["script": self] }
    }

    override func begin(_ mapping: NSEntityMapping, with manager: NSMigrationManager) throws {
        try script(manager).note("begin", manager)
    }

    override func createDestinationInstances(
        forSource source: NSManagedObject, in mapping: NSEntityMapping, manager: NSMigrationManager
    ) throws {
        try script(manager).create(source, mapping, manager) {
            try super.createDestinationInstances(forSource: source, in: mapping, manager: manager)
        }
    }

    override func endInstanceCreation(forMapping mapping: NSEntityMapping, manager: NSMigrationManager) throws {
        try script(manager).note("created", manager)
    }

    override func createRelationships(
        forDestination object: NSManagedObject, in mapping: NSEntityMapping, manager: NSMigrationManager
    ) throws {
        try script(manager).link(object, mapping, manager) {
            try super.createRelationships(forDestination: object, in: mapping, manager: manager)
        }
    }

    override func endRelationshipCreation(forMapping mapping: NSEntityMapping, manager: NSMigrationManager) throws {
        try script(manager).note("linked", manager)
    }

    override func performCustomValidation(forMapping mapping: NSEntityMapping, manager: NSMigrationManager) throws {
        try script(manager).note("validate", manager)
    }

    override func end(_ mapping: NSEntityMapping, manager: NSMigrationManager) throws {
        try script(manager).note("end", manager)
    }

    private func script(_ manager: NSMigrationManager) throws -> Script {
        try #require(manager.userInfo?["script"] as? Script)
    }
}
