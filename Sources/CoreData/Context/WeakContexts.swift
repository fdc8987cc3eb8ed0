import OpenCoreDataFoundation

/// A list of contexts that keeps none of them alive. Any thread may use it.
final class WeakContexts: Sendable {
    private struct Entry: Sendable {
        let identifier: ObjectIdentifier
        weak var context: NSManagedObjectContext?
    }

    private let entries: Lock<[Entry]> = Lock([])

    var all: [NSManagedObjectContext] { entries.withLock { $0 }.compactMap(\.context) }

    func add(_ context: NSManagedObjectContext) {
        let entry = Entry(identifier: ObjectIdentifier(context), context: context)
        entries.withLock { $0 = $0.filter { $0.identifier != entry.identifier } + [entry] }
    }

    func remove(_ context: NSManagedObjectContext) {
        entries.withLock { $0.removeAll { $0.identifier == ObjectIdentifier(context) } }
    }
}
