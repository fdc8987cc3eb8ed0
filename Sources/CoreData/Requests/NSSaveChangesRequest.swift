import Foundation

/// The part of a context's save that concerns one incremental store. With no objects, it asks for the metadata to be
/// saved.
open class NSSaveChangesRequest: NSPersistentStoreRequest {
    /// They have their permanent IDs.
    public let insertedObjects: Set<NSManagedObject>?
    public let updatedObjects: Set<NSManagedObject>?
    public let deletedObjects: Set<NSManagedObject>?
    /// The unchanged objects that `detectConflicts(for:)` was asked about.
    public let lockedObjects: Set<NSManagedObject>?

    public init(
        inserted insertedObjects: Set<NSManagedObject>?, updated updatedObjects: Set<NSManagedObject>?,
        deleted deletedObjects: Set<NSManagedObject>?, locked lockedObjects: Set<NSManagedObject>?
    ) {
        self.insertedObjects = insertedObjects
        self.updatedObjects = updatedObjects
        self.deletedObjects = deletedObjects
        self.lockedObjects = lockedObjects
    }

    open override var requestType: NSPersistentStoreRequestType { .saveRequestType }

    open override func copy(with zone: NSZone? = nil) -> Any {
        affectingSameStores(
            NSSaveChangesRequest(
                inserted: insertedObjects, updated: updatedObjects, deleted: deletedObjects, locked: lockedObjects))
    }
}
