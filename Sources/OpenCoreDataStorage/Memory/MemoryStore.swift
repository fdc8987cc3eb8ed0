import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A store that lives and dies with the process. A fetch scans its entity's rows.
package final class MemoryStore: Store {
    private struct State {
        var tables: MemoryTables
        var metadata: StoreMetadata
        var writeCount: Int64 = 0
    }

    package static let type: String = "InMemory"

    package let schema: Schema
    package let nilRule: NilRule = .foundation
    package let identifier: String = UUID().uuidString
    /// The keys that the store keeps right whatever an app sets.
    private let ownMetadata: StoreMetadata
    private let state: Lock<State?>
    /// Held through each write, so that reads can go on while one waits for its commit.
    private let writer: NSLock = NSLock()
    private let gate: WriteGate = WriteGate()
    private let snapshots: SnapshotList = SnapshotList()

    package init(schema: Schema) throws {
        self.schema = schema
        ownMetadata = StoreMetadata([
            StoreMetadata.typeKey: Self.type,
            StoreMetadata.identifierKey: identifier,
            StoreMetadata.hashesKey: schema.entityHashes,
            "NSStoreModelVersionIdentifiers": schema.definition.versionIdentifiers,
        ])
        state = Lock(State(tables: try MemoryTables(schema: schema), metadata: ownMetadata))
    }

    package func metadata() throws -> StoreMetadata { try withState { $0.metadata } }

    package func rows(matching query: Query) throws -> [Row] { try tables().rows(matching: query) }

    package func keys(matching query: Query) throws -> [ObjectKey] { try tables().keys(matching: query) }

    package func count(matching query: Query) throws -> Int { try tables().count(matching: query) }

    package func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try tables().values(matching: query, projection: projection)
    }

    package func rows(for keys: [ObjectKey]) throws -> [Row] {
        try withState { $0.tables.rows(for: keys) }
    }

    package func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        try withState { $0.tables.members(of: relationship, owners: owners) }
    }

    package func externalData(named name: String) throws -> Data {
        throw ErrorCode.fileReadNoSuchFile.error("An in-memory store has no external file \(name).")
    }

    package func storedForm(of value: Value) -> Value { value }

    package func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64> {
        try write(beforeCommit: nil) { $0.tables.reserveKeys(count: count, for: entity) }
    }

    package func save(_ changes: ChangeSet, beforeCommit: BeforeCommit?) throws -> KeyAssignment {
        try write(beforeCommit: beforeCommit) { state in
            let assignment = try state.tables.apply(changes)
            if let metadata = changes.metadata {
                state.metadata = StoreMetadata(metadata.values.merging(ownMetadata.values) { $1 })
            }
            return assignment
        }
    }

    package func execute(_ batch: Batch, author: Author, beforeCommit: BeforeCommit?) throws -> BatchOutcome {
        try write(beforeCommit: beforeCommit) { state in
            let plan = try batch.plan(reading: state.tables)
            return plan.outcome(after: try state.tables.apply(plan.changes))
        }
    }

    package func snapshot() throws -> StoreSnapshot { try snapshots.add(tables()) }

    package func changeStamp() throws -> ChangeStamp? { try withState { ChangeStamp(ownWrites: $0.writeCount) } }

    package func retire(during body: () throws -> Void) throws { try gate.close(then: body) }

    package func close() {
        snapshots.close()
        writer.withLock { state.withLock { $0 = nil } }
    }

    /// The copy shares its storage, and lets a scan run outside the lock.
    private func tables() throws -> MemoryTables { try withState { $0.tables } }

    /// A write that may have to be taken back works on a copy of the tables that it changes.
    private func write<Result: Sendable>(beforeCommit: BeforeCommit?, _ body: (inout State) throws -> Result) throws
        -> Result
    {
        func counted(_ state: inout State) throws -> Result {
            state.writeCount += 1
            return try body(&state)
        }
        return try gate.pass {
            try writer.withLock {
                guard let beforeCommit else { return try withState(counted) }
                var draft = try withState { $0 }
                let result = try counted(&draft)
                try beforeCommit()
                try withState { $0 = draft }
                return result
            }
        }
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
