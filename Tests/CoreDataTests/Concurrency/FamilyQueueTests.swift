import CoreData
import Synchronization
import Testing

@Suite(.endsEventually) struct FamilyQueueTests {
    @MainActor @Test("Main fetches while its child and its parent save", arguments: StoreKind.allCases)
    func noDeadlock(kind: StoreKind) async throws {
        let scene = try Scene(kind, model: ModelBuilder.owners().build())
        let root = scene.context
        let main = root.makeChild(.mainQueue)
        let worker = main.makeChild()
        worker.automaticallyMergesChangesFromParent = true
        // A common observer, which would wait for main while main waits for the root.
        let token = NotificationCenter.default.addObserver(
            forName: .NSManagedObjectContextDidSave, object: root, queue: nil
        ) {
            main.mergeChanges(fromContextDidSave: $0)
        }
        defer { NotificationCenter.default.removeObserver(token) }
        @Sendable nonisolated func queueSave() { root.perform { #expect(throws: Never.self) { try root.save() } } }
        let rounds = 60
        let importing = Task.detached {
            for round in 0..<rounds {
                try await worker.perform {
                    let owner = try worker.all("Owner").first ?? worker.add("Owner", "o")
                    worker.add("Item", "i", ["rank": round, "owner": owner])
                    try worker.save()
                }
                try await main.perform { try main.save() }
                queueSave()
            }
        }
        var items: [NSManagedObject] = []
        while items.count < rounds {
            let fetched = try main.all("Item", where: "owner.name == 'o'", by: "rank")
            try #require(fetched.starts(with: items, by: ===), "Each object keeps its one instance.")
            try #require(fetched.map { $0["rank"] as? Int } == Array(0..<fetched.count))
            items = fetched
            try await Task.sleep(for: .microseconds(200))
        }
        try await importing.value
        await root.perform {}
        #expect(try scene.elsewhere { try $0.one("Owner", "o").labels("items").count } == rounds)
    }

    /// The merge is queued first, and needs the ancestors that the waiting thread holds.
    @MainActor @Test(arguments: [false, true], [1, 2, 3])
    func anAncestorCanWaitForAChildThatIsAboutToMerge(isMain: Bool, depth: Int) throws {
        let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
        let root = isMain ? scene.context.makeChild(.mainQueue) : scene.context
        let levels = Array(sequence(first: root) { $0.makeChild() }.prefix(depth + 1).dropFirst())
        for level in levels { level.automaticallyMergesChangesFromParent = true }
        try root.performAndWait {
            let item = root.add("Item", "a", ["rank": 0])
            try root.save()
            let id = item.objectID
            let copies = levels.map { level in level.performAndWait { level.object(with: id) } }
            for rank in 1...20 {
                item["rank"] = rank
                try root.save()
                if rank.isMultiple(of: 2) { levels.last?.performAndWait { _ = try? levels.last?.all("Item") } }
                for (level, copy) in zip(levels, copies) {
                    #expect(level.performAndWait { copy["rank"] as? Int } == rank)
                }
                levels[0].performAndWait { levels.last?.performAndWait {} }
            }
        }
    }

    @Test(arguments: [[true], [false, true], [true, false]])
    func aPrivateAncestorCanWaitForAMainChildThatIsAboutToMerge(areMain: [Bool]) async throws {
        let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
        let root = scene.context
        let levels = areMain.reduce(into: [root]) {
            $0.append($0[$0.count - 1].makeChild($1 ? .mainQueue : .privateQueue))
        }
        .dropFirst()
        for level in levels { level.automaticallyMergesChangesFromParent = true }
        try await root.perform {
            let item = root.add("Item", "a", ["rank": 0])
            try root.save()
            let id = item.objectID
            let copies = levels.map { level in level.performAndWait { level.object(with: id) } }
            for rank in 1...20 {
                item["rank"] = rank
                try root.save()
                for (level, copy) in zip(levels, copies) {
                    #expect(level.performAndWait { copy["rank"] as? Int } == rank)
                }
            }
        }
    }

    @MainActor @Test(arguments: [false, true]) func aMergeDoesNotSplitTheUndoStepOfItsLender(isMain: Bool) throws {
        let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
        let parent = isMain ? scene.context.makeChild(.mainQueue) : scene.context
        let child = parent.makeChild()
        try parent.performAndWait {
            let item = parent.add("Item", "a", ["rank": 0])
            try parent.save()
            parent.undoManager = UndoManager()
            child.automaticallyMergesChangesFromParent = true
            item["rank"] = 1
            try parent.save()
            child.performAndWait {}
            item["rank"] = 2
            parent.undo()
            #expect(item["rank"] as? Int == 0)
        }
    }

    @Test func aQueueIsNotLentToAnotherBlockOfTheApp() throws {
        let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
        let parent = scene.context.makeChild()
        let child = parent.makeChild()
        let (hasBegun, isAsking) = (DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
        let order = Mutex<[String]>([])
        child.perform {
            isAsking.wait()
            Thread.sleep(forTimeInterval: 0.1)
        }
        parent.perform {
            order.withLock { $0.append("begin") }
            hasBegun.signal()
            child.performAndWait {}
            order.withLock { $0.append("end") }
        }
        hasBegun.wait()
        scene.context.performAndWait {
            isAsking.signal()
            parent.performAndWait { order.withLock { $0.append("other") } }
        }
        let seen = order.withLock { $0 }
        #expect(seen == ["begin", "end", "other"])
    }
}
