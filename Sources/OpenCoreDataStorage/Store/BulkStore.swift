import OpenCoreDataSchema

/// A store that supports transactions larger than memory, and checks of what ordinary reads hide, such as dangling
/// links.
package protocol BulkStore: Store {
    /// Commits all that `body` writes, or nothing if it throws. `body` may be rolled back and run again, so it must
    /// keep no state from an earlier run.
    func withTransaction<Result>(as author: Author, _ body: (any StoreTransaction) throws -> Result) throws -> Result

    /// The largest primary key that the store has recorded as issued for a root entity. Its object may be gone.
    func lastIssuedKey(for root: Entity) throws -> Int64

    /// The primary keys in a to-many's links whose owner or member is gone. Links in a to-one's cell are left out.
    func danglingLinks(of relationship: Property) throws -> [(owner: Int64, member: Int64)]
}

/// Writes that are not yet committed. After one of them throws, the transaction must be given up.
package protocol StoreTransaction {
    /// Sees what has been written so far.
    var reader: any StoreReader { get }

    /// See `Store.reserveKeys(count:for:)`.
    func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64>
    /// See `Store.save(_:beforeCommit:)`.
    @discardableResult func apply(_ changes: ChangeSet) throws -> KeyAssignment
    /// See `DerivationTarget.overwrite(_:in:)`.
    func overwrite(_ attribute: Property, in rows: [Row]) throws
}
