import CoreData
import OpenCoreDataTestSupport
import Testing

/// What users can rely on whatever the store. Each topic extends this suite in a file of its own.
@Suite enum Behaviour {}

/// A store that a behaviour test runs on, and the way in which its context reaches it.
struct StoreKind: CaseIterable, Hashable, CustomTestStringConvertible {
    enum Way: CaseIterable {
        case direct, withUndo
        /// Each save is passed on by the parent.
        case child
        /// As `child`, one level deeper, and with unsaved data held by the parent.
        case grandchild
    }

    static let sqlite: StoreKind = StoreKind(type: .sqlite)
    static let inMemory: StoreKind = StoreKind(type: .inMemory)
    static let postgres: StoreKind = StoreKind(type: .postgreSQL)
    static let servers: [StoreKind] = TestServer.isRunning ? [.postgres] : []
    static let allCases: [StoreKind] = [.sqlite, .inMemory] + servers
    /// For behaviour that neither an undo manager nor a parent may change.
    static let everyWay: [StoreKind] =
        [sqlite, inMemory].flatMap { kind in
            Way.allCases.map { StoreKind(type: kind.type, way: $0) }
        } + servers

    /// Each store and each way, for a test too slow for all their combinations.
    static let sample: [StoreKind] = [.inMemory] + Way.allCases.map { StoreKind(type: .sqlite, way: $0) }

    let type: NSPersistentStore.StoreType
    var way: Way = .direct

    var testDescription: String { "\(type.rawValue), \(way)" }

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
    let context: NSManagedObjectContext
    let directory: TemporaryDirectory
    private let kind: StoreKind
    let url: URL

    init(_ kind: StoreKind, model: NSManagedObjectModel) throws {
        self.kind = kind
        directory = try TemporaryDirectory()
        url = kind.type == .postgreSQL ? try TestServer.newURL() : directory.file("Store.sqlite")
        coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        let root = NSManagedObjectContext(.privateQueue)
        root.persistentStoreCoordinator = coordinator
        switch kind.way {
        case .direct, .withUndo: context = root
        case .child: context = RelayingContext(parent: root)
        case .grandchild: context = RelayingContext(parent: RelayingContext(parent: root))
        }
        if kind.way == .withUndo { context.undoManager = UndoManager() }
        try addStore()
    }

    /// Runs the body in the context and in each of its ancestors.
    func atEveryLevel(_ body: (NSManagedObjectContext) -> Void) {
        for level in context.levels { level.performAndWait { body(level) } }
    }

    /// Saves, and forgets all that is not in the store. A file is closed and opened again.
    func reopen() throws {
        try context.save()
        atEveryLevel { $0.reset() }
        guard kind.type != .inMemory else { return }
        for store in coordinator.persistentStores { try coordinator.remove(store) }
        try addStore()
    }

    /// Waiting for the disk would take most of the suite's time, and changes nothing that it looks at.
    private func addStore() throws {
        try coordinator.addPersistentStore(
            type: kind.type, at: url,
            options: kind.type == .postgreSQL ? [:] : [NSSQLitePragmasOption: ["synchronous": "OFF"]])
    }

    func bring(to state: DataState) throws {
        switch state {
        case .unsaved: if kind.way == .grandchild { try (context as? RelayingContext)?.saveIntoParent() }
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

/// A child whose saves reach the store, as an app's "save all the way" helper does it.
private final class RelayingContext: NSManagedObjectContext, @unchecked Sendable {
    init(parent: NSManagedObjectContext) {
        super.init(concurrencyType: .privateQueueConcurrencyType)
        self.parent = parent
    }

    func saveIntoParent() throws { try super.save() }

    override func save() throws {
        try super.save()
        if let parent { try parent.performAndWait { try parent.save() } }
    }
}
