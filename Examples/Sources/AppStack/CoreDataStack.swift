import CoreData

/// An app's model, store and contexts.
@MainActor
public final class CoreDataStack {
    /// Posted after `save()` has written changes. Its object is the stack.
    public static let didSaveNotification: Notification.Name = .init("CoreDataStackDidSave")
    /// Posted when `save()` fails, with the cause under `NSUnderlyingErrorKey`. The changes stay in the main context.
    public static let saveFailedNotification: Notification.Name = .init("CoreDataStackSaveFailed")

    /// The steps that were taken to open the store. There are none if it was new or up to date.
    public let migration: MigrationPlan

    private let container: NSPersistentContainer
    private var follower: HistoryFollower?

    /// Opens `<name>.sqlite` with the model `<name>.momd`, after migrating it from any older version. A store that
    /// cannot be migrated or opened is left as it is.
    ///
    /// - Parameters:
    ///   - name: The name of the model and of the store.
    ///   - bundle: The bundle that has the model and its mapping models.
    ///   - directory: The default is the app's own folder under `$XDG_DATA_HOME`, which only the user can read.
    ///   - followsOtherCopies: Whether what other processes save appears in the main context.
    public init(
        name: String, bundle: Bundle, directory: URL = NSPersistentContainer.defaultDirectoryURL(),
        followsOtherCopies: Bool = false
    ) throws {
        guard let modelURL = bundle.url(forResource: name, withExtension: "momd") else {
            throw AppError("The model \(name) is missing from \(bundle.bundlePath).")
        }
        let url = directory.appendingPathComponent("\(name).sqlite")
        let description = NSPersistentStoreDescription(url: url)
        // ModelVersions migrates the store below, with the mapping models of this bundle only.
        description.shouldMigrateStoreAutomatically = false
        for key in followsOtherCopies ? HistoryFollower.storeOptions : [] {
            description.setOption(true as NSNumber, forKey: key)
        }

        let versions = try ModelVersions(contentsOf: modelURL, mappingFolders: [bundle.bundleURL])
        do {
            migration = try versions.migrateStore(at: url, options: description.options)
        } catch {
            throw AppError(cannotOpen: url, because: error)
        }

        container = NSPersistentContainer(name: name, managedObjectModel: try versions.model())
        container.persistentStoreDescriptions = [description]
        var failure: (any Error)?
        container.loadPersistentStores { _, error in failure = error }
        if let failure { throw AppError(cannotOpen: url, because: failure) }

        mainContext.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
        mainContext.automaticallyMergesChangesFromParent = true
        // Before anything is read, so that no change can come between the reading and the following.
        if followsOtherCopies { follower = try HistoryFollower(context: mainContext) }
    }

    /// The context for what is on screen.
    public var mainContext: NSManagedObjectContext { container.viewContext }

    /// A context with a queue of its own. What it saves appears in the main context.
    public func newBackgroundContext() -> NSManagedObjectContext {
        let context = container.newBackgroundContext()
        context.mergePolicy = mainContext.mergePolicy
        return context
    }

    /// Saves the main context if it has changes, and posts the outcome.
    public func save() {
        guard mainContext.hasChanges else { return }
        do {
            try mainContext.save()
            NotificationCenter.default.post(name: Self.didSaveNotification, object: self)
        } catch {
            NotificationCenter.default.post(
                name: Self.saveFailedNotification, object: self, userInfo: [NSUnderlyingErrorKey: error])
        }
    }
}
