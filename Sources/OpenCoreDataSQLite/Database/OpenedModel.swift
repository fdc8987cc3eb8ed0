import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage

/// The version of the model that a store had when it was opened. Another connection may migrate it at any time.
struct OpenedModel: Sendable {
    let url: URL
    let hashes: [String: Data]?
    let layoutRevision: String?
    let schemaVersion: Int64

    /// Whether the store's columns still mean what they did.
    func isStill(in metadata: StoreMetadata) -> Bool {
        metadata.entityHashes == hashes && metadata.layoutRevision == layoutRevision
    }

    var error: NSError {
        ErrorCode.incompatibleSchema.error(
            file: url, "The store was replaced or migrated while it was open. Open it again.")
    }
}

extension SQLiteConnection {
    /// SQLite consults the authorizer whenever it compiles a statement, as it does again after any change of tables.
    func noteCompiling() throws {
        let status = sqlite3_set_authorizer(
            handle,
            { state, _, _, _, _, _ in
                if let state { Unmanaged<CallbackState>.fromOpaque(state).takeUnretainedValue().hasCompiled = true }
                return SQLITE_OK
            }, Unmanaged.passUnretained(state).toOpaque())
        try check(status)
    }

    /// Throws in place of a result that was read from the tables of another version, where a column or an entity
    /// number can mean something else. A read that compiled no statement pays nothing.
    func guardingAgainstMigration<Success>(from model: OpenedModel, _ read: () throws -> Success) throws -> Success {
        let result = Result { try read() }
        if state.hasCompiled, let version = quietSchemaVersion() {
            if version != checkedSchemaVersion ?? model.schemaVersion {
                guard try model.isStill(in: metadata()) else { throw model.error }
                checkedSchemaVersion = version
            }
            state.hasCompiled = false
        }
        return try result.get()
    }

    /// Left out of the statement log, since it is no part of a request.
    private func quietSchemaVersion() -> Int64? {
        try? withStatement("PRAGMA schema_version") {
            sqlite3_step($0) == SQLITE_ROW ? sqlite3_column_int64($0, 0) : nil
        }
    }
}
