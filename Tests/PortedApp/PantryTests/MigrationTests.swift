import CoreData
import PantryKit
import XCTest

final class MigrationTests: XCTestCase {
    private let folder = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)

    override func setUpWithError() throws {
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    }

    override func tearDownWithError() throws { try FileManager.default.removeItem(at: folder) }

    private func model(_ name: String) throws -> NSManagedObjectModel {
        let url = try XCTUnwrap(Stack.bundle.url(forResource: name, withExtension: "mom", subdirectory: "Pantry.momd"))
        let model = try XCTUnwrap(NSManagedObjectModel(contentsOf: url))
        // The app's classes fit only the current version.
        for entity in model.entities { entity.managedObjectClassName = "NSManagedObject" }
        return model
    }

    private func context(_ model: NSManagedObjectModel, at url: URL) throws -> NSManagedObjectContext {
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        _ = try coordinator.addPersistentStore(ofType: NSSQLiteStoreType, configurationName: nil, at: url)
        let context = NSManagedObjectContext(concurrencyType: .mainQueueConcurrencyType)
        context.persistentStoreCoordinator = coordinator
        return context
    }

    /// What the bundle's mapping model makes of items with these names.
    private func migrate(_ names: [String], policy: String? = nil) throws -> [String] {
        let (old, new) = (try model("Pantry"), try model("Pantry 2"))
        let source = folder.appendingPathComponent(UUID().uuidString)
        let destination = folder.appendingPathComponent(UUID().uuidString)
        let before = try context(old, at: source)
        for name in names {
            NSEntityDescription.insertNewObject(forEntityName: "Item", into: before).setValue(name, forKey: "name")
        }
        try before.save()

        let mapping = try XCTUnwrap(NSMappingModel(from: [Stack.bundle], forSourceModel: old, destinationModel: new))
        if let policy { mapping.entityMappings[0].entityMigrationPolicyClassName = policy }
        try NSMigrationManager(sourceModel: old, destinationModel: new).migrateStore(
            from: source, sourceType: NSSQLiteStoreType, with: mapping, toDestinationURL: destination,
            destinationType: NSSQLiteStoreType)

        let after = try context(new, at: destination)
        return try after.fetch(NSFetchRequest<NSManagedObject>(entityName: "Item")).map { item in
            ["name", "code", "note", "secret", "count", "state"].map { "\(item.value(forKey: $0) ?? "nil")" }
                .joined(separator: " ")
        }.sorted()
    }

    func testTheMappingFiltersAndCallsItsPolicy() throws {
        XCTAssertEqual(
            try migrate(["Honey", "Dust", "Salt"]),
            ["Honey HON Item Honey/none/2/true 12 1", "Salt SAL nil Salt/none/2/true 12 1"])
    }

    func testAPolicyIsFoundByEachOfItsNames() throws {
        for name in ["PantryKit.ItemPolicy", ".ItemPolicy", "ItemPolicy", "PKItemPolicy"] {
            XCTAssertEqual(try migrate(["Salt"], policy: name), ["Salt SAL nil Salt/none/2/true 12 1"], name)
        }
    }

    func testAnErrorOfThePolicyEndsTheMigration() {
        XCTAssertThrowsError(try migrate(["Poison"])) { XCTAssert("\($0)".contains("Domain=Pantry"), "\($0)") }
    }
}
