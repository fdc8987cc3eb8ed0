import OpenCoreDataSchema

/// What one save or batch request did, in one graph's keys.
struct SavedKeys: Sendable {
    var inserted: [ObjectKey] = []
    var updated: [ObjectKey] = []
    var deleted: [ObjectKey] = []
}

/// What one save or batch request did, in the form that passes between contexts.
package struct SavedIDs: Sendable {
    package var inserted: [NSManagedObjectID] = []
    package var updated: [NSManagedObjectID] = []
    package var deleted: [NSManagedObjectID] = []
    /// After a merge, those of `updated` whose objects had been read.
    var refreshed: [NSManagedObjectID] = []
    /// Whether it is known that `inserted` and `updated` have no ID twice.
    var areDistinct: Bool = false

    var isEmpty: Bool { inserted.isEmpty && updated.isEmpty && deleted.isEmpty }
}
