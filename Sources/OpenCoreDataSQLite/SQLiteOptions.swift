import Foundation
import OpenCoreDataSQL

/// How a SQLite store is opened.
package struct SQLiteOptions: Sendable {
    package var isReadOnly: Bool = false
    /// By name. An unknown name or an unfit value makes the open fail.
    package var pragmas: [String: String] = [:]
    /// How long to wait for another writer, in seconds.
    package var timeout: TimeInterval = 30
    package var createsIfMissing: Bool = true
    /// A configuration: only these entities must match the store. A new store still gets every table.
    package var entityNames: Set<String>?
    package var ignoresVersionHashes: Bool = false
    /// False lets a store whose metadata is missing or damaged be read, as one that has only its UUID.
    package var needsMetadata: Bool = true
    /// Whether a value that is not of its attribute's type is read as text. Otherwise it is converted, as Apple's framework does.
    package var keepsStrayValues: Bool = false
    /// Takes the place of the schema's own layout, for reading.
    package var inferredLayout: Layout?
    /// What a store that is made or migrated learns about the other versions of its model.
    package var lineage: ModelLineage = ModelLineage()
    /// Adds the history tables if they are missing. A store that has them records its changes in any case.
    package var tracksHistory: Bool = false
    /// Nil for a store that is not encrypted.
    package var key: EncryptionKey?
    /// Keeps other users from the store's files.
    package var isPrivate: Bool = false
    /// How many reading connections stay open between reads, if not the usual number.
    package var idleReaderLimit: Int?
    /// Whether opening gathers statistics for the query planner.
    package var analyzes: Bool = false
    /// Whether opening rebuilds the file, which gives its free pages back.
    package var vacuums: Bool = false
    /// Whether destroying a store goes ahead while another connection is writing to it.
    package var overridesLocks: Bool = false
    /// Called with the text of each statement that runs. It must not use the store.
    package var trace: (@Sendable (String) -> Void)?

    /// Whether an open store keeps all other connections out, those that would copy or replace it too.
    package var locksExclusively: Bool {
        !isReadOnly && (try? Pragmas(self, store: URL(fileURLWithPath: "/dev/null")))?.isExclusive == true
    }

    package init(key: EncryptionKey? = nil) { self.key = key }

    /// For reading whatever a store still has.
    package init(forInspectingWith key: EncryptionKey?) {
        (self.key, isReadOnly, createsIfMissing, needsMetadata) = (key, true, false, false)
    }

    /// The same options for a store with another key, or none.
    func with(_ key: EncryptionKey?) -> SQLiteOptions {
        var options = self
        options.key = key
        return options
    }
}
