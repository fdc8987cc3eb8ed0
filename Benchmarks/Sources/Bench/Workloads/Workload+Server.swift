import CoreData

extension Workload {
    static var serverInsert: Workload {
        Workload(name: "postgres-insert", limit: 2, isOnWall: true) { scale in
            let count = scale.of(rows / 50) * 50
            return Sides(
                { stopwatch in
                    let store = try ServerStore()
                    let connection = ServerConnection(store.url)
                    stopwatch.time { connection.insert((0..<count).map { RawRecord($0) }) }
                    return store.checksum
                },
                { stopwatch in
                    let store = try ServerStore()
                    try Store.withContext(at: store.url) { context in
                        try stopwatch.time {
                            for number in 0..<count { Record(context: context).fill(number) }
                            try context.save()
                        }
                    }
                    return store.checksum
                }
            )
        }
    }

    static var serverFetch: Workload {
        Workload(name: "postgres-fetch", limit: 2, isOnWall: true) { scale in
            let store = try ServerStore(records: scale.of(rows / 50) * 50)
            return Sides(
                { stopwatch in
                    let connection = ServerConnection(store.url)
                    return stopwatch.time { connection.records().reduce(0) { $0 &+ $1.checksum } }
                },
                { stopwatch in
                    try Store.withContext(at: store.url) { context in
                        try stopwatch.time { try context.fetch(Record.request()).reduce(0) { $0 &+ $1.checksum } }
                    }
                }
            )
        }
    }

    /// The first 20 of 500,000 rows, against the product on SQLite.
    static var serverSearches: [Workload] {
        Search.allCases.map { search in
            Workload(name: "postgres-\(search.rawValue)", limit: 3, allowance: 0.02, isOnWall: true) { scale in
                let count = scale.of(10_000) * 50
                let (file, server) = (try Store(records: count), try ServerStore(records: count))
                func side(_ url: @escaping () -> URL) -> Side {
                    { stopwatch in
                        try Store.withContext(at: url()) { context in try stopwatch.time { try search.run(in: context) }
                        }
                    }
                }
                return Sides(side { file.url }, side { server.url })
            }
        }
    }

    /// 20 threads make 100 saves in all. Each save writes ten of the same 20 unique keys, in an order of its own.
    static var serverWriters: Workload {
        func write(to url: URL, timedBy stopwatch: Stopwatch) throws -> Int64 {
            try Store.withContext(at: url, options: [:]) { first in
                let (coordinator, writers) = (first.persistentStoreCoordinator, DispatchGroup())
                stopwatch.time {
                    for writer in 0..<20 {
                        let context = NSManagedObjectContext(.privateQueue)
                        (context.persistentStoreCoordinator, context.mergePolicy) = (
                            coordinator, NSMergePolicy.mergeByPropertyObjectTrump
                        )
                        writers.enter()
                        Thread.detachNewThread {
                            defer { writers.leave() }
                            for save in 0..<5 { context.performAndWait { upsert(writer * 5 + save, in: context) } }
                        }
                    }
                    writers.wait()
                }
                return Int64(try first.count(for: NSFetchRequest<NSManagedObject>(entityName: "Token")))
            }
        }
        @Sendable func upsert(_ number: Int, in context: NSManagedObjectContext) {
            for step in 0..<10 {
                let token = NSEntityDescription.insertNewObject(forEntityName: "Token", into: context)
                token.setValuesForKeys([
                    "name": "key \((number + step * [1, 3, 7, 19][number % 4]) % 20)", "value": number,
                ])
            }
            do { try context.save() } catch { fatalError(error.localizedDescription) }
            context.reset()
        }
        return Workload(name: "postgres-writers", allowance: 1, isOnWall: true) { _ in
            Sides(
                { stopwatch in try withExtendedLifetime(Store()) { try write(to: $0.url, timedBy: stopwatch) } },
                { stopwatch in try withExtendedLifetime(ServerStore()) { try write(to: $0.url, timedBy: stopwatch) } })
        }
    }
}

/// Fetches with a limit, which a server cannot answer by itself as SQLite does.
enum Search: String, CaseIterable {
    case contains, like, arithmetic
    case rare = "contains-rare"
    case sort = "localized-sort"

    func run(in context: NSManagedObjectContext) throws -> Int64 {
        let request = Record.request()
        request.fetchLimit = 20
        switch self {
        case .contains: request.predicate = NSPredicate(format: "name CONTAINS[cd] 'NÚMBER 100001'")
        case .rare: request.predicate = NSPredicate(format: "name CONTAINS[cd] 'nowhere'")
        case .like: request.predicate = NSPredicate(format: "name LIKE 'text*1?7'")
        case .arithmetic: request.predicate = NSPredicate(format: "second * 2 + 1 == 999")
        case .sort:
            request.sortDescriptors = [
                NSSortDescriptor(
                    key: "name", ascending: true, selector: #selector(NSString.localizedStandardCompare(_:)))
            ]
        }
        return try context.fetch(request).reduce(0) { $0 &+ $1.checksum }
    }
}

/// Processes that each insert one record to a save, for a few seconds.
enum Savers {
    static let name: String = "postgres-saves"
    private static let seconds: Int = 3

    static func savesPerSecond(processes: Int) throws -> Int {
        let store = try ServerStore()
        let children = try (0..<processes).map { _ in
            try Process.run(
                Bundle.main.bundleURL.appendingPathComponent("Bench"), arguments: ["--save", store.url.absoluteString])
        }
        for child in children { child.waitUntilExit() }
        guard children.allSatisfy({ $0.terminationStatus == 0 }) else { fatalError("A process failed to save.") }
        return ServerConnection(store.url).records().count / seconds
    }

    static func save(to url: URL) throws {
        try Store.withContext(at: url) { context in
            let end = ContinuousClock.now + .seconds(seconds)
            while ContinuousClock.now < end {
                Record(context: context).fill(0)
                try context.save()
            }
        }
    }
}
