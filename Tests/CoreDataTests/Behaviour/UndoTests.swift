import CoreData
import Testing

extension Scene {
    /// Gives the context an undo manager whose steps are made by `step`.
    @discardableResult
    fileprivate func startUndo() -> UndoManager {
        let manager = UndoManager()
        manager.groupsByEvent = false
        context.undoManager = manager
        return manager
    }

    fileprivate func step(_ body: () throws -> Void) rethrows {
        context.undoManager?.beginUndoGrouping()
        try body()
        context.undoManager?.endUndoGrouping()
    }

    /// The owner "o" with the items "c", "a" and "b", all as faults.
    fileprivate func makeFamily() throws -> NSManagedObject {
        let owner = context.add("Owner", "o")
        for (rank, name) in ["c", "a", "b"].enumerated() { context.add("Item", name, ["owner": owner, "rank": rank]) }
        try reopen()
        return try context.one("Owner", "o")
    }
}

extension Behaviour {
    @Suite struct Undo {
        @Test(
            "A saved cascade comes back", arguments: StoreKind.allCases,
            [NSDeleteRule.nullifyDeleteRule, .cascadeDeleteRule, .noActionDeleteRule])
        func savedCascade(kind: StoreKind, inverseRule: NSDeleteRule) throws {
            let model = ModelBuilder.items.link(
                .init("Owner", "items", .ordered, .cascadeDeleteRule), .init("Item", "owner", .one, inverseRule))
            try kind.run(model) { scene in
                let (context, owner) = (scene.context, try scene.makeFamily())
                let id = owner.objectID
                scene.startUndo()
                scene.step { context.delete(owner) }
                for _ in 0..<2 {
                    try context.save()
                    #expect(try scene.elsewhere { try $0.all("Item").isEmpty })
                    #expect(owner.managedObjectContext == nil)
                    let newcomer = try scene.elsewhere { $0.add("Owner", "new") }
                    #expect(newcomer.objectID != id)
                    context.undo()
                    let fetched = try context.one("Owner", "o")
                    #expect(fetched === owner && owner.isInserted && owner.objectID == id)
                    try context.save()
                    try scene.elsewhere { other throws in
                        #expect(try other.existingObject(with: id).labels("items") == ["c", "a", "b"])
                        #expect(
                            try other.all("Item", where: "owner.name == 'o'", by: "rank").labels == ["c", "a", "b"])
                    }
                    context.redo()
                }
                context.undo()
                try scene.reopen()
                #expect(try context.one("Owner", "o").labels("items") == ["c", "a", "b"])
            }
        }

        @Test(arguments: StoreKind.allCases, [false, true])
        func linksThatNoRuleBrokeComeBack(kind: StoreKind, propagates: Bool) throws {
            let model = ModelBuilder.items
                .link(.init("Owner", "items", .ordered), .init("Item", "owner", .one, .noActionDeleteRule))
                .link(.init("Owner", "picks", .ordered), to: "Item")
            try kind.run(model) { scene in
                let owner = try scene.makeFamily()
                owner["picks"] = NSOrderedSet(array: try scene.context.all("Item"))
                try scene.reopen()
                scene.context.propagatesDeletesAtEndOfEvent = propagates
                scene.startUndo()
                try scene.step { scene.context.delete(try scene.context.one("Item", "a")) }
                try scene.context.save()
                scene.context.undo()
                try scene.reopen()
                let restored = try scene.context.one("Owner", "o")
                #expect(restored.labels("items") == ["c", "a", "b"] && restored.labels("picks") == ["a", "b", "c"])
            }
        }

        @Test(arguments: StoreKind.allCases, [false, true])
        func everyKindOfValueComesBack(kind: StoreKind, deletes: Bool) throws {
            let large = Data(repeating: 7, count: 2_000_000)
            let model = ModelBuilder().attribute("Item", "list", .transformable)
                .attribute("Item", "note", .string) { $0.isTransient = true }
                .attribute("Item", "file", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
            try kind.run(model) { scene in
                scene.context.add("Item", "a", ["list": ["x"], "file": large])
                try scene.reopen()
                let item = try scene.context.one("Item", "a")
                item["note"] = "old"
                scene.startUndo()
                scene.step {
                    if deletes { return scene.context.delete(item) }
                    item.setValuesForKeys(["list": ["y"], "note": "new", "file": Data([1])])
                    item.willChangeValue(forKey: "name")
                    item.setPrimitiveValue("b", forKey: "name")
                    item.didChangeValue(forKey: "name")
                }
                try scene.context.save()
                scene.context.undo()
                scene.context.redo()
                #expect(deletes ? item.isDeleted : item["list"] as? [String] == ["y"] && item.label == "b")
                scene.context.undo()
                #expect(item["note"] as? String == "old")
                try scene.reopen()
                let stored = try scene.context.one("Item", "a")
                #expect(stored["list"] as? [String] == ["x"] && stored["file"] as? Data == large)
            }
        }

        @Test(arguments: StoreKind.allCases) func observersAndObjectsAreTold(kind: StoreKind) throws {
            try kind.run(Probe.model) { scene in
                let owner = try #require(try scene.makeFamily() as? Probe)
                scene.startUndo()
                scene.step { scene.context.add("Item", "d", ["owner": owner]) }
                let item = try #require(try scene.context.one("Item", "d") as? Probe)
                let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: scene.context)
                _ = (owner.takeCalls(), item.takeCalls())
                scene.context.undo()
                #expect(log.take() == [[NSDeletedObjectsKey: ["d"], NSUpdatedObjectsKey: ["o"]]])
                scene.context.redo()
                #expect(log.take() == [[NSInsertedObjectsKey: ["d"], NSUpdatedObjectsKey: ["o"]]])
                #expect(owner.takeCalls() == ["awake 8", "awake 8"] && item.takeCalls() == ["awake 2", "awake 4"])
            }
        }

        @Test(arguments: StoreKind.allCases) func unrecordedChangesStayAndInversesAgree(kind: StoreKind) throws {
            try kind.run(.owners(.ordered)) { scene in
                let (context, owner) = (scene.context, try scene.makeFamily())
                let (item, second, third) = (try context.one("Item", "a"), context.add("Owner"), context.add("Owner"))
                let manager = scene.startUndo()
                scene.step { item["owner"] = second }
                manager.disableUndoRegistration()
                item.setValuesForKeys(["owner": third, "rank": 9])
                context.processPendingChanges()
                manager.enableUndoRegistration()
                context.undo()
                #expect(owner.labels("items") == ["c", "a", "b"] && third.labels("items") == [])
                #expect(item["rank"] as? Int == 9 && !manager.canUndo)
            }
        }

        @Test(arguments: StoreKind.allCases) func whatAnotherWriterDidIsNotUndone(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let (context, _) = (scene.context, try scene.makeFamily())
                let (item, doomed) = (try context.one("Item", "a"), try context.one("Item", "b"))
                let manager = scene.startUndo()
                context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                scene.step { for object in [item, doomed] { object["name"] = "mine" } }
                try scene.elsewhere {
                    try $0.one("Item", "a")["rank"] = 9
                    $0.delete(try $0.one("Item", "b"))
                }
                NSManagedObjectContext.mergeChanges(
                    fromRemoteContextSave: [NSDeletedObjectsKey: [doomed.objectID]], into: [context])
                try context.save()
                #expect(manager.undoCount == 1)
                context.undo()
                try scene.reopen()
                #expect(try context.one("Owner", "o").labels("items") == ["a", "c"])
                #expect(try context.one("Item", "a")["rank"] as? Int == 9)
            }
        }

        @Test(arguments: StoreKind.allCases) func aFaultMadeForAGoneObjectGivesWay(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let owner = try scene.makeFamily()
                scene.startUndo()
                scene.step { scene.context.delete(owner) }
                try scene.context.save()
                #expect(scene.context.object(with: owner.objectID).label == "nil")
                scene.context.undo()
                #expect(scene.context.object(with: owner.objectID) === owner)
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == ["a", "b", "c"])
            }
        }

        @Test(arguments: StoreKind.allCases) func aRestoredRowStillConflictsWithOldCopies(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                try scene.makeFamily()["name"] = "stale"
                try scene.elsewhere { other throws in
                    let owner = try other.one("Owner", "o")
                    owner["name"] = "newer"
                    try other.save()
                    other.undoManager = UndoManager()
                    other.delete(owner)
                    try other.save()
                    other.undo()
                }
                #expect(try scene.context.failedSave().code == NSManagedObjectMergeError)
            }
        }

        @Test(arguments: [false, true]) func rollbackAndResetEmptyTheStacks(resets: Bool) throws {
            try StoreKind.inMemory.run(.items) { scene in
                #expect(scene.context.undoManager == nil)
                let manager = scene.startUndo()
                for name in ["a", "b"] { scene.step { scene.context.add("Item", name) } }
                scene.context.undo()
                if resets { scene.context.reset() } else { scene.context.rollback() }
                #expect(!manager.canUndo && !manager.canRedo)
            }
        }

        @Test func anOutermostBlockIsOneStep() async throws {
            let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
            let context = scene.context
            context.performAndWait { context.undoManager = UndoManager() }
            await context.perform { _ = context.add("Item", "a") }
            try await context.perform {
                context.performAndWait { _ = context.add("Item", "b") }
                try context.save()
                context.add("Item", "c")
            }
            context.performAndWait { _ = context.add("Item", "d") }
            context.performAndWait { _ = context.add("Item", "e") }
            for expected in [["a", "b", "c", "d"], ["a", "b", "c"], ["a"], []] {
                context.performAndWait(context.undo)
                #expect(try context.performAndWait { try context.all("Item").labels } == expected)
            }
        }

        @MainActor @Test func aTurnOfTheMainQueueIsOneStep() async throws {
            let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
            let context = NSManagedObjectContext(.mainQueue)
            context.persistentStoreCoordinator = scene.coordinator
            context.undoManager = UndoManager()
            for name in ["a", "b"] {
                context.performAndWait { _ = context.add("Item", name) }
                context.add("Item", name)
                await withCheckedContinuation { continuation in DispatchQueue.main.async { continuation.resume() } }
            }
            context.undo()
            #expect(try context.all("Item").labels == ["a", "a"])
        }

        @Test func anObjectDeletedHereAndElsewhereComesBackOnce() throws {
            try StoreKind.sqlite.run(.items) { scene in
                let item = scene.context.add("Item", "a")
                try scene.context.save()
                let id = item.objectID
                scene.startUndo()
                scene.step { scene.context.delete(item) }
                try scene.elsewhere { $0.delete($0.object(with: id)) }
                NSManagedObjectContext.mergeChanges(
                    fromRemoteContextSave: [NSDeletedObjectsKey: [id]], into: [scene.context])
                scene.context.undo()
                try scene.reopen()
                #expect(try scene.context.all("Item").labels == ["a"])
            }
        }

        @Test func theManagerDoesNotKeepTheContextAlive() throws {
            let manager = UndoManager()
            weak var context: NSManagedObjectContext?
            try StoreKind.inMemory.run(.owners()) { scene in
                context = scene.context
                scene.context.undoManager = manager
                scene.context.add("Item", "a", ["owner": scene.context.add("Owner")])
            }
            #expect(context == nil && manager.undoCount == 1)
        }
    }
}
