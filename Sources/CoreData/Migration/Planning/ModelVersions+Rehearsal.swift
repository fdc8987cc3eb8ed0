import Foundation

extension ModelVersions {
    /// For unit tests: fills a temporary store at an old version, migrates it, and gives a context on the result.
    ///
    ///     let context = try versions.rehearse(from: "Staff") { old in
    ///         NSEntityDescription.insertNewObject(forEntityName: "Person", into: old).setValue("Ada", forKey: "name")
    ///     }
    ///
    /// The objects that `fill` makes are plain `NSManagedObject`s, since the app's classes are for the current
    /// version, and they are saved for it. The context has a private queue, and the store goes when it does.
    public func rehearse(
        from oldVersion: String, to version: String? = nil, filling fill: (NSManagedObjectContext) throws -> Void
    ) throws -> NSManagedObjectContext {
        let (oldModel, model) = (try model(named: oldVersion), try model(named: version))
        for entity in oldModel.entities { entity.managedObjectClassName = nil }
        let coordinator = try ScratchCoordinator(model)
        let options: [AnyHashable: Any] = [NSSQLitePragmasOption: ["synchronous": "off"]]

        let oldCoordinator = NSPersistentStoreCoordinator(managedObjectModel: oldModel)
        let store = try oldCoordinator.addPersistentStore(
            type: .sqlite, at: coordinator.folder.storeURL, options: options)
        let old = NSManagedObjectContext(.privateQueue)
        old.persistentStoreCoordinator = oldCoordinator
        try old.performAndWait {
            try fill(old)
            try old.save()
        }
        try oldCoordinator.remove(store)

        try migrateStore(at: coordinator.folder.storeURL, to: version, options: options)
        try coordinator.addPersistentStore(type: .sqlite, at: coordinator.folder.storeURL, options: options)
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = coordinator
        return context
    }
}

/// Owns a temporary folder. Unchecked as its superclass is; it adds no mutable state.
private final class ScratchCoordinator: NSPersistentStoreCoordinator, @unchecked Sendable {
    let folder: ScratchFolder

    init(_ model: NSManagedObjectModel) throws {
        folder = try ScratchFolder()
        super.init(managedObjectModel: model)
    }

    deinit {
        for store in persistentStores { store.close() }
    }
}
