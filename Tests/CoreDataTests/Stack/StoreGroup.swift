import CoreData
import OpenCoreDataTestSupport
import Testing

/// A coordinator with several stores, and a context on it.
final class StoreGroup {
    typealias Kinds = [NSPersistentStore.StoreType]

    static let builtIn: [Kinds] = [[.sqlite, .sqlite], [.sqlite, .inMemory], [.inMemory, .sqlite]]
    static let all: [Kinds] = builtIn + [[.sqlite, JSONStore.storeType], [JSONStore.storeType, .inMemory]]

    let coordinator: NSPersistentStoreCoordinator
    let directory: TemporaryDirectory

    init(_ kinds: Kinds, model: NSManagedObjectModel, in directory: TemporaryDirectory? = nil) throws {
        self.directory = try directory ?? TemporaryDirectory()
        coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        for (index, kind) in kinds.enumerated() { try add(kind, "Store\(index)") }
    }

    static func run(
        _ kinds: Kinds, _ model: ModelBuilder = .owners(), _ body: (StoreGroup, NSManagedObjectContext) throws -> Void
    ) throws {
        let group = try StoreGroup(kinds, model: model.build())
        try group.withContext { try body(group, $0) }
    }

    subscript(index: Int) -> NSPersistentStore { coordinator.persistentStores[index] }

    @discardableResult
    func add(
        _ kind: NSPersistentStore.StoreType, _ name: String, configuration: String? = nil, options: [String: Any] = [:]
    ) throws -> NSPersistentStore {
        NSPersistentStoreCoordinator.registerStoreClass(JSONStore.self, type: JSONStore.storeType)
        return try coordinator.addPersistentStore(
            type: kind, configuration: configuration, at: directory.file(name), options: options)
    }

    @discardableResult
    func withContext<Result>(_ body: (NSManagedObjectContext) throws -> Result) rethrows -> Result {
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = coordinator
        return try context.performAndWait { try body(context) }
    }

    /// Makes changes in another context, and saves them.
    func change(_ body: (NSManagedObjectContext) throws -> Void) throws {
        try withContext { context in
            try body(context)
            try context.save()
        }
    }

    /// Saves the items "a" and "c" in the first store and "b" and "d" in the second, of ranks 1 to 4.
    func addItems() throws {
        try change { context in
            for (index, name) in ["a", "b", "c", "d"].enumerated() {
                context.add("Item", name, ["rank": index + 1], to: self[index % 2])
            }
        }
    }

    /// For each store, the sorted names of its saved objects.
    func contents(_ entity: String = "Item") throws -> [[String]] {
        try withContext { context in try coordinator.persistentStores.map { try context.names(entity, in: [$0]) } }
    }
}

extension NSManagedObjectContext {
    @discardableResult
    func add(_ entity: String, _ name: String, _ values: [String: Any] = [:], to store: NSPersistentStore)
        -> NSManagedObject
    {
        let object = add(entity, name, values)
        assign(object, to: store)
        return object
    }

    func names(_ entity: String = "Item", in stores: [NSPersistentStore]?) throws -> [String] {
        let request = NSFetchRequest<NSManagedObject>(entityName: entity)
        request.affectedStores = stores
        let names = try fetch(request).labels.sorted()
        #expect(try count(for: request) == names.count)
        return names
    }
}
