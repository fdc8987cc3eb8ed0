import CoreData
import OpenCoreDataTestSupport
import Testing

/// Random trees of main and private contexts get random blocks, which wait for relatives above or below them.
@Suite struct RandomQueueTests {
    @Test func everyBlockFinishesAndEveryInsertIsStored() async {
        let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
            for seed in 0..<Rounds.times(25) { try await RandomQueueTests.play(seed: UInt64(seed)) }
        }
        let complaints = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(!complaints.contains("Fatal error") && !complaints.contains("ThreadSanitizer"), "\(complaints)")
    }

    private enum Action: CaseIterable {
        case fetch, insert, edit, save, insertAndSave, obtainIDs
    }

    private static func play(seed: UInt64) async throws {
        var random = SeededGenerator(seed: seed)
        var contexts = [try WatchedProcess().makeRoot(random.chance(0.3) ? .mainQueue : .privateQueue)]
        for _ in 0..<2 + random.below(6) {
            contexts.append(random.pick(contexts).makeChild(random.chance(0.25) ? .mainQueue : .privateQueue))
        }
        for context in contexts {
            context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
            context.automaticallyMergesChangesFromParent = random.chance(0.5)
        }
        let group = DispatchGroup()
        var inserted = 0
        for _ in 0..<60 {
            // A chain goes only up or only down. Going both ways could reach a sibling, which is the app's own cycle.
            let (goesUp, start) = (random.chance(0.5), random.pick(contexts))
            var chain = [start]
            while random.chance(0.55), let last = chain.last {
                let relatives = goesUp ? last.levels : contexts.filter { $0.levels.contains(last) }
                chain.append(random.pick(relatives))
            }
            let steps = chain.map { (context: $0, action: random.pick(Action.allCases)) }
            inserted += steps.count { [.insert, .insertAndSave].contains($0.action) }
            group.enter()
            @Sendable func run() {
                #expect(throws: Never.self, "Seed \(seed)") { try perform(steps[...]) }
                group.leave()
            }
            if random.chance(0.7) { start.enqueue(run) } else { DispatchQueue.global().async(execute: run) }
        }
        await group.finished()
        for context in contexts.reversed() { try await context.perform { try context.save() } }
        let root = contexts[0]
        #expect(await root.perform { root.itemCount } == inserted, "Seed \(seed)")
    }

    private static func perform(_ steps: ArraySlice<(context: NSManagedObjectContext, action: Action)>) throws {
        guard let (context, action) = steps.first else { return }
        try context.performAndWait {
            switch action {
            case .fetch: _ = try context.all("Item")
            case .insert, .insertAndSave: context.add("Item", "new")
            case .edit: try context.all("Item").first?["rank"] = steps.count
            case .obtainIDs: try context.obtainPermanentIDs(for: Array(context.insertedObjects))
            case .save: break
            }
            try perform(steps.dropFirst())
            if [.save, .insertAndSave].contains(action) { try context.save() }
        }
    }
}
