import CoreData
import SwiftData

/// The same entity as the managed class `Record`.
enum Modelled {
    @Model final class Record: RecordValues {
        #Index<Record>([\.code])

        var code: Int64 = 0
        var first: Int64 = 0
        var second: Int64 = 0
        var third: Int64 = 0
        var width: Double = 0
        var height: Double = 0
        var name: String = ""
        var city: String = ""
        var street: String = ""
        var note: String = ""

        init() {}
    }

    static func context(at url: URL) throws -> ModelContext {
        let context = ModelContext(try ModelContainer(for: Record.self, configurations: ModelConfiguration(url: url)))
        _ = try context.fetchCount(FetchDescriptor<Record>(predicate: #Predicate { $0.code == -1 }))
        return context
    }

    /// The store that SwiftData makes, which has history.
    static func store(records count: Int) throws -> Store {
        let store = try Store()
        for file in try FileManager.default.contentsOfDirectory(at: store.folder, includingPropertiesForKeys: nil) {
            try FileManager.default.removeItem(at: file)
        }
        let context = try context(at: store.url)
        for number in 0..<count { context.insert(Record.filled(number)) }
        try context.save()
        return store
    }
}

extension Modelled.Record {
    fileprivate static func filled(_ number: Int) -> Modelled.Record {
        let record = Modelled.Record()
        record.fill(number)
        return record
    }
}

/// Work through `@Model`, against the same through `@NSManaged` on a copy of the same store.
extension Workload {
    private static func comparing(
        _ name: String, startsEmpty: Bool = false, managed: @escaping (NSManagedObjectContext, Int) throws -> Int64,
        modelled: @escaping (ModelContext, Int) throws -> Int64
    ) -> Workload {
        Workload(name: name, limit: 1.3) { scale in
            let count = scale.of(rows)
            let original = try Modelled.store(records: startsEmpty ? 0 : count)
            return Sides(
                { stopwatch in
                    let store = try Store(copying: original)
                    let model = NSManagedObjectModel.makeManagedObjectModel(for: Modelled.Record.self) ?? .init()
                    model.entities.first?.managedObjectClassName = "Record"
                    let context = NSManagedObjectContext(.privateQueue)
                    context.persistentStoreCoordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
                    try context.persistentStoreCoordinator?.addPersistentStore(type: .sqlite, at: store.url)
                    return try context.performAndWait {
                        _ = try context.count(for: Record.request(NSPredicate(format: "code == -1")))
                        return try stopwatch.time { try managed(context, count) } &+ store.checksum
                    }
                },
                { stopwatch in
                    let store = try Store(copying: original)
                    let context = try Modelled.context(at: store.url)
                    return try stopwatch.time { try modelled(context, count) } &+ store.checksum
                }
            )
        }
    }

    static var modelCreate: Workload {
        comparing("model-create", startsEmpty: true) { context, count in
            for number in 0..<count { Record(context: context).fill(number) }
            try context.save()
            return 0
        } modelled: { context, count in
            for number in 0..<count { context.insert(Modelled.Record.filled(number)) }
            try context.save()
            return 0
        }
    }

    static var modelFetch: Workload {
        comparing("model-fetch") { context, _ in
            try context.fetch(Record.request()).reduce(0) { $0 &+ $1.checksum }
        } modelled: { context, _ in
            try context.fetch(FetchDescriptor<Modelled.Record>()).reduce(0) { $0 &+ $1.checksum }
        }
    }

    static var modelUpdate: Workload {
        comparing("model-update") { context, count in
            for record in try context.fetch(Record.request(NSPredicate(format: "code < %d", count / 10))) {
                record.change()
            }
            try context.save()
            return 0
        } modelled: { context, count in
            let end = Int64(count / 10)
            let wanted = FetchDescriptor<Modelled.Record>(predicate: #Predicate { $0.code < end })
            for record in try context.fetch(wanted) { record.change() }
            try context.save()
            return 0
        }
    }

    static var modelLookUp: Workload {
        func codes(_ count: Int) -> some Sequence<Int64> { (0..<count / 20).lazy.map { Int64($0 * 7919 % count) } }
        return comparing("model-look-up") { context, count in
            try codes(count).reduce(0) { sum, code in
                try sum &+ context.fetch(Record.request(NSPredicate(format: "code == %lld", code)))[0].checksum
            }
        } modelled: { context, count in
            try codes(count).reduce(0) { sum, code in
                let wanted = FetchDescriptor<Modelled.Record>(predicate: #Predicate { $0.code == code })
                return try sum &+ context.fetch(wanted)[0].checksum
            }
        }
    }
}
