import CoreData
import OpenCoreDataTestSupport
import Testing

/// Many writers add to the same counters, and try again after a conflict.
@Suite(.endsEventually) struct CounterTests {
    static let names: [String] = ["a", "b", "c"]
    private static let rounds: Int = 30

    static var model: NSManagedObjectModel {
        ModelBuilder.items.entity("Item") { $0.uniquenessConstraints = [["name"]] }.build()
    }

    /// Makes the counters too, so that writers also clash over creating them.
    static func count(in root: NSManagedObjectContext, throughChild: Bool) throws {
        let context = throughChild ? NSManagedObjectContext(.privateQueue) : root
        if throughChild { context.parent = root }
        var done = 0
        while done < rounds {
            do {
                try context.performAndWait {
                    let name = names[done % names.count]
                    let counter = try context.all("Item", where: "name == %@", name).first ?? context.add("Item", name)
                    counter["rank"] = (counter["rank"] as? Int ?? 0) + 1
                    try context.save()
                }
                try root.performAndWait { try root.save() }
                done += 1
            } catch let error as NSError
                where [NSManagedObjectMergeError, NSManagedObjectConstraintMergeError].contains(error.code)
            {
                for stale in [root, context] { stale.performAndWait { stale.reset() } }
            }
        }
    }

    static func open(_ path: String, options: [AnyHashable: Any] = [:]) throws -> NSManagedObjectContext {
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        try coordinator.addPersistentStore(type: .sqlite, at: URL(fileURLWithPath: path), options: options)
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = coordinator
        return context
    }

    private func expectTotals(of writers: Int, in context: NSManagedObjectContext) throws {
        let totals = try context.performAndWait { try context.all("Item").map { $0["rank"] as? Int } }
        #expect(totals == Self.names.map { _ in writers * Self.rounds / Self.names.count })
    }

    @Test(arguments: StoreKind.allCases) func eightThreadsLoseNoIncrement(kind: StoreKind) async throws {
        let scene = try Scene(kind, model: Self.model)
        let coordinator = scene.coordinator
        try await withThrowingDiscardingTaskGroup { group in
            for writer in 0..<8 {
                group.addTask {
                    try await onOwnThread {
                        let context = NSManagedObjectContext(.privateQueue)
                        context.persistentStoreCoordinator = coordinator
                        try Self.count(in: context, throughChild: writer % 2 == 1)
                    }
                }
            }
        }
        try expectTotals(of: 8, in: scene.context)
    }

    @Test("Four processes create one store and lose no increment")
    func fourProcesses() async throws {
        let directory = try TemporaryDirectory()
        let path = directory.file("Shared.sqlite").path
        await withDiscardingTaskGroup { group in
            for writer in 0..<4 {
                group.addTask {
                    await #expect(processExitsWith: .success) { [path = path as String, writer = writer as Int] in
                        // All wait until all are running, so that they meet at the creation.
                        try Data().write(to: URL(fileURLWithPath: "\(path).ready\(writer)"))
                        while !(0..<4).allSatisfy({ FileManager.default.fileExists(atPath: "\(path).ready\($0)") }) {
                            usleep(100)
                        }
                        let context = try CounterTests.open(path, options: [NSPersistentStoreTimeoutOption: 120])
                        try CounterTests.count(in: context, throughChild: writer % 2 == 1)
                    }
                }
            }
        }
        try expectTotals(of: 4, in: Self.open(path))
    }
}
