import CoreData

extension Workload {
    static let rows: Int = 200_000

    /// Work that changes the records. Each round gets a copy of the store, and is judged by what that then holds.
    static func writing(
        _ name: String, limit: Double, startsEmpty: Bool = false, baseline: @escaping (Database, Int) -> Void,
        product: @escaping (NSManagedObjectContext, Int) throws -> Void
    ) -> Workload {
        Workload(name: name, limit: limit) { scale in
            let count = scale.of(rows)
            let original = try Store(records: startsEmpty ? 0 : count)
            return (
                { stopwatch in
                    let store = try Store(copying: original)
                    let database = Database(store.url)
                    stopwatch.time { baseline(database, count) }
                    return store.checksum
                },
                { stopwatch in
                    let store = try Store(copying: original)
                    try store.withContext { context in try stopwatch.time { try product(context, count) } }
                    return store.checksum
                }
            )
        }
    }

    /// Work that only reads, and gives its own checksum.
    static func reading(
        _ name: String, limit: Double, store make: @escaping (Double) throws -> Store,
        baseline: @escaping (Database, Double) -> Int64,
        product: @escaping (NSManagedObjectContext, Double) throws -> Int64
    ) -> Workload {
        Workload(name: name, limit: limit) { scale in
            let store = try make(scale)
            return (
                { stopwatch in
                    let database = Database(store.url)
                    return stopwatch.time { baseline(database, scale) }
                },
                { stopwatch in try store.withContext { context in try stopwatch.time { try product(context, scale) } } }
            )
        }
    }

    static var create: Workload {
        writing("create", limit: 1.8, startsEmpty: true) { database, count in
            RawRecord.insert((0..<count).map(RawRecord.init), into: database)
        } product: { context, count in
            for number in 0..<count { Record(context: context).fill(number) }
            try context.save()
        }
    }

    static var fetch: Workload {
        reading("fetch", limit: 1.8, store: { try Store(records: $0.of(rows)) }) { database, _ in
            RawRecord.all(from: RawRecord.selection(in: database)).reduce(0) { $0 &+ $1.checksum }
        } product: { context, _ in
            try context.fetch(Record.request()).reduce(0) { $0 &+ $1.checksum }
        }
    }

    static var update: Workload {
        func change(_ record: some RecordValues) {
            record.first += 1
            record.note = Sample.text(Int(record.code) + 9)
        }
        return writing("update", limit: 2.2) { database, count in
            let records = RawRecord.all(from: RawRecord.selection("WHERE ZCODE < \(count / 10)", in: database))
            records.forEach(change)
            let statement = Statement(
                "UPDATE ZRECORD SET ZFIRST = ?, ZNOTE = ?, Z_OPT = Z_OPT + 1 WHERE Z_PK = ?", in: database)
            database.transaction {
                for record in records {
                    statement.bind(record.first, 1)
                    statement.bind(record.note, 2)
                    statement.bind(record.key, 3)
                    statement.step()
                }
            }
        } product: { context, count in
            try context.fetch(Record.request(NSPredicate(format: "code < %d", count / 10))).forEach(change)
            try context.save()
        }
    }

    static var lookUp: Workload {
        func codes(_ scale: Double) -> some Sequence<Int64> {
            (0..<scale.of(10_000)).lazy.map { Int64($0 * 7919 % scale.of(rows)) }
        }
        return reading("look-up", limit: 4, store: { try Store(records: $0.of(rows)) }) { database, scale in
            let statement = RawRecord.selection("WHERE ZCODE = ?", in: database)
            return codes(scale).reduce(0) { sum, code in
                statement.bind(code, 1)
                return sum &+ RawRecord.all(from: statement)[0].checksum
            }
        } product: { context, scale in
            try codes(scale).reduce(0) { sum, code in
                try sum &+ context.fetch(Record.request(NSPredicate(format: "code == %lld", code)))[0].checksum
            }
        }
    }

    /// The baseline is the product itself, with a tenth of the objects.
    static var findOrCreate: Workload {
        Workload(name: "find-or-create", limit: 12) { scale in
            func side(_ count: Int) -> Side {
                { stopwatch in
                    try Store().withContext { context in
                        try stopwatch.time {
                            // Every second code has been seen before.
                            for number in (0..<2 * count).lazy.map({ $0.isMultiple(of: 2) ? $0 / 2 : $0 / 4 }) {
                                let request = Record.request(NSPredicate(format: "code == %d", number))
                                request.fetchLimit = 1
                                if try context.fetch(request).isEmpty { Record(context: context).fill(number) }
                            }
                        }
                        return Int64(context.insertedObjects.count - count)
                    }
                }
            }
            return (side(scale.of(10_000)), side(scale.of(100_000)))
        }
    }
}
