import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataSchema

/// The way from one version of a model to another.
struct MigrationLeg {
    let source: ModelVersion
    let destination: ModelVersion
    /// They run one after the other, into one store. With none, the leg is inferred.
    let mappings: [NamedMapping]
    let difference: SchemaDifference

    init(from source: ModelVersion, to destination: ModelVersion, through mappings: [NamedMapping] = []) {
        self.source = source
        self.destination = destination
        self.mappings = mappings
        difference = SchemaDifference(from: source.schema, to: destination.schema)
    }

    var isInferable: Bool { !difference.changes.contains { $0.effect == .prevents } }

    /// What inference would drop on this leg.
    var losses: [SchemaChange] { difference.changes.filter { $0.effect == .drops } }

    /// Whether inference would drop every object. The two models then belong to different apps.
    var joinsUnrelatedModels: Bool {
        let concrete = source.schema.entities.filter { !$0.definition.isAbstract }
        return mappings.isEmpty && !concrete.isEmpty && concrete.allSatisfy { difference.successor(of: $0) == nil }
    }

    var step: SQLiteMigration.Step {
        guard !mappings.isEmpty else { return .infer(difference) }
        return .rewrite(destination.schema) { sourceURL, destinationURL, key, progress in
            for (count, mapping) in mappings.enumerated() {
                let manager = NSMigrationManager(
                    sourceModel: source.makeModel(), destinationModel: destination.makeModel())
                // The store-specific manager would wait for the write lock that this migration already holds.
                manager.usesStoreSpecificMigrationManager = false
                manager.progressHandler = { try progress((Double(count) + $0) / Double(mappings.count)) }
                try manager.migrateStore(
                    from: sourceURL, type: .sqlite, options: key?.storeOptions, mapping: mapping.model,
                    to: destinationURL, type: .sqlite, options: key?.storeOptions)
            }
        }
    }

    /// - Throws: An error that names the two versions, each change that stands in the way, and its rule.
    func requireInferable() throws {
        do {
            try difference.requireInferable()
        } catch {
            throw ErrorCode.missingMappingModel.error(
                "From \(source.name) to \(destination.name): \(error.localizedDescription)",
                userInfo: [NSUnderlyingErrorKey: error])
        }
    }
}
