import CoreData
import Testing

@Suite(.endsEventually) struct NotificationSequenceTests {
    @MainActor @Test func savesArriveInOrderEvenBeforeTheLoopStarts() async throws {
        let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
        let context = scene.context
        let saves = NotificationCenter.default.notifications(
            named: NSManagedObjectContext.didSaveObjectIDsNotification, object: context)
        try scene.elsewhere { $0.add("Item", "of another sender") }
        for count in 1...20 {
            try await context.perform {
                for _ in 0..<count { context.add("Item") }
                try context.save()
            }
        }
        var counts: [Int?] = []
        for await save in saves.prefix(20) {
            counts.append((save.userInfo?[NSInsertedObjectIDsKey] as? Set<NSManagedObjectID>)?.count)
        }
        #expect(counts == Array(1...20))
    }

    @Test func cancellingEndsTheLoop() async {
        let silence = NotificationCenter().notifications(named: .NSManagedObjectContextDidSave)
        let task = Task { await silence.reduce(0) { count, _ in count + 1 } }
        task.cancel()
        #expect(await task.value == 0)
    }
}
