import CoreData

extension Workload {
    private final class Listener: NSObject, NSFetchedResultsControllerDelegate {
        var moves: Int = 0

        func controller(
            _ controller: NSFetchedResultsController<NSFetchRequestResult>, didChange anObject: Any,
            at indexPath: IndexPath?, for type: NSFetchedResultsChangeType, newIndexPath: IndexPath?
        ) {
            if type == .move { moves += 1 }
        }
    }

    /// Each edit moves a row, and is saved. The time is that of one.
    static var liveEdit: Workload {
        Workload(name: "live-edit", limit: 1.0 / 1000) { scale in
            let (count, edits) = (scale.of(100_000), 500)
            let original = try Store(records: count)
            return Sides(
                { stopwatch in
                    let statement = RawRecord.selection("ORDER BY ZCODE", in: Database(original.url))
                    return stopwatch.time { Int64(RawRecord.all(from: statement).count + edits) }
                },
                { stopwatch in
                    try Store(copying: original).withContext { context in
                        let (results, listener) = (controller(Record.request(isSorted: true), in: context), Listener())
                        results.delegate = listener
                        try results.performFetch()
                        try stopwatch.time(repeats: edits) {
                            for edit in 0..<edits {
                                let record = results.object(at: IndexPath(row: edit * 7919 % count, section: 0))
                                record.code = (record.code + Int64(count / 3)) % Int64(count)
                                try context.save()
                            }
                        }
                        return Int64((results.sections?.first?.numberOfObjects ?? 0) + listener.moves)
                    }
                }
            )
        }
    }

    /// Another context has changed every row that a results controller shows. The baseline reads the rows again.
    static var merge: Workload {
        Workload(name: "merge") { scale in
            let original = try Store(records: scale.of(10_000))
            return Sides(
                { stopwatch in
                    let statement = RawRecord.selection("ORDER BY ZCODE", in: Database(original.url))
                    return stopwatch.time { RawRecord.all(from: statement).reduce(0) { $0 &+ $1.checksum &+ 1 } }
                },
                { stopwatch in
                    try Store(copying: original).withContext { context in
                        let (results, listener) = (controller(Record.request(isSorted: true), in: context), Listener())
                        results.delegate = listener
                        try results.performFetch()
                        let (shown, other) = (results.fetchedObjects ?? [], NSManagedObjectContext(.privateQueue))
                        _ = shown.map(\.checksum)
                        other.persistentStoreCoordinator = context.persistentStoreCoordinator
                        nonisolated(unsafe) var saved: [Notification] = []
                        let observer = NotificationCenter.default.addObserver(
                            forName: .NSManagedObjectContextDidSave, object: other, queue: nil
                        ) {
                            saved.append($0)
                        }
                        defer { NotificationCenter.default.removeObserver(observer) }
                        try other.performAndWait {
                            for record in try other.fetch(Record.request()) { record.first += 1 }
                            try other.save()
                        }
                        return stopwatch.time {
                            saved.forEach(context.mergeChanges(fromContextDidSave:))
                            return withExtendedLifetime((results, listener)) { shown.reduce(0) { $0 &+ $1.checksum } }
                        }
                    }
                })
        }
    }

    static var firstRowsOfController: Workload {
        firstRows("first-rows-controller", limit: 1.5) { request, context in
            let results = controller(request, in: context)
            try results.performFetch()
            return (0..<50).map { results.object(at: IndexPath(row: $0, section: 0)) }
        }
    }

    static var firstRowsOfFetch: Workload {
        firstRows("first-rows-fetch", limit: 3) { request, context in Array(try context.fetch(request).prefix(50)) }
    }

    private static func firstRows(
        _ name: String, limit: Double,
        product: @escaping (NSFetchRequest<Record>, NSManagedObjectContext) throws -> [Record]
    ) -> Workload {
        reading(name, limit: limit, store: { try Store(records: $0.of(1_000_000)) }) { database, _ in
            let scan = Statement("SELECT Z_PK FROM ZRECORD ORDER BY ZCODE", in: database)
            var keys: [Int64] = []
            while scan.step() { keys.append(scan.integer(0)) }
            let statement = RawRecord.selection("WHERE Z_PK = ?", in: database)
            return keys.prefix(50).reduce(0) { sum, key in
                statement.bind(key, 1)
                return sum &+ RawRecord.all(from: statement)[0].checksum
            }
        } product: { context, _ in
            let request = Record.request(isSorted: true)
            request.fetchBatchSize = 50
            return try product(request, context).reduce(0) { $0 &+ $1.checksum }
        }
    }

    private static func controller(_ request: NSFetchRequest<Record>, in context: NSManagedObjectContext)
        -> NSFetchedResultsController<Record>
    {
        NSFetchedResultsController(
            fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: nil, cacheName: nil)
    }
}
