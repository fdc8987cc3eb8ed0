import CoreData
import XCTest

/// Apps' own tests are mostly XCTest, whose main thread runs a run loop where Swift Testing's runs the main queue.
final class ViewContextXCTests: XCTestCase {
    private static func makeContainer() -> NSPersistentContainer {
        let container = NSPersistentContainer(name: "Items", managedObjectModel: ModelBuilder.items.build())
        container.persistentStoreDescriptions = [NSPersistentStoreDescription()]
        container.loadPersistentStores { XCTAssertNil($1) }
        container.viewContext.automaticallyMergesChangesFromParent = true
        return container
    }

    func testABackgroundSaveIsMergedWhileTheTestWaits() throws {
        let container = Self.makeContainer()
        let item = container.viewContext.add("Item", "old")
        try container.viewContext.save()
        let merged = expectation(
            forNotification: .NSManagedObjectContextDidMergeChangesObjectIDs, object: container.viewContext)
        container.performBackgroundTask { context in
            (try? context.one("Item", "old"))?["name"] = "new"
            XCTAssertNotNil(try? context.save())
        }
        wait(for: [merged], timeout: 60)
        XCTAssertEqual(item.label, "new")
    }

    func testAPrivateChildSavesIntoTheViewContext() throws {
        let container = Self.makeContainer()
        let child = NSManagedObjectContext(.privateQueue)
        child.parent = container.viewContext
        try child.performAndWait {
            child.add("Item", "waited for")
            try child.save()
        }
        let saved = expectation(description: "The child has saved")
        child.perform {
            child.add("Item", "queued")
            XCTAssertNotNil(try? child.save())
            saved.fulfill()
        }
        wait(for: [saved], timeout: 60)
        XCTAssertEqual(try container.viewContext.all("Item").labels, ["queued", "waited for"])
    }

    func testAnAsyncTestReachesTheViewContext() async throws {
        let container = Self.makeContainer()
        try await container.performBackgroundTask { context in
            context.add("Item", "a")
            try context.save()
        }
        let context = container.viewContext
        let names = try await context.perform { try context.all("Item").labels }
        XCTAssertEqual(names, ["a"])
        XCTAssertEqual(try context.performAndWait { try context.all("Item").count }, 1)
    }
}
