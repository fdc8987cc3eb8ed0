import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataSchema

/// The store option that holds an `NSStagedMigrationManager`.
public let NSPersistentStoreStagedMigrationManagerOptionKey: String = "NSPersistentStoreStagedMigrationManagerOptionKey"

/// Takes a store through the stages that follow its version, and from the last of them to the coordinator's model.
///
/// The stages together happen wholly or not at all.
open class NSStagedMigrationManager: NSObject {
    /// A version that the stages name.
    private struct Stop {
        let checksum: String
        var reference: NSManagedObjectModelReference?
        /// The stages that start and end here.
        var leaving: NSCustomMigrationStage?
        var arriving: NSCustomMigrationStage?
    }

    /// Oldest first.
    open private(set) var stages: [NSMigrationStage]

    /// The store that is being migrated, while a stage's handler runs.
    open private(set) var container: NSPersistentContainer?

    /// Keeps two stores that share the manager from seeing each other's container.
    private let handling: NSRecursiveLock = NSRecursiveLock()

    /// Put it in a store's options, under `NSPersistentStoreStagedMigrationManagerOptionKey`.
    public init(_ stages: [NSMigrationStage]) { self.stages = stages }

    /// The checksums of the versions that the stages name, oldest first. Empty if a stage is of an unknown class.
    final var checksums: [String] { (try? stops())?.map(\.checksum) ?? [] }

    /// - Parameter known: The store's version, if that was found without the stages.
    final func route(from stored: StoredVersion, known: ModelVersion?, in migration: AutomaticMigration) throws
        -> (source: Schema, steps: [SQLiteMigration.Step])
    {
        let (stops, target) = (try stops(), migration.target)
        guard let first = stops.lastIndex(where: { $0.checksum == stored.checksum }) else {
            throw try migration.request.error(
                .unknownStagedVersion, "No stage names the store's version, whose checksum is \(stored.checksum).")
        }
        let last = stops.lastIndex { $0.checksum == target.schema.versionChecksum } ?? stops.count - 1
        guard first <= last else {
            throw try migration.request.error(
                .backwardMigration,
                "The store's version comes after the coordinator's model, and stages lead only forwards.")
        }
        var current = try version(at: stops[first], known: known, in: migration)
        let source = current.schema
        var steps: [SQLiteMigration.Step] = []
        for (stop, next) in zip(stops[first..<last], stops[(first + 1)...]) {
            let version = try version(at: next, known: target, in: migration)
            steps += step(running: \.willMigrateHandler, of: stop.leaving, at: current)
            steps += try migration.steps(from: current, to: version, of: stored, isCustomStage: stop.leaving != nil)
            steps += step(running: \.didMigrateHandler, of: next.arriving, at: version)
            current = version
        }
        return (source, try steps + migration.steps(from: current, to: target, of: stored))
    }

    /// A version with which one stage ends and the next begins is one stop.
    private func stops() throws -> [Stop] {
        var stops: [Stop] = []
        func reach(_ checksum: String) {
            if stops.last?.checksum != checksum { stops.append(Stop(checksum: checksum)) }
        }
        for stage in stages {
            if let lightweight = stage as? NSLightweightMigrationStage {
                lightweight.versionChecksums.forEach(reach)
            } else if let custom = stage as? NSCustomMigrationStage {
                reach(custom.currentModel.versionChecksum)
                (stops[stops.count - 1].reference, stops[stops.count - 1].leaving) = (custom.currentModel, custom)
                let next = custom.nextModel
                stops.append(Stop(checksum: next.versionChecksum, reference: next, arriving: custom))
            } else {
                throw ErrorCode.migration.error(
                    "A stage must be an NSLightweightMigrationStage or an NSCustomMigrationStage.")
            }
        }
        return stops
    }

    private func version(at stop: Stop, known: ModelVersion?, in migration: AutomaticMigration) throws -> ModelVersion {
        if let reference = stop.reference { return try reference.version() }
        if let known, known.schema.versionChecksum == stop.checksum { return known }
        for (name, definition) in migration.shippedModels where definition.entityHashes.versionChecksum == stop.checksum
        {
            return ModelVersion(name: name, schema: try Schema(definition))
        }
        throw ErrorCode.missingSourceModel.error(
            "A lightweight stage names the checksum \(stop.checksum), and no model of the program has it.")
    }

    private func step(
        running handler: KeyPath<
            NSCustomMigrationStage, ((NSStagedMigrationManager, NSCustomMigrationStage) throws -> Void)?
        >,
        of stage: NSCustomMigrationStage?, at version: ModelVersion
    ) -> [SQLiteMigration.Step] {
        guard let stage, let handler = stage[keyPath: handler] else { return [] }
        let step = SQLiteMigration.Step.edit { [self] url, key in
            let opened = NSPersistentContainer(name: "Migration", managedObjectModel: version.makeModel())
            opened.persistentStoreDescriptions = [NSPersistentStoreDescription(url: url)]
            // The file is thrown away after a crash.
            var options: [AnyHashable: Any] = url.isFileURL ? [NSSQLitePragmasOption: ["synchronous": "off"]] : [:]
            options[NSSQLiteEncryptionKeyOption] = key
            let store = try opened.persistentStoreCoordinator.addPersistentStore(
                type: .sqlite, at: url, options: options)
            defer { try? opened.persistentStoreCoordinator.remove(store) }
            try handling.withLock {
                container = opened
                defer { container = nil }
                try handler(self, stage)
            }
        }
        return [step]
    }
}
