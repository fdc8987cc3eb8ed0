import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Makes a store of one model from a store of another, by a mapping model.
///
/// `cancelMigrationWithError(_:)` and `migrationProgress` may be used from any thread. The rest belongs to the thread
/// that calls `migrateStore`, on which the policies run.
open class NSMigrationManager: NSObject {
    /// Whether the store may migrate in its own way: an inferred mapping as SQL, which gives the same data, and an
    /// incremental store through its `migrationManagerClass()`.
    open var usesStoreSpecificMigrationManager: Bool = true
    /// For policies to keep their state in. Managed objects in it stay valid throughout the migration.
    open var userInfo: [AnyHashable: Any]?

    /// Told the progress as it grows. An error from it ends the migration.
    final var progressHandler: ((Double) throws -> Void)?
    final let progress: MigrationProgress = MigrationProgress()
    /// Nil outside a migration.
    final private(set) var run: MappingRun?

    private let models: (source: NSManagedObjectModel, destination: NSManagedObjectModel)
    private var mappings: NSMappingModel?
    private lazy var idleContext: NSManagedObjectContext = .init(concurrencyType: .confinementConcurrencyType)

    /// A manager for stores of the first model. The models are checked when a migration starts.
    public init(sourceModel: NSManagedObjectModel, destinationModel: NSManagedObjectModel) {
        models = (sourceModel, destinationModel)
    }

    /// During a migration, a copy of the given model that names no classes.
    open var sourceModel: NSManagedObjectModel { run?.source.model ?? models.source }

    /// During a migration, a copy of the given model that names no classes.
    open var destinationModel: NSManagedObjectModel { run?.destination.model ?? models.destination }

    /// That of the latest migration. It is empty before the first.
    open var mappingModel: NSMappingModel { mappings ?? NSMappingModel() }

    /// Reads the source store. Outside a migration it has no coordinator.
    open var sourceContext: NSManagedObjectContext { run?.source ?? idleContext }

    /// Fills the new store. The manager saves it between batches of objects, and validates them at the end. Outside a
    /// migration it has no coordinator.
    open var destinationContext: NSManagedObjectContext { run?.destination ?? idleContext }

    /// The mapping that is running. Outside a migration it is an empty one.
    open var currentEntityMapping: NSEntityMapping { run?.current?.mapping ?? NSEntityMapping() }

    /// From 0 to 1. It can be observed, and observers are called on the thread that migrates.
    open var migrationProgress: Float { progress.fraction }

    /// Makes a SQLite store from an old one, which is only read. If the destination exists, the objects are added to it.
    ///
    /// - Throws: An error that names the mapping, entity and property at fault, a policy's own error, or the one that the
    ///   migration was cancelled with. The destination is then as it was.
    open func migrateStore(
        from sourceURL: URL, sourceType sStoreType: String, options sOptions: [AnyHashable: Any]? = nil,
        with mappings: NSMappingModel?, toDestinationURL dURL: URL, destinationType dStoreType: String,
        destinationOptions dOptions: [AnyHashable: Any]? = nil
    ) throws {
        guard run == nil else { throw ErrorCode.migration.error("This manager is in the middle of a migration.") }
        guard let mappings else {
            throw ErrorCode.missingMappingModel.error(
                file: sourceURL, "The store cannot migrate without a mapping model.")
        }
        self.mappings = mappings
        defer { progress.cancellation = nil }
        try report(0)
        let origin = try StoreRequest(type: sStoreType, url: sourceURL, options: sOptions)
        if let specific = storeSpecificManager(for: origin) {
            try specific.migrateStore(
                from: sourceURL, sourceType: sStoreType, options: sOptions, with: mappings, toDestinationURL: dURL,
                destinationType: dStoreType, destinationOptions: dOptions)
            return progress.set(1)
        }
        let target = try origin.copy(ofType: dStoreType, at: dURL, options: dOptions)
            .remembering(destinationModel.lineage())
        if try migrateInSQL(by: mappings, from: origin, to: target) { return }
        let run = try MappingRun(mappings, from: models.source, to: models.destination, manager: self)
        self.run = run
        defer { self.run = nil }
        try run.migrate(from: origin, to: target, model: models.destination)
    }

    private func storeSpecificManager(for origin: StoreRequest) -> NSMigrationManager? {
        guard usesStoreSpecificMigrationManager,
            let named = origin.customClass?.migrationManagerClass() as? NSMigrationManager.Type,
            named != NSMigrationManager.self, named != Self.self
        else { return nil }
        let manager = named.init(sourceModel: models.source, destinationModel: models.destination)
        (manager.userInfo, manager.progressHandler) = (userInfo, report)
        return manager
    }

    /// Calls the other `migrateStore`, which is the one to override.
    public func migrateStore(
        from sourceURL: URL, type sourceType: NSPersistentStore.StoreType,
        options sourceOptions: [AnyHashable: Any]? = nil, mapping: NSMappingModel, to destinationURL: URL,
        type destinationType: NSPersistentStore.StoreType, options destinationOptions: [AnyHashable: Any]? = nil
    ) throws {
        try migrateStore(
            from: sourceURL, sourceType: sourceType.rawValue, options: sourceOptions, with: mapping,
            toDestinationURL: destinationURL, destinationType: destinationType.rawValue,
            destinationOptions: destinationOptions)
    }

    /// Makes `migrateStore` throw this error, before the next object.
    open func cancelMigrationWithError(_ error: any Error) { progress.cancellation = error }

    /// Forgets the associations that have been made. Outside a migration, it also takes back a cancellation and sets
    /// the progress to 0.
    open func reset() {
        guard let run else {
            progress.cancellation = nil
            return progress.set(0)
        }
        for job in run.jobs { job.associations.removeAll() }
    }

    /// The mapping's entity in `sourceModel`.
    open func sourceEntity(for mEntity: NSEntityMapping) -> NSEntityDescription? {
        mEntity.sourceEntityName.flatMap { sourceModel.entitiesByName[$0] }
    }

    /// The mapping's entity in `destinationModel`.
    open func destinationEntity(for mEntity: NSEntityMapping) -> NSEntityDescription? {
        mEntity.destinationEntityName.flatMap { destinationModel.entitiesByName[$0] }
    }

    /// Records that a mapping has made one object from another. Either may have several partners.
    ///
    /// A mapping or an object that is not part of the running migration makes it fail.
    open func associate(
        sourceInstance: NSManagedObject, withDestinationInstance destinationInstance: NSManagedObject,
        for entityMapping: NSEntityMapping
    ) {
        _ = failingMigration { try job(for: entityMapping).associations.add(sourceInstance, destinationInstance) }
    }

    /// What a mapping has made of these source objects, in their order, or of all for nil.
    ///
    /// An unknown name makes the migration fail. Expressions read the associations directly, and not through an override.
    open func destinationInstances(forEntityMappingName mappingName: String, sourceInstances: [NSManagedObject]?)
        -> [NSManagedObject]
    {
        failingMigration { try run?.destinations(of: sourceInstances, mapping: mappingName) } ?? []
    }

    /// What a mapping has made these destination objects from, in their order, or all of its sources for nil.
    ///
    /// An unknown name makes the migration fail.
    open func sourceInstances(forEntityMappingName mappingName: String, destinationInstances: [NSManagedObject]?)
        -> [NSManagedObject]
    {
        failingMigration { try run?.sources(of: destinationInstances, mapping: mappingName) } ?? []
    }

    /// Tells the observers and the handler.
    ///
    /// - Throws: The error that the migration was cancelled with, or the handler's.
    final func report(_ fraction: Double) throws {
        progress.set(Float(fraction))
        try progressHandler?(fraction)
        try progress.checkCancellation()
    }

    final func job(for mapping: NSEntityMapping) throws -> EntityJob {
        if let job = run?.current, job.mapping === mapping { return job }
        guard let run else {
            throw ErrorCode.migration.error("The mapping \(mapping.name ?? "") was used outside a migration.")
        }
        return try run.jobs.first { $0.mapping === mapping } ?? run.jobs(named: mapping.name ?? "")[0]
    }

    /// For the methods that cannot throw, where Apple's raise an exception.
    private func failingMigration<Result>(_ body: () throws -> Result?) -> Result? {
        do {
            return try body()
        } catch {
            guard run != nil else { fatalError(error.localizedDescription) }
            if progress.cancellation == nil { progress.cancellation = error }
            return nil
        }
    }
}
