import Foundation
import OpenCoreDataSchema

/// Answers queries: a store, or one transaction of it.
package protocol StoreReader {
    var schema: Schema { get }

    func rows(matching query: Query) throws -> [Row]
    func keys(matching query: Query) throws -> [ObjectKey]
    /// The number of rows that `rows(matching:)` would return.
    func count(matching query: Query) throws -> Int
    func values(matching query: Query, projection: Projection) throws -> [[Value]]

    /// The rows that exist, in any order. The keys are of one hierarchy; each row carries its own concrete entity.
    func rows(for keys: [ObjectKey]) throws -> [Row]
    /// The members of a stored to-many for each owner: in order if it has one, and otherwise by primary key.
    func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]]
    /// The keys of what `members(of:owners:)` gives. A store may find them without reading the rows.
    func memberKeys(of relationship: Property, owners: [ObjectKey]) throws -> [[ObjectKey]]
}

extension StoreReader {
    package func memberKeys(of relationship: Property, owners: [ObjectKey]) throws -> [[ObjectKey]] {
        try members(of: relationship, owners: owners).map { $0.map(\.key) }
    }
}

/// Keeps large values in files.
package protocol ExternalFiles {
    /// The bytes behind a `Value.external`.
    func externalData(named name: String) throws -> Data
}

/// A hook that runs after a store has written and checked all changes, just before the commit, while it still holds its
/// write lock. If the hook throws, the store rolls back.
package typealias BeforeCommit = () throws -> Void

/// Where rows live. A store answers queries and applies change sets; it knows no managed object.
///
/// Every method may be called from any thread, sees only whole saves, and throws once the store is closed.
package protocol Store: AnyObject, Sendable, StoreReader, ExternalFiles {
    var nilRule: NilRule { get }
    /// The UUID that object URIs carry.
    var identifier: String { get }

    /// The metadata as last saved, with `NSStoreType`, `NSStoreUUID` and the model's hashes.
    func metadata() throws -> StoreMetadata

    /// What reading a cell gives after this value was saved in it.
    func storedForm(of value: Value) -> Value

    /// Sets aside primary keys in the entity's hierarchy. No key is ever issued twice.
    func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64>
    /// Applies all the changes or none.
    ///
    /// - Throws: `SaveConflict` when rows changed under the writer or a constraint is broken; otherwise an `NSError`.
    func save(_ changes: ChangeSet, beforeCommit: BeforeCommit?) throws -> KeyAssignment
    /// Applies the whole batch or none of it, with no other write between what it reads and what it writes.
    ///
    /// - Throws: `SaveConflict.uniqueness` when a constraint is broken; otherwise an `NSError`.
    func execute(_ batch: Batch, author: Author, beforeCommit: BeforeCommit?) throws -> BatchOutcome

    /// The rows as they are now, whatever is saved later. It keeps no writer waiting.
    ///
    /// - Throws: An error where it would.
    func snapshot() throws -> StoreSnapshot

    /// Changes with every write by anyone, and is cheap to read. Nil when the store could miss a write.
    func changeStamp() throws -> ChangeStamp?

    /// Runs `body` while the rows stay as they are: other writers wait, and this store refuses to write. It goes on
    /// refusing afterwards, unless `body` throws.
    func retire(during body: () throws -> Void) throws

    /// For a copy or an export, which must be whole.
    ///
    /// - Throws: An error if the store may keep rows from this reader.
    func requireEveryRow() throws

    /// Gives up files and memory. Closing again does nothing.
    func close()
}

extension Store {
    package func save(_ changes: ChangeSet) throws -> KeyAssignment { try save(changes, beforeCommit: nil) }

    package func requireEveryRow() throws {}
}
