import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import Synchronization

/// A store that lives and dies with the process. A fetch scans its entity's rows.
package final class MemoryStore: Store {
    private struct State {
        var tables: MemoryTables
        var metadata: StoreMetadata
    }

    package static let type: String = "InMemory"

    package let schema: Schema
    package let nilRule: NilRule = .foundation
    package let identifier: String = UUID().uuidString
    /// The keys that the store keeps right whatever an app sets.
    private let ownMetadata: StoreMetadata
    private let state: Mutex<State?>

    package init(schema: Schema) throws {
        for property in schema.properties where property.type == .composite {
            throw ErrorCode.featureUnsupported.error(
                "\(schema.qualifiedName(of: property)) is a composite attribute, which stores do not support.")
        }
        self.schema = schema
        ownMetadata = StoreMetadata([
            StoreMetadata.typeKey: Self.type,
            StoreMetadata.identifierKey: identifier,
            StoreMetadata.hashesKey: schema.entityHashes,
            "NSStoreModelVersionIdentifiers": schema.definition.versionIdentifiers,
        ])
        state = Mutex(State(tables: MemoryTables(schema: schema), metadata: ownMetadata))
    }

    package func metadata() throws -> StoreMetadata { try withState { $0.metadata } }

    package func rows(matching query: Query) throws -> [Row] {
        try select(query) { evaluator, rows in
            query.orderings.isEmpty ? rows : try evaluator.sorted(rows, by: query.orderings)
        }
    }

    package func keys(matching query: Query) throws -> [ObjectKey] { try rows(matching: query).map(\.key) }

    package func count(matching query: Query) throws -> Int { try select(query) { $1 }.count }

    package func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try select(query) { try $0.project($1, projection, orderings: query.orderings) }
    }

    package func rows(for keys: [ObjectKey]) throws -> [Row] {
        try withState { state in keys.compactMap(state.tables.row) }
    }

    package func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        try withState { state in owners.map { state.tables.members(of: relationship, owner: $0) } }
    }

    package func externalData(named name: String) throws -> Data {
        throw ErrorCode.fileReadNoSuchFile.error("An in-memory store has no external file \(name).")
    }

    package func storedForm(of value: Value) -> Value { value }

    package func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64> {
        try withState { $0.tables.reserveKeys(count: count, for: entity) }
    }

    package func save(_ changes: ChangeSet) throws -> KeyAssignment {
        try withState { state in
            let assignment = try state.tables.apply(changes)
            if let metadata = changes.metadata {
                state.metadata = StoreMetadata(metadata.values.merging(ownMetadata.values) { $1 })
            }
            return assignment
        }
    }

    package func close() { state.withLock { $0 = nil } }

    private func select<Element: Sendable>(
        _ query: Query, _ arrange: (Evaluator, [Row]) throws -> [Element]
    ) throws -> [Element] {
        // The copy shares its storage, and lets the scan run outside the lock.
        let tables = try withState { $0.tables }
        let evaluator = Evaluator(schema: schema, source: tables, nilRule: nilRule)
        let rows = try tables.rows(of: query.entity).filter {
            try query.entities.contains($0.key.entity) && evaluator.accepts($0, query.condition)
        }
        return query.window(of: try arrange(evaluator, rows))
    }

    private func withState<Result: Sendable>(_ body: (inout State) throws -> Result) throws -> Result {
        try state.withLock { stored in
            guard var state = stored.take() else {
                throw ErrorCode.storeOperation.error("The in-memory store was removed from its coordinator.")
            }
            defer { stored = state }
            return try body(&state)
        }
    }
}
