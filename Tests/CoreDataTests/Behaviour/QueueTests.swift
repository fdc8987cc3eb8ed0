import CoreData
import Testing

extension Behaviour {
    @Suite struct Queues {
        private struct Refusal: Error {}

        private static let types: [NSManagedObjectContext.ConcurrencyType] = [.mainQueue, .privateQueue]

        @Test(arguments: StoreKind.allCases, types)
        func everyFormRunsFromATask(kind: StoreKind, type: NSManagedObjectContext.ConcurrencyType) async throws {
            try await useEveryForm(kind, type)
        }

        @MainActor @Test(arguments: StoreKind.allCases, types)
        func everyFormRunsFromTheMainActor(kind: StoreKind, type: NSManagedObjectContext.ConcurrencyType) async throws {
            try await useEveryForm(kind, type)
        }

        @MainActor @Test(arguments: StoreKind.allCases)
        func aMainContextUsedDirectlyEndsItsEventWithTheTurn(kind: StoreKind) async throws {
            let scene = try Scene(kind, model: ModelBuilder.items.build())
            let context = NSManagedObjectContext(.mainQueue)
            context.persistentStoreCoordinator = scene.coordinator
            let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: context)
            let item = context.add("Item", "a")
            #expect(log.take().isEmpty)
            await withCheckedContinuation { continuation in DispatchQueue.main.async { continuation.resume() } }
            #expect(log.take() == [["inserted": ["a"]]])
            try await context.perform { try context.save() }
            #expect(!item.hasChanges)
        }

        @Test(.endsEventually, arguments: types, types)
        func queuesCanBeReenteredThroughEachOther(
            outer: NSManagedObjectContext.ConcurrencyType, inner: NSManagedObjectContext.ConcurrencyType
        ) async {
            let (first, second) = (NSManagedObjectContext(outer), NSManagedObjectContext(inner))
            #expect(await first.perform { second.performAndWait { first.performAndWait { 1 } } } == 1)
        }

        private nonisolated(nonsending) func useEveryForm(
            _ kind: StoreKind, _ type: NSManagedObjectContext.ConcurrencyType
        )
            async throws
        {
            let scene = try Scene(kind, model: ModelBuilder.items.build())
            let context = NSManagedObjectContext(type)
            context.persistentStoreCoordinator = scene.coordinator
            let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: context)
            func queueInsertion(_ name: String) { context.perform { context.add("Item", name) } }
            queueInsertion("a")
            queueInsertion("b")
            #expect(
                await context.perform(schedule: .enqueued) { log.take() } == [["inserted": ["a"]], ["inserted": ["b"]]])
            var count = 0
            context.performAndWait { count = context.insertedObjects.count }
            #expect(count == 2)
            try context.performAndWait { try context.performAndWait { try context.save() } }
            let names = try await context.perform { try context.all("Item").labels }
            #expect(names == ["a", "b"])
            #expect(throws: Refusal.self) { try context.performAndWait { throw Refusal() } }
            do {
                try await context.perform { throw Refusal() }
                Issue.record("The block's error was lost.")
            } catch is Refusal {}
        }
    }
}
