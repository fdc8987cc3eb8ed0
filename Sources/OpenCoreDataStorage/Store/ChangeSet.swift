import OpenCoreDataSchema

/// Everything that one save writes. Keys in it, and in the to-one cells of its rows, may be temporary keys of its
/// inserts.
package struct ChangeSet: Sendable {
    package struct Update: Sendable {
        /// The new values, with the version that was read. The store writes that version plus one.
        package var row: Row
        /// The cells to write, ascending. Empty when only a to-many changed.
        package var slots: [Int]

        /// Whether the object has not changed at all, and is here to have its version checked.
        package var isOnlyCheck: Bool

        package init(row: Row, slots: [Int], isOnlyCheck: Bool = false) {
            self.row = row
            self.slots = slots
            self.isOnlyCheck = isOnlyCheck
        }
    }

    package struct Deletion: Sendable {
        package var key: ObjectKey
        /// The version that was read. A row that is already gone is no conflict.
        package var version: Int64

        package init(key: ObjectKey, version: Int64) {
            self.key = key
            self.version = version
        }
    }

    /// A change to one stored to-many. Each side of a many-to-many reports its own, and the members of a
    /// one-to-many also carry the change in their to-one cells.
    package struct Link: Sendable {
        package var relationship: Property
        package var owner: ObjectKey
        /// In an ordered relationship without `order`, these go to the end, in this order.
        package var added: [ObjectKey]
        package var removed: [ObjectKey]
        /// All the members that the writer knows, when they did not just grow at the end.
        package var order: [ObjectKey]?

        package init(
            relationship: Property, owner: ObjectKey, added: [ObjectKey], removed: [ObjectKey],
            order: [ObjectKey]? = nil
        ) {
            self.relationship = relationship
            self.owner = owner
            self.added = added
            self.removed = removed
            self.order = order
        }
    }

    /// New rows. Temporary keys get rising numbers in this order; others were reserved, or return after a deletion.
    /// Each is written with its version plus one, so that old copies of a row that returns still conflict.
    package var inserts: [Row] = []
    package var updates: [Update] = []
    /// A deleted object also leaves every to-many, as owner and as member. To-one cells that name it stay.
    package var deletions: [Deletion] = []
    package var links: [Link] = []
    /// Replaces the store's metadata.
    package var metadata: StoreMetadata?
    package var author: Author = Author()

    package init() {}

    package var hasObjectChanges: Bool { !(inserts.isEmpty && updates.isEmpty && deletions.isEmpty && links.isEmpty) }
}

/// Who made a change, for the store's history.
package struct Author: Sendable {
    package var name: String?
    package var contextName: String?

    package init(name: String? = nil, contextName: String? = nil) {
        self.name = name
        self.contextName = contextName
    }
}

/// A save that was refused because of what other rows hold. Nothing was written.
package enum SaveConflict: Error {
    /// These rows are no longer at the version that was read, or were updated after being deleted.
    case versions([ObjectKey])
    /// Two objects would share the values of a uniqueness constraint that this entity declares.
    case uniqueness(Entity, [Property])
}
