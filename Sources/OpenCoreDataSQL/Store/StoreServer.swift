import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Stores on a database server, by their URLs. Its module is linked only by the programs that want it, and so is found
/// by name.
package protocol StoreServer: AnyObject {
    /// Opens a store, or creates it where there is none.
    static func open(_ url: URL, schema: Schema, options: ServerOptions) throws -> any Store
    /// Nil where there is no store.
    static func contents(at url: URL, options: ServerOptions) throws -> ServerContents?
    /// Replaces the app's keys.
    static func setMetadata(_ metadata: StoreMetadata, at url: URL, options: ServerOptions) throws
    /// Drops the tables of the store, if there is one, and nothing else.
    static func destroy(at url: URL, options: ServerOptions) throws
    /// Changes the store in one transaction. Other processes wait meanwhile, and then find it changed.
    ///
    /// - Parameter progress: Is given the part that is done. It stops the work by throwing.
    /// - Returns: False, with nothing done, if the store is not of this schema by the time it is locked.
    static func migrate(
        _ url: URL, from schema: Schema, through steps: [ServerMigrationStep], options: ServerOptions,
        progress: @escaping (Double) throws -> Void
    ) throws -> Bool
}

/// A step that needs managed objects gets a URL that opens the store inside the migration's own transaction. It leads
/// nowhere once the step has returned.
package enum ServerMigrationStep {
    case infer(SchemaDifference)
    /// Changes the objects of the store.
    case edit((URL) throws -> Void)
    /// Reads the store, and returns another whose objects are to replace its own. It reports its progress.
    case rewrite((URL, @escaping (Double) throws -> Void) throws -> any Store)
}

/// What a store says about itself.
package struct ServerContents {
    package let metadata: StoreMetadata
    /// The model that it was made with, or last migrated to.
    package let model: ModelDefinition

    package init(metadata: StoreMetadata, model: ModelDefinition) {
        self.metadata = metadata
        self.model = model
    }
}

/// How a store on a server is opened.
package struct ServerOptions: Sendable {
    package var isReadOnly: Bool = false
    /// How long to wait for a lock, a free connection or the outcome of a commit, in seconds.
    package var timeout: TimeInterval = 30
    package var connectionLimit: Int = 10
    package var createsIfMissing: Bool = true
    /// A configuration: only these entities must match the store.
    package var entityNames: Set<String>?
    package var ignoresVersionHashes: Bool = false
    /// What a store that is made or migrated learns about the other versions of its model.
    package var lineage: ModelLineage = ModelLineage()
    package var tracksHistory: Bool = false
    /// Called with the text of each statement that runs.
    package var trace: (@Sendable (String) -> Void)?

    package init() {}
}
