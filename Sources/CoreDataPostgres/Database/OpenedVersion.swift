import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What a program finds in a store, checked against its own model.
struct OpenedVersion: Sendable {
    let metadata: StoreMetadata
    /// `z_model`, which every migration changes.
    let model: String
    let mapping: StoreMapping
    /// The columns of each unique index, by its stored name.
    let uniqueColumns: [String: [String]]

    /// Only reads. The caller holds a transaction.
    init(on connection: PostgresConnection, schema: Schema, options: ServerOptions) throws {
        func mapping(of schema: Schema, entityNames: Set<String>?) throws -> StoreMapping {
            let layout = try Layout(
                reading: connection.catalog(expecting: schema), schema: schema, entityNames: entityNames)
            return StoreMapping(
                layout, derivations: options.isReadOnly ? Derivations() : try Derivations(schema),
                dialect: PostgresDialect())
        }
        metadata = try connection.metadata()
        model = try connection.texts("SELECT z_model FROM z_metadata").first ?? ""
        if metadata.entityHashes != schema.entityHashes, metadata.compatibleVersions.contains(schema.versionChecksum),
            let later = try StoreMapping(
                schema, within: mapping(of: Schema(connection.contents().model), entityNames: nil),
                dialect: PostgresDialect())
        {
            self.mapping = later
        } else if !options.ignoresVersionHashes,
            let mismatch = metadata.mismatch(with: schema, entityNames: options.entityNames)
        {
            throw connection.address.error(.incompatibleVersionHash, mismatch, userInfo: ["metadata": metadata.values])
        } else {
            self.mapping = try mapping(of: schema, entityNames: options.entityNames)
        }
        uniqueColumns = self.mapping.stored.layout.indexes.filter(\.isUnique).reduce(into: [:]) { columns, index in
            columns[Identifier.stored(index.name)] = index.terms.map { "\(index.table).\($0.column)" }
        }
    }

    var isLater: Bool { mapping.stored !== mapping }

    /// What the store has become since, or nil unless it has only been added to.
    func successor(on connection: PostgresConnection, options: ServerOptions) throws -> OpenedVersion? {
        let schema = mapping.layout.schema
        return try connection.withoutModelCheck {
            try connection.transaction(forWriting: false) {
                let current = try connection.metadata()
                guard current.identifier == metadata.identifier,
                    current.compatibleVersions.contains(schema.versionChecksum)
                else { return nil }
                return try OpenedVersion(on: connection, schema: schema, options: options)
            }
        }
    }
}
