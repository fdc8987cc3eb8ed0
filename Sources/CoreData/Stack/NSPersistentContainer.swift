import Foundation
import OpenCoreDataFoundation

/// Sets up a Core Data stack: a managed object model, a persistent store coordinator, and the contexts that use them.
///
/// Most programs make one container at launch and load its stores once. By default it has one SQLite store, named after
/// the container, in `defaultDirectoryURL()`. For other stores, set `persistentStoreDescriptions` before loading.
///
/// ```swift
/// let container = NSPersistentContainer(name: "Library")
/// container.loadPersistentStores { _, error in
///     if let error { fatalError(error.localizedDescription) }
/// }
/// let count = try await container.performBackgroundTask { context in
///     try context.count(for: NSFetchRequest<Book>(entityName: "Book"))
/// }
/// ```
///
/// Set the descriptions and load the stores on one thread. After that, any thread may use the container, which is why
/// it is `@unchecked Sendable`. Use `viewContext` on the main queue, and a background context inside its `perform`
/// blocks. `viewContext` merges the other contexts' saves only if you set its `automaticallyMergesChangesFromParent`.
///
/// The initializers do not throw. The completion handler of `loadPersistentStores(completionHandler:)` is called once
/// for each description, and receives the error if the model is missing or invalid, or if that store cannot be opened
/// or migrated. `NSPersistentStoreCoordinator` lists the usual codes.
open class NSPersistentContainer: NSObject, @unchecked Sendable {
    /// It names the default store, and for `init(name:)` the model.
    open var name: String { stack.name }
    /// Empty if `init(name:)` could not load one. `loadPersistentStores` then reports why.
    open var managedObjectModel: NSManagedObjectModel { stack.coordinator.managedObjectModel }
    /// It has no stores until `loadPersistentStores` is called.
    open var persistentStoreCoordinator: NSPersistentStoreCoordinator { stack.coordinator }
    /// The context of the main queue.
    open var viewContext: NSManagedObjectContext { stack.context }

    /// At first, a SQLite store named after the container in `defaultDirectoryURL()`.
    open lazy var persistentStoreDescriptions: [NSPersistentStoreDescription] = [
        NSPersistentStoreDescription(url: Self.defaultDirectoryURL().appendingPathComponent("\(name).sqlite"))
    ]

    private let stack: (name: String, coordinator: NSPersistentStoreCoordinator, context: NSManagedObjectContext)
    /// Why `init(name:)` has no model. Loading reports it.
    final var modelError: (any Error)?

    /// A placeholder, with no name and an empty model.
    public override convenience init() { self.init(name: "", managedObjectModel: NSManagedObjectModel()) }

    /// The model can no longer be edited afterwards. No store is opened yet.
    public init(name: String, managedObjectModel model: NSManagedObjectModel) {
        stack = (name, NSPersistentStoreCoordinator(managedObjectModel: model), NSManagedObjectContext(.mainQueue))
        stack.context.persistentStoreCoordinator = stack.coordinator
    }

    /// Uses the model of this name among the program's resources.
    public convenience init(name: String) {
        let (model, error) = Self.model(named: name)
        self.init(name: name, managedObjectModel: model)
        modelError = error
    }

    /// An empty model, and the reason, if there is none to load.
    static func model(named name: String) -> (NSManagedObjectModel, (any Error)?) {
        do {
            return (try NSManagedObjectModel(validatingContentsOf: ModelLocator.requireURL(forModelNamed: name)), nil)
        } catch {
            return (NSManagedObjectModel(), error)
        }
    }

    /// The program's own folder under `$XDG_DATA_HOME` or `~/.local/share`, made private to the user if it is new.
    open class func defaultDirectoryURL() -> URL {
        let directory = dataHome.appendingPathComponent(
            Bundle.main.bundleIdentifier ?? ProcessInfo.processInfo.processName, isDirectory: true)
        // A folder that cannot be made is reported when the store in it is opened.
        try? FileManager.default.createDirectory(
            at: directory.deletingLastPathComponent(), withIntermediateDirectories: true)
        mkdir(directory.path, 0o700)
        return directory
    }

    static var dataHome: URL {
        let environment = ProcessInfo.processInfo.environment
        // The XDG specification says to ignore a relative path.
        func folder(_ variable: String) -> URL? {
            environment[variable].flatMap { $0.hasPrefix("/") ? URL(fileURLWithPath: $0, isDirectory: true) : nil }
        }
        let home = folder("HOME") ?? FileManager.default.homeDirectoryForCurrentUser
        return folder("XDG_DATA_HOME") ?? home.appendingPathComponent(".local/share")
    }

    /// Opens each described store, and calls the block for it with the error if there was one.
    open func loadPersistentStores(
        completionHandler block: @escaping (NSPersistentStoreDescription, (any Error)?) -> Void
    ) {
        for description in persistentStoreDescriptions {
            if let modelError {
                block(description, modelError)
            } else {
                persistentStoreCoordinator.addPersistentStore(with: description, completionHandler: block)
            }
        }
    }

    /// A new context with a private queue, which saves straight to the stores.
    open func newBackgroundContext() -> NSManagedObjectContext {
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = persistentStoreCoordinator
        return context
    }

    /// Queues the block on a new background context.
    open func performBackgroundTask(_ block: @escaping (NSManagedObjectContext) -> Void) {
        let context = newBackgroundContext()
        context.perform { block(context) }
    }

    /// Runs the block on a new background context, and gives back its result or its error.
    public nonisolated(nonsending) func performBackgroundTask<T>(
        _ block: @escaping (NSManagedObjectContext) throws -> T
    ) async rethrows -> T {
        let context = newBackgroundContext()
        return try await context.perform { try block(context) }
    }
}
