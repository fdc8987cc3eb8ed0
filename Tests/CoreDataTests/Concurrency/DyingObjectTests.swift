import CoreData
import Testing

/// Runs a closure as it goes.
final class Dying: NSManagedObject {
    var lastWords: (() -> Void)?

    deinit { lastWords?() }
}

/// A context does not keep its unchanged objects alive, and they may go on any thread.
@Suite(.endsEventually) struct DyingObjectTests {
    private let model: ModelBuilder = ModelBuilder.items.entity("Item", class: Dying.self)

    @Test func anObjectThatHasBegunToGoIsNotFoundAgain() throws {
        try StoreKind.sqlite.run(model) { scene in
            let id = try #require(try scene.context.batchInsert([["name": "a"]]).first)
            var (found, successor): (Bool?, NSManagedObject?)
            (scene.context.object(with: id) as? Dying)?.lastWords = {
                found = scene.context.registeredObject(for: id) != nil || !scene.context.registeredObjects.isEmpty
                successor = try? scene.context.all("Item").first
            }
            #expect(found == false && successor?.label == "a")
            #expect(scene.context.registeredObject(for: id) === successor)
        }
    }

    @Test func fetchesMeetObjectsThatAnotherThreadIsReleasing() throws {
        try StoreKind.inMemory.run(model) { scene in
            try scene.context.batchInsert((0..<300).map { ["name": "item", "rank": $0] })
            let elsewhere = DispatchQueue(label: "Releasing")
            let kept = try scene.context.all("Item", where: "rank IN %@", [0, 150, 151], by: "rank")
            for _ in 0..<40 {
                nonisolated(unsafe) var items = try scene.context.all("Item", by: "rank")
                #expect(items.map { $0["rank"] as? Int } == Array(0..<300))
                #expect([items[0], items[150], items[151]] == kept)
                elsewhere.async { items = [] }
            }
            elsewhere.sync {}
            #expect(scene.context.registeredObjects == Set(kept))
        }
    }
}
