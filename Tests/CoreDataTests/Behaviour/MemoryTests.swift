import CoreData
import OpenCoreDataTestSupport
import Synchronization
import Testing

/// Counts its living instances.
final class Counted: NSManagedObject {
    static let living: Atomic<Int> = Atomic(0)

    override init(entity: NSEntityDescription, insertInto context: NSManagedObjectContext?) {
        Self.living.add(1, ordering: .relaxed)
        super.init(entity: entity, insertInto: context)
    }

    deinit { Self.living.subtract(1, ordering: .relaxed) }
}

extension Behaviour {
    /// Serialized because the tests share one count.
    @Suite(.serialized) struct Memory {
        private var living: Int { Counted.living.load(ordering: .relaxed) }

        @Test("A chain of 100,000 needs no deep stack", arguments: StoreKind.sample, [false, true])
        func chain(kind: StoreKind, hasInverse: Bool) async throws {
            try await onOwnThread(stackSize: 512 * 1024) { try buildAndDeleteChain(kind, hasInverse) }
            #expect(living == 0)
        }

        @Test(
            "Undoing a long cascade needs no deep stack",
            arguments: StoreKind.sample.filter { $0.way != .grandchild })
        func undoneChain(kind: StoreKind) async throws {
            try await onOwnThread(stackSize: 512 * 1024) { try deleteAndRestoreChain(kind) }
            #expect(living == 0)
        }

        @Test("An import that resets keeps no objects", arguments: StoreKind.everyWay)
        func importing(kind: StoreKind) throws {
            try kind.run(.owners(.ordered).entity("Item", class: Counted.self)) { scene in
                for _ in 0..<5 {
                    for _ in 0..<100 {
                        let list = scene.context.add("Owner").mutableOrderedSetValue(forKey: "items")
                        for _ in 0..<10 { list.add(scene.context.add("Item")) }
                    }
                    try scene.context.save()
                    #expect(living == 1000 * scene.context.levels.count)
                    scene.atEveryLevel { $0.reset() }
                    #expect(living == 0)
                }
                try scene.elsewhere { other in
                    let owners = try other.all("Owner")
                    #expect(owners.flatMap { $0.labels("items") }.count == 5000)
                    let items = try other.all("Item")
                    #expect(items.allSatisfy { $0["owner"] != nil } && living == 5000)
                }
                #expect(living == 0)
            }
        }

        private func deleteAndRestoreChain(_ kind: StoreKind) throws {
            let model = ModelBuilder().entity("Node", class: Counted.self)
                .link(.init("Node", "next", .one, .cascadeDeleteRule), .init("Node", "previous", .one))
            try kind.run(model) { scene in
                let context = scene.context
                let head = (1..<10_000).reduce(context.add("Node")) { next, _ in
                    context.add("Node", nil, ["next": next])
                }
                try context.save()
                context.undoManager = UndoManager()
                context.delete(head)
                try context.save()
                context.undo()
                try context.save()
                #expect(try scene.elsewhere { try $0.all("Node", where: "next != nil").count } == 9_999)
                context.redo()
                try context.save()
                #expect(try context.all("Node").isEmpty)
            }
        }

        private func buildAndDeleteChain(_ kind: StoreKind, _ hasInverse: Bool) throws {
            let next = ModelBuilder.Side("Node", "next", .one, .cascadeDeleteRule)
            let model = ModelBuilder().entity("Node", class: Counted.self)
            try kind.run(hasInverse ? model.link(next, .init("Node", "previous", .one)) : model.link(next, to: "Node"))
            { scene in
                var head: NSManagedObject? = nil
                // A tenth overflows the stack as surely, and spares a debug build minutes.
                let length = kind.way == .direct ? 100_000 : 10_000
                for _ in 0..<length {
                    let node = Counted(context: scene.context)
                    node["next"] = head
                    head = node
                }
                try scene.context.save()
                let id = try #require(head?.objectID)
                // Without an inverse this frees the whole chain, and the cascade has to load it again.
                head = nil
                let holders = hasInverse ? scene.context.levels.count : kind.way == .withUndo ? 1 : 0
                #expect(living == holders * length)
                scene.context.delete(scene.context.object(with: id))
                try scene.context.save()
                #expect(try scene.context.count(for: NSFetchRequest<NSManagedObject>(entityName: "Node")) == 0)
            }
        }
    }
}
