import CoreData

/// An everyday loop whose steps must not get dearer as there are more of them. It has no baseline but itself.
struct Loop {
    /// The most that ten times the steps may cost.
    static let limit: Double = 13

    let name: String
    var steps: Int = 10_000
    var storeType: NSPersistentStore.StoreType = .sqlite
    /// Runs on the context's queue. It sets up that many steps, has the stopwatch time them, and tells whether they
    /// gave the right result.
    let run: (_ steps: Int, NSManagedObjectContext, Stopwatch) throws -> Bool

    /// The best time, in seconds. Each round has a new store.
    func measure(scale: Double, rounds: Int) throws -> Double {
        let stopwatch = Stopwatch()
        for _ in 0..<rounds {
            let isRight = try Store().withContext(type: storeType) { try run(scale.of(steps), $0, stopwatch) }
            guard isRight else { fatalError("\(name): the result is wrong.") }
        }
        return stopwatch.best
    }
}
