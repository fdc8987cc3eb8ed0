import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One migration by a mapping model: makes the objects, links them, validates them, and installs the store.
///
/// Objects are handled in batches. After each, the destination is saved and all objects become faults, so that only
/// those that a policy holds stay in memory.
final class MappingRun {
    /// How the metadata keys begin that describe a store's own file, model or CloudKit state.
    private static let ownMetadata: [String] = ["NSStore", "NSPersisten", "NSCloudKit", "_NS", "PFCloudKit"]

    let source: MigrationContext
    let destination: MigrationContext
    unowned let manager: NSMigrationManager
    private(set) var jobs: [EntityJob] = []
    private(set) var current: EntityJob?
    var links: LinkQueue = LinkQueue()
    private var jobsByName: [String: [EntityJob]] = [:]
    /// How many more objects to migrate before the registered ones are turned into faults again. Policies may hold many
    /// objects, and visiting them all after each batch would take quadratic time.
    private var objectsUntilRefault: Int = 0

    /// Finds the faults of the mapping itself, before any file is touched.
    init(
        _ mappings: NSMappingModel, from sourceModel: NSManagedObjectModel, to destinationModel: NSManagedObjectModel,
        manager: NSMigrationManager
    ) throws {
        NSMigrationManager.describeKeys
        self.manager = manager
        source = try MigrationContext(model: sourceModel)
        destination = try MigrationContext(model: destinationModel)
        jobs = try (mappings.entityMappings ?? []).map { try EntityJob($0, in: self) }
        jobsByName = Dictionary(grouping: jobs, by: \.name)
    }

    func migrate(from origin: StoreRequest, to target: StoreRequest, model: NSManagedObjectModel) throws {
        let old = try ErrorCode.migrationSourceStore.wrapping("The store to migrate cannot be opened.") {
            try source.open(
                origin.server == nil ? origin.file() : origin.address(), as: origin,
                overriding: [NSReadOnlyPersistentStoreOption: true])
        }
        defer { source.close() }
        let draft = try writingStore {
            guard !target.isReadOnly else { throw ErrorCode.fileWriteNoPermission.error("Its options say read-only.") }
            guard try !old.isAt(target.file()) else { throw ErrorCode.fileWriteFileExists.error("It is the source.") }
            return try DraftStore(
                for: target.file(), from: try? origin.file(), schema: Schema(model.definition),
                options: target.sqliteOptions
            )
        }
        do {
            let given = target.sqliteOptions.pragmas.filter { DraftStore.pragmas[$0.key.lowercased()] == nil }
            let pragmas = given.merging(DraftStore.pragmas) { $1 }
            let new = try writingStore {
                try destination.open(draft.url, as: target, overriding: [NSSQLitePragmasOption: pragmas])
            }
            defer { destination.close() }
            let carried = old.metadata.filter { !Self.ownMetadata.contains(where: $0.key.hasPrefix) }
            var metadata = StoreMetadata(new.metadata.merging(carried) { own, _ in own })
            metadata.formerVersions = StoreMetadata(old.metadata)
                .formerVersions(onceOf: destination.schema, lineage: target.sqliteOptions.lineage)
            new.metadata = metadata.values
            try createInstances()
            try createRelationships()
            try validate()
        }
        try finish(draft)
        try manager.report(1)
        try writingStore(draft.install)
    }

    /// Never empty.
    func jobs(named name: String) throws -> [EntityJob] {
        if let jobs = jobsByName[name] { return jobs }
        let hint = Suggestion.sentence(for: name, among: jobsByName.keys)
        throw ErrorCode.migration.error("The mapping model has no entity mapping named \"\(name)\".\(hint)")
    }

    /// Saves what has been made, and lets go of the objects.
    ///
    /// - Parameter handled: The number of objects since the last call.
    /// - Parameter writesLinks: Whether the links that are queued have to be written now.
    func checkpoint(handled: Int = 0, writesLinks: Bool = true) throws {
        try source.checkReads()
        try destination.checkReads()
        let step = current.map { " while \($0.name) was running" } ?? ""
        try ErrorCode.migration.wrapping("The migrated objects could not be saved\(step).") {
            try destination.save()
            for job in jobs { job.associations.settle() }
            objectsUntilRefault -= handled
            if !links.isEmpty, writesLinks || links.isFull {
                try links.write(to: destination.store())
                objectsUntilRefault = 0
            }
        }
        guard objectsUntilRefault <= 0 else { return }
        source.refault()
        destination.refault()
        objectsUntilRefault = (source.graph.identityMap.count + destination.graph.identityMap.count) / 8
    }

    // MARK: The three stages

    private func createInstances() throws {
        let counts = try jobs.map { try $0.sourceCount() }
        try eachJob(weights: counts, during: 0...0.5) { job, report in
            try job.policy.begin(job.mapping, with: manager)
            try inBatches(job.sourceKeys(), of: job, report: report) { keys in
                for object in try source.loadedObjects(for: keys) {
                    try job.policy.createDestinationInstances(forSource: object, in: job.mapping, manager: manager)
                    try manager.progress.checkCancellation()
                }
            }
            try job.policy.endInstanceCreation(forMapping: job.mapping, manager: manager)
        }
    }

    private func createRelationships() throws {
        try eachJob(weights: jobs.map(\.associations.destinationCount), during: 0.5...0.85) { job, report in
            try inBatches(job.hasLinksToMake ? job.associations.allDestinations : [], of: job, report: report) { keys in
                let objects = try destination.loadedObjects(for: destination.existing(keys))
                try job.prefetchingSources(of: objects) {
                    for object in objects where object.isLive {
                        try job.policy.createRelationships(forDestination: object, in: job.mapping, manager: manager)
                        try manager.progress.checkCancellation()
                    }
                }
            }
            try job.policy.endRelationshipCreation(forMapping: job.mapping, manager: manager)
        }
    }

    private func validate() throws {
        try eachJob(weights: jobs.map { _ in 0 }, during: 0.85...0.85) { job, _ in
            try job.policy.performCustomValidation(forMapping: job.mapping, manager: manager)
            try job.policy.end(job.mapping, manager: manager)
        }
        try checkpoint()
        let store = try destination.store()
        let queries = destination.schema.entities.map { entity in
            var query = Query(entity: entity)
            query.includesSubentities = false
            return query
        }
        var (done, total) = (0, try queries.map(store.count).reduce(0, +))
        for query in queries {
            for keys in try store.keys(matching: query).batches(of: query.entity.migrationBatchSize) {
                try destination.validateStored(keys, of: query.entity)
                try checkpoint(handled: keys.count)
                done += keys.count
                try manager.report(0.85 + 0.14 * Double(done) / Double(total))
            }
        }
    }

    private func finish(_ draft: DraftStore) throws {
        do {
            try draft.finish()
        } catch SaveConflict.uniqueness(let entity, let properties) {
            throw ErrorCode.migrationConstraintViolation.error(
                "The migration would give two objects of \(entity.name) the same "
                    + "\(properties.map(\.name).joined(separator: " and ")), which must be unique. "
                    + "Merge or filter them in the mapping.")
        } catch {
            try writingStore { throw error }
        }
    }

    /// Gives each job a share of the progress by its weight, and a function to report its own fraction with.
    private func eachJob(
        weights: [Int], during span: ClosedRange<Double>, _ body: (EntityJob, (Double) throws -> Void) throws -> Void
    ) throws {
        defer { current = nil }
        var (done, total) = (0.0, Double(max(weights.reduce(0, +), 1)))
        for (job, weight) in zip(jobs, weights.map(Double.init)) {
            func report(_ fraction: Double) throws {
                let share = (done + weight * fraction) / total
                try manager.report(span.lowerBound + (span.upperBound - span.lowerBound) * share)
            }
            current = job
            try body(job, report)
            try checkpoint()
            try report(1)
            done += weight
        }
    }

    private func inBatches(
        _ keys: [ObjectKey], of job: EntityJob, report: (Double) throws -> Void, _ body: ([ObjectKey]) throws -> Void
    ) throws {
        var done = 0
        for batch in keys.batches(of: job.batchSize) {
            try body(batch)
            try checkpoint(handled: batch.count, writesLinks: false)
            done += batch.count
            try report(Double(done) / Double(keys.count))
        }
    }

    private func writingStore<Result>(_ body: () throws -> Result) throws -> Result {
        try ErrorCode.migrationDestinationStore.wrapping("The migrated store cannot be written.", body)
    }
}
