import CoreData
import Testing

extension Behaviour {
    @Suite struct AsynchronousFetches {
        private struct Outcome: Equatable {
            var names: [String]?
            var code: Int?
            var completedUnits: Int64?
        }

        @Test(arguments: StoreKind.allCases) func resultsArriveLater(kind: StoreKind) async throws {
            let outcome = try await fetch(kind) { _, result in
                #expect(result.finalResult == nil && result.progress?.totalUnitCount == 10)
            }
            #expect(outcome == Outcome(names: ["a", "b", "c"], completedUnits: 3))
        }

        @Test(arguments: StoreKind.allCases, [false, true])
        func changesMadeMeanwhileCount(kind: StoreKind, saves: Bool) async throws {
            let outcome = try await fetch(kind) { context, _ in
                context.delete(try context.one("Item", "b"))
                if saves { try context.save() }
            }
            #expect(outcome == Outcome(names: ["a", "c"], completedUnits: 2))
        }

        @Test(arguments: StoreKind.allCases) func aSaveAfterTheRowsWereReadCounts(kind: StoreKind) async throws {
            let outcome = try await fetch(kind) { context, _ in
                Thread.sleep(forTimeInterval: 0.05)
                try context.one("Item", "b")["name"] = "renamed"
                context.add("Item", "d")
                try context.save()
            }
            #expect(outcome == Outcome(names: ["a", "renamed", "c", "d"], completedUnits: 4))
        }

        @Test(arguments: StoreKind.allCases) func aCancelledFetchEndsWithAnError(kind: StoreKind) async throws {
            #expect(try await fetch(kind) { $1.cancel() } == Outcome(code: 3072, completedUnits: 0))
        }

        @Test(arguments: StoreKind.allCases) func aPlainRequestIsAnsweredAtOnce(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                try scene.addItems()
                let result = try scene.context.execute(NSFetchRequest<NSManagedObject>(entityName: "Item"))
                #expect(
                    (result as? NSAsynchronousFetchResult<NSManagedObject>)?.finalResult?.labels == ["a", "b", "c"])
                let unknown = NSAsynchronousFetchRequest(fetchRequest: NSFetchRequest<NSDictionary>(entityName: "Itm"))
                #expect(try cocoaError { try scene.context.execute(unknown) }.code == 134060)
            }
        }

        /// Starts a fetch of three items, and runs `meanwhile` before the context's queue is free to finish it.
        private func fetch(
            _ kind: StoreKind,
            meanwhile: (NSManagedObjectContext, NSAsynchronousFetchResult<NSManagedObject>) throws -> Void
        ) async throws -> Outcome {
            let scene = try Scene(kind, model: ModelBuilder.items.build())
            defer { withExtendedLifetime(scene) {} }
            let (outcomes, continuation) = AsyncStream.makeStream(of: Outcome.self)
            let items = NSFetchRequest<NSManagedObject>(entityName: "Item")
            let request = NSAsynchronousFetchRequest(fetchRequest: items) { result in
                continuation.yield(
                    Outcome(
                        names: result.finalResult?.labels, code: result.operationError.map { ($0 as NSError).code },
                        completedUnits: result.progress?.completedUnitCount))
            }
            request.estimatedResultCount = 10
            try scene.context.performAndWait {
                try scene.addItems()
                let result = try scene.context.execute(request) as? NSAsynchronousFetchResult<NSManagedObject>
                try meanwhile(scene.context, try #require(result))
            }
            return try #require(await outcomes.first { _ in true })
        }
    }
}
