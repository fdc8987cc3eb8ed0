import CoreData

extension Workload {
    static let rows: Int = 200_000

    /// Work that changes the records. Each round gets a copy of the store, and is judged by what that then holds.
    static func writing<Object, Raw>(
        _ name: String, on shape: Shape<Object, Raw> = Shape<Record, RawRecord>(), limit: Double,
        startsEmpty: Bool = false,
        baseline: @escaping (Database, Int) -> Void, product: @escaping (NSManagedObjectContext, Int) throws -> Void
    ) -> Workload {
        Workload(name: name + shape.suffix, limit: limit) { scale in
            let count = scale.of(shape.rows)
            let original = try shape.store(rows: startsEmpty ? 0 : count)
            func raw(isTuned: Bool) -> Side {
                { stopwatch in
                    let store = try Store(copying: original)
                    let database = Database(store.url, isTuned: isTuned)
                    stopwatch.time { baseline(database, count) }
                    return Raw.checksum(of: store)
                }
            }
            return Sides(
                raw(isTuned: false),
                { stopwatch in
                    let store = try Store(copying: original)
                    try store.withContext { context in try stopwatch.time { try product(context, count) } }
                    return Raw.checksum(of: store)
                }, tuned: raw(isTuned: true))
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
            func raw(isTuned: Bool) -> Side {
                { stopwatch in
                    let database = Database(store.url, isTuned: isTuned)
                    return stopwatch.time { baseline(database, scale) }
                }
            }
            return Sides(
                raw(isTuned: false),
                { stopwatch in try store.withContext { context in try stopwatch.time { try product(context, scale) } }
                },
                tuned: raw(isTuned: true))
        }
    }

    /// The baseline is the product itself: as many look-ups of saved objects, and then the same creations.
    static var findOrCreate: Workload {
        Workload(name: "find-or-create", limit: 1) { scale in
            let count = scale.of(100_000)
            let (empty, full) = (try Store(), try Store(records: count))
            // Every second code has been seen before.
            let codes = (0..<2 * count).lazy.map { $0.isMultiple(of: 2) ? $0 / 2 : $0 / 4 }
            func isMissing(_ code: Int, in context: NSManagedObjectContext) throws -> Bool {
                let request = Record.request(NSPredicate(format: "code == %d", code))
                request.fetchLimit = 1
                return try context.fetch(request).isEmpty
            }
            func side(on store: Store, _ work: @escaping (NSManagedObjectContext) throws -> Void) -> Side {
                { stopwatch in
                    try store.withContext { context in
                        try stopwatch.time { try work(context) }
                        return Int64(context.insertedObjects.count)
                    }
                }
            }
            return Sides(
                side(on: full) { context in
                    for code in codes { _ = try isMissing(code, in: context) }
                    for code in 0..<count { Record(context: context).fill(code) }
                },
                side(on: empty) { context in
                    for code in codes where try isMissing(code, in: context) { Record(context: context).fill(code) }
                })
        }
    }

    /// With the default durability, so most of it is waiting for the disk.
    static var saveOne: Workload {
        Workload(name: "save-one", isOnWall: true) { scale in
            let count = scale.of(300)
            return Sides(
                { stopwatch in
                    let store = try Store()
                    let database = Database(store.url)
                    database.execute("PRAGMA synchronous = FULL")
                    let statements = RawRecord.insertion(into: database)
                    stopwatch.time(repeats: count) {
                        for number in 0..<count {
                            RawRecord.insert([RawRecord(number)], into: database, with: statements)
                        }
                    }
                    return store.checksum
                },
                { stopwatch in
                    let store = try Store()
                    try Store.withContext(at: store.url, options: [:]) { context in
                        try stopwatch.time(repeats: count) {
                            for number in 0..<count {
                                Record(context: context).fill(number)
                                try context.save()
                            }
                        }
                    }
                    return store.checksum
                })
        }
    }
}

extension Shape {
    var workloads: [Workload] { [create, fetch, update, lookUp] }

    private var create: Workload {
        .writing("create", on: self, limit: 1.2, startsEmpty: true) { database, count in
            Raw.insert(Array(raw(count)), into: database)
        } product: { context, count in
            for number in 0..<count { Object(context: context).fill(number, code: code(of: number, among: count)) }
            try context.save()
        }
    }

    private var fetch: Workload {
        .reading("fetch" + suffix, limit: 1.2, store: { try store(rows: $0.of(rows)) }) { database, _ in
            Raw.all(from: Raw.selection(in: database)).reduce(0) { $0 &+ $1.checksum }
        } product: { context, _ in
            try context.fetch(Object.request()).reduce(0) { $0 &+ $1.checksum }
        }
    }

    private var update: Workload {
        .writing("update", on: self, limit: 1.3) { database, count in
            let records = Raw.all(from: Raw.selection("WHERE ZCODE < \(count / 10)", in: database))
            for record in records { record.change() }
            let statement = Statement(
                "UPDATE \(Raw.table) SET ZFIRST = ?, ZNOTE = ?, Z_OPT = Z_OPT + 1 WHERE Z_PK = ?", in: database)
            database.transaction {
                for record in records {
                    statement.bind(record.first, record.note, record.key, from: 1)
                    statement.step()
                }
            }
        } product: { context, count in
            for record in try context.fetch(Object.request(NSPredicate(format: "code < %d", count / 10))) {
                record.change()
            }
            try context.save()
        }
    }

    private var lookUp: Workload {
        func codes(_ scale: Double) -> some Sequence<Int64> {
            (0..<scale.of(10_000)).lazy.map { Int64($0 * 7919 % scale.of(rows)) }
        }
        return .reading("look-up" + suffix, limit: 1.8, store: { try store(rows: $0.of(rows)) }) { database, scale in
            let statement = Raw.selection("WHERE ZCODE = ?", in: database)
            return codes(scale).reduce(0) { sum, code in
                statement.bind(code, 1)
                return sum &+ Raw.all(from: statement)[0].checksum
            }
        } product: { context, scale in
            try codes(scale).reduce(0) { sum, code in
                try sum &+ context.fetch(Object.request(NSPredicate(format: "code == %lld", code)))[0].checksum
            }
        }
    }
}
