import CoreData
import Testing

/// Each case runs in a process of its own, since the setting is read once.
@Suite struct QueueCheckTests {
    static func stack() throws -> (scene: Scene, item: NSManagedObject) {
        setenv("COREDATA_CONCURRENCY_DEBUG", "1", 1)
        let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
        scene.context.name = "importer"
        return (scene, scene.context.performAndWait { scene.context.add("Item", "a") })
    }

    private func message(of result: ExitTest.Result?) -> String {
        String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
    }

    @Test("An object that is read off its queue stops the program") func anObject() async {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            let (scene, item) = try QueueCheckTests.stack()
            withExtendedLifetime(scene) { _ = item["name"] }
        }
        #expect(
            message(of: result).contains(
                #"An object of Item was used off the queue of the private-queue context "importer""#))
    }

    @Test func aContextThatIsUsedOffItsQueueStopsTheProgram() async {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            try QueueCheckTests.stack().scene.context.save()
        }
        #expect(message(of: result).contains("The context was used off the queue"))
    }

    @Test func aMergeHoldsEveryAncestorWhenItsParentIsInTheMiddleOfAFetch() async {
        await #expect(processExitsWith: .success) { try QueueCheckTests.mergeDuringAFetch() }
    }

    static func mergeDuringAFetch() throws {
        let (scene, _) = try stack()
        let parent = scene.context.makeChild()
        let child = parent.makeChild()
        child.automaticallyMergesChangesFromParent = true
        let copy = try child.performAndWait {
            let copy = try child.one("Item", "a")
            copy["name"] = "edited"
            return copy
        }
        try parent.performAndWait {
            try parent.one("Item", "a")["rank"] = 1
            try parent.save()
            let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
            request.predicate = NSPredicate { _, _ in child.performAndWait { copy["rank"] as? Int == 1 } }
            let found = try parent.fetch(request)
            precondition(found.count == 1)
        }
    }

    @Test func correctUsePasses() async {
        await #expect(processExitsWith: .success) {
            let (scene, item) = try QueueCheckTests.stack()
            scene.context.automaticallyMergesChangesFromParent = true
            try await scene.context.perform { try scene.context.save() }
            let id = item.objectID
            try scene.elsewhere { try $0.existingObject(with: id)["name"] = "b" }
            precondition(scene.context.performAndWait { item.label } == "b")
        }
    }
}
