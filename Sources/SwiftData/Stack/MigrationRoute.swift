import CoreData
import OpenCoreDataSchema

/// Turns a migration plan into Core Data's stages.
struct MigrationRoute {
    private typealias Handler = @Sendable (ModelContext) throws -> Void

    private struct Version {
        let type: any VersionedSchema.Type
        let schema: Schema
        let reference: NSManagedObjectModelReference
    }

    /// Oldest first.
    private let versions: [Version]
    private let stages: [MigrationStage]

    init(_ plan: any SchemaMigrationPlan.Type, pairedAs stored: [ModelDefinition]) throws {
        stages = plan.stages
        var seen: Set<ObjectIdentifier> = []
        versions = try (plan.schemas + stages.flatMap { [$0.ends.from, $0.ends.to] })
            .filter { seen.insert(ObjectIdentifier($0)).inserted }
            .sorted { $0.versionIdentifier < $1.versionIdentifier }
            .map { type in
                let schema = Schema(versionedSchema: type)
                let model = NSManagedObjectModel(try schema.definition(pairedAs: stored))
                return Version(
                    type: type, schema: schema, reference: .init(model: model, versionChecksum: model.versionChecksum))
            }
    }

    /// The stages from the store's version on. The engine refuses a store that they do not name, and one that is ahead.
    ///
    /// - Returns: Nil if the plan has no stages and does not know the store. Apple's framework then infers the step.
    func stages(from checksum: String, to model: NSManagedObjectModel) throws -> [NSMigrationStage]? {
        for case .custom(let from, let to, _, _) in stages
        where version(from)?.reference.versionChecksum == version(to)?.reference.versionChecksum {
            throw ErrorCode.migration.error(
                "\(from) and \(to) are stored alike, so the stage between them could not tell whether it has run. "
                    + "Give a property of \(to) a hashModifier.")
        }
        let checksums = versions.map(\.reference.versionChecksum)
        guard !stages.isEmpty || checksums.contains(checksum) else { return nil }
        guard var position = checksums.lastIndex(of: checksum),
            case let end = checksums.lastIndex(of: model.versionChecksum) ?? versions.count - 1, position < end
        else {
            return [NSLightweightMigrationStage(checksums.filter { [checksum, model.versionChecksum].contains($0) })]
        }
        var route: [NSMigrationStage] = []
        while position < end {
            let source = versions[position]
            // A stage may also start at an earlier version that is stored alike, or leap over some.
            let leaps = stages.compactMap { stage -> (MigrationStage, Int)? in
                guard version(stage.ends.from)?.reference.versionChecksum == checksums[position],
                    let next = versions.firstIndex(where: { $0.type == stage.ends.to }),
                    (position + 1...end).contains(next)
                else { return nil }
                return (stage, next)
            }
            let leap = leaps.min { $0.1 < $1.1 }
            position = leap?.1 ?? position + 1
            let stage = NSCustomMigrationStage(migratingFrom: source.reference, to: versions[position].reference)
            if case .custom(let from, _, let will, let did)? = leap?.0 {
                stage.willMigrateHandler = will.map { Self.running($0, on: version(from)?.schema ?? source.schema) }
                stage.didMigrateHandler = did.map { Self.running($0, on: versions[position].schema) }
            }
            route.append(stage)
        }
        return route
    }

    private func version(_ type: any VersionedSchema.Type) -> Version? { versions.first { $0.type == type } }

    private static func running(_ handler: @escaping Handler, on schema: Schema)
        -> (NSStagedMigrationManager, NSCustomMigrationStage) throws -> Void
    {
        { manager, _ in
            guard let coordinator = manager.container?.persistentStoreCoordinator else { return }
            let context = ModelContext(ModelContainer(try Stack(coordinator, schema: schema, configurations: [])))
            try handler(context)
            try context.save()
        }
    }
}

extension MigrationStage {
    fileprivate var ends: (from: any VersionedSchema.Type, to: any VersionedSchema.Type) {
        switch self {
        case .lightweight(let from, let to), .custom(let from, let to, _, _): (from, to)
        }
    }
}
