import CoreData
import OpenCoreDataTestSupport
import Testing

/// What users can rely on whatever the store. Each topic extends this suite in a file of its own.
@Suite enum Behaviour {}

/// The stores that every behaviour test runs on.
enum StoreKind: CaseIterable {
    case sqlite, inMemory

    var type: NSPersistentStore.StoreType { self == .sqlite ? .sqlite : .inMemory }

    /// Runs the body on the queue of a new stack's context.
    func run(_ model: ModelBuilder, _ body: (Scene) throws -> Void) throws {
        let scene = try Scene(self, model: model.build())
        try scene.context.performAndWait { try body(scene) }
    }
}

/// Where a test's data is when the test looks at it.
enum DataState: CaseIterable {
    case unsaved, saved, reopened
}

/// One context on a store of its own.
final class Scene {
    let coordinator: NSPersistentStoreCoordinator
    let context: NSManagedObjectContext = NSManagedObjectContext(.privateQueue)
    let directory: TemporaryDirectory
    private let kind: StoreKind

    var url: URL { directory.file("Store.sqlite") }

    init(_ kind: StoreKind, model: NSManagedObjectModel) throws {
        self.kind = kind
        directory = try TemporaryDirectory()
        coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        context.persistentStoreCoordinator = coordinator
        try coordinator.addPersistentStore(type: kind.type, at: url)
    }

    /// Saves, and forgets all that is not in the store. A file is closed and opened again.
    func reopen() throws {
        try context.save()
        context.reset()
        guard kind != .inMemory else { return }
        for store in coordinator.persistentStores { try coordinator.remove(store) }
        try coordinator.addPersistentStore(type: kind.type, at: url)
    }

    func bring(to state: DataState) throws {
        switch state {
        case .unsaved: break
        case .saved: try context.save()
        case .reopened: try reopen()
        }
    }

    /// Runs the body in a second context on the same store, and saves that.
    @discardableResult
    func elsewhere<Result>(_ body: (NSManagedObjectContext) throws -> Result) throws -> Result {
        let other = NSManagedObjectContext(.privateQueue)
        other.persistentStoreCoordinator = coordinator
        return try other.performAndWait {
            let result = try body(other)
            try other.save()
            return result
        }
    }
}
