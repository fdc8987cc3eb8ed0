import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct StagedTests {
    private static func version(_ number: Int) -> ModelBuilder {
        let blob = ModelBuilder().attribute("Item", "blob", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
        return switch number {
        case 1: blob.attribute("Item", "rank", .integer64)
        case 2: blob.attribute("Item", "rank", .integer64) { $0.isOptional = false }.attribute("Item", "title", .string)
        default: blob.attribute("Item", "title", .string)
        }
    }

    private static func reference(_ number: Int) -> NSManagedObjectModelReference {
        let model = version(number).build()
        return NSManagedObjectModelReference(model: model, versionChecksum: model.versionChecksum)
    }

    private static func edit(_ manager: NSStagedMigrationManager, _ change: (NSManagedObject) -> Void) throws {
        let context = try #require(manager.container).newBackgroundContext()
        try context.performAndWait {
            try context.all("Item").forEach(change)
            try context.save()
        }
    }

    private static func stage() -> NSCustomMigrationStage {
        let stage = NSCustomMigrationStage(migratingFrom: reference(1), to: reference(2))
        stage.willMigrateHandler = { manager, _ in try edit(manager) { $0["rank"] = $0["rank"] ?? 0 } }
        stage.didMigrateHandler = { manager, _ in
            try edit(manager) { item in
                item["title"] = "\(item.label) \(item["rank"] ?? "")"
                if item.label == "b" { item["blob"] = Data(repeating: 9, count: 200_000) }
            }
        }
        return stage
    }

    private static func options(_ stages: NSMigrationStage...) -> [String: Any] {
        [NSPersistentStoreStagedMigrationManagerOptionKey: NSStagedMigrationManager(stages)]
    }

    private static func oldStore() throws -> OldStore {
        try OldStore(version(1)) { context in
            context.add("Item", "a", ["rank": 5, "blob": Data(repeating: 7, count: 200_000)])
            context.add("Item", "b", ["blob": Data(repeating: 8, count: 200_000)])
        }
    }

    @Test func handlersSeeTheStoreBeforeAndAfterTheirStep() throws {
        let store = try Self.oldStore()
        let identifier = try plainSQL(store.url, "SELECT Z_UUID FROM Z_METADATA")
        let last = NSLightweightMigrationStage([Self.reference(3).versionChecksum])
        try store.open(Self.version(3).build(), options: Self.options(Self.stage(), last)) { context throws in
            #expect(try context.all("Item").map { $0["title"] as? String } == ["a 5", "b 0"])
            #expect(try context.all("Item").map { ($0["blob"] as? Data)?.last } == [7, 9])
        }
        #expect(
            try store.externalFiles.count == 2 && plainSQL(store.url, "SELECT Z_UUID FROM Z_METADATA") == identifier)
    }

    @Test func aFailingHandlerTakesBackEveryStage() throws {
        let (store, failing) = (
            try Self.oldStore(), NSCustomMigrationStage(migratingFrom: Self.reference(2), to: Self.reference(3))
        )
        failing.didMigrateHandler = { _, _ in throw CocoaError(.userCancelled) }
        #expect(
            try store.refusal(of: Self.version(3), options: Self.options(Self.stage(), failing)).code
                == NSUserCancelledError)
    }

    @Test func aStoreStartsAtItsOwnStage() throws {
        let store = try OldStore(Self.version(2)) { $0.add("Item", "a", ["rank": 1, "title": "kept"]) }
        try store.open(Self.version(3).build(), options: Self.options(Self.stage())) { context throws in
            #expect(try context.one("Item", "a")["title"] as? String == "kept")
        }
    }

    @Test func unknownVersionsAreNamed() throws {
        let store = try Self.oldStore()
        let unknown = try store.refusal(of: Self.version(3), options: Self.options(NSLightweightMigrationStage(["x"])))
        #expect(unknown.code == 134504 && unknown.localizedDescription.contains(store.model.versionChecksum))
        let missing = NSLightweightMigrationStage([store.model.versionChecksum, "x"])
        #expect(
            try store.refusal(of: Self.version(3), options: Self.options(missing)).code
                == NSMigrationMissingSourceModelError)
        let wrong = NSManagedObjectModelReference(model: Self.version(2).build(), versionChecksum: "y")
        let stage = NSCustomMigrationStage(migratingFrom: Self.reference(1), to: wrong)
        #expect(
            try store.refusal(of: Self.version(3), options: Self.options(stage)).localizedDescription.contains(
                "expects the checksum y"))
    }
}
