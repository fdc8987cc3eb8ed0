import CoreData
import Synchronization

/// The setting for an exit test that could hang. It ends the process at a deadline, and counts its threads.
final class WatchedProcess: Sendable {
    private let mostThreads: Atomic<Int> = Atomic(0)
    private let coordinator: NSPersistentStoreCoordinator

    /// Makes no folder, since a process that is stopped would leave it behind.
    init() throws {
        // Long, since all the other tests compete for the processor.
        alarm(600)
        coordinator = NSPersistentStoreCoordinator(managedObjectModel: ModelBuilder.items.build())
        try coordinator.addPersistentStore(type: .sqlite, at: URL(fileURLWithPath: "/dev/null"))
    }

    var threadPeak: Int { mostThreads.load(ordering: .relaxed) }

    func makeRoot(_ type: NSManagedObjectContext.ConcurrencyType = .privateQueue) -> NSManagedObjectContext {
        let root = NSManagedObjectContext(type)
        root.persistentStoreCoordinator = coordinator
        return root
    }

    func countThreads() {
        let count = (try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/task"))?.count ?? .max
        mostThreads.max(count, ordering: .relaxed)
    }
}

extension NSManagedObjectContext {
    /// The `perform` that does not wait, which an async function cannot name directly.
    func enqueue(_ block: @escaping @Sendable () -> Void) { perform(block) }

    /// The number of items, for a block that cannot throw.
    var itemCount: Int? { try? count(for: NSFetchRequest<NSManagedObject>(entityName: "Item")) }
}

extension DispatchGroup {
    func finished() async { await withCheckedContinuation { done in notify(queue: .global()) { done.resume() } } }
}
