import CoreData

extension Workload {
    static var serverInsert: Workload {
        Workload(name: "postgres-insert", limit: 2, usesServer: true) { scale in
            let count = scale.of(rows / 50) * 50
            return (
                { stopwatch in
                    let store = try ServerStore()
                    let connection = ServerConnection(store.url)
                    stopwatch.time { connection.insert((0..<count).map(RawRecord.init)) }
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
        Workload(name: "postgres-fetch", limit: 2, usesServer: true) { scale in
            let store = try ServerStore(records: scale.of(rows / 50) * 50)
            return (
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
