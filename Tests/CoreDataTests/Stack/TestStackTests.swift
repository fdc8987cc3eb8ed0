import CoreData
import Testing

/// The stacks, mocks and placeholders that apps make in their own tests.
@Suite struct TestStackTests {
    private final class CountingContext: NSManagedObjectContext, @unchecked Sendable {
        var blockCount: Int = 0

        override func perform(_ block: @escaping () -> Void) {
            blockCount += 1
            block()
        }
    }

    private let url: URL = URL(fileURLWithPath: "/dev/null/\(UUID()).sqlite")

    private func open(_ url: URL) throws -> NSManagedObjectContext {
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: ModelBuilder.items.build())
        let options = [
            NSPersistentHistoryTrackingKey: true, NSPersistentStoreRemoteChangeNotificationPostOptionKey: true,
        ]
        try coordinator.addPersistentStore(type: .sqlite, at: url, options: options)
        let context = NSManagedObjectContext()
        context.persistentStoreCoordinator = coordinator
        return context
    }

    private func close(_ context: NSManagedObjectContext) throws {
        let coordinator = try #require(context.persistentStoreCoordinator)
        try coordinator.remove(coordinator.persistentStores[0])
    }

    @Test func aNamedStoreInMemoryIsSharedUntilItsLastUserCloses() throws {
        let (first, second) = (try open(url), try open(url))
        try second.setQueryGenerationFrom(.current)
        #expect(try second.all("Item").isEmpty)
        first.add("Item", "a")
        try first.save()
        try close(first)
        #expect(try second.all("Item").isEmpty)
        try second.setQueryGenerationFrom(nil)
        #expect(try second.all("Item").labels == ["a"])
        #expect(try open(url.appendingPathExtension("other")).all("Item").isEmpty)
        try close(second)
        #expect(try open(url).all("Item").isEmpty)
    }

    @Test func itsUsersTakeTurns() throws {
        let reader = try open(url)
        DispatchQueue.concurrentPerform(iterations: 4) { _ in
            #expect(throws: Never.self) {
                let context = try open(url)
                for _ in 0..<50 {
                    context.add("Item")
                    try context.save()
                    _ = try context.all("Item")
                }
            }
        }
        #expect(try reader.all("Item").count == 200)
    }

    @Test(.endsEventually) func itsUsersHearOfEachOthersSaves() async throws {
        let (writer, listener) = (try open(url), try open(url))
        let changes = NotificationCenter.default.notifications(
            named: .NSPersistentStoreRemoteChange, object: listener.persistentStoreCoordinator)
        writer.add("Item")
        try writer.save()
        var iterator = changes.makeAsyncIterator()
        #expect(await iterator.next()?.userInfo?[NSPersistentStoreURLKey] as? URL == url)
        try close(listener)
    }

    @Test func aCoordinatorRunsRequests() throws {
        let (context, all) = (try open(url), NSFetchRequest<any NSFetchRequestResult>(entityName: "Item"))
        let coordinator = try #require(context.persistentStoreCoordinator)
        context.add("Item", "a")
        try context.save()
        #expect((try coordinator.execute(all, with: context) as? [Any])?.labels == ["a"])
        #expect(try coordinator.execute(NSBatchDeleteRequest(fetchRequest: all), with: context) is NSBatchDeleteResult)
        #expect(try context.count(for: all) == 0)
    }

    @Test(.endsEventually) func aCloudKitContainerStoresLocallyAndReportsThat() async throws {
        typealias Container = NSPersistentCloudKitContainer
        let container = Container(name: "Items", managedObjectModel: ModelBuilder.items.build())
        container.persistentStoreDescriptions = [NSPersistentStoreDescription(url: url)]
        let events = NotificationCenter.default.notifications(
            named: Container.eventChangedNotification, object: container)
        container.loadPersistentStores { #expect($1 == nil) }
        var iterator = events.makeAsyncIterator()
        let event = try #require(
            await iterator.next()?.userInfo?[Container.eventNotificationUserInfoKey] as? Container.Event)
        #expect(event.type == .setup && !event.succeeded && (event.error as NSError?)?.code == 134_400)
        try await container.performBackgroundTask { context in
            context.add("Item", "a")
            try context.save()
        }
        #expect(try open(url).all("Item").labels == ["a"])
    }

    @Test func mocksAndPlaceholdersCanBeMade() {
        func make<Context: NSManagedObjectContext>(_: Context.Type) -> Context {
            Context(concurrencyType: .privateQueueConcurrencyType)
        }
        #expect(make(NSManagedObjectContext.self).concurrencyType == .privateQueueConcurrencyType)
        let mock = CountingContext()
        (mock as NSManagedObjectContext).perform {}
        #expect(mock.blockCount == 1)
        #expect(NSPersistentStoreCoordinator().persistentStores.isEmpty)
        #expect(NSManagedObjectID() != NSManagedObjectID())
    }
}
