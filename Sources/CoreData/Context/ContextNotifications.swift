import Foundation

/// In a context's notifications, the inserted objects, as a `Set<NSManagedObject>`.
public let NSInsertedObjectsKey: String = NSManagedObjectContext.NotificationKey.insertedObjects.rawValue
/// In a context's notifications, the updated objects, as a `Set<NSManagedObject>`.
public let NSUpdatedObjectsKey: String = NSManagedObjectContext.NotificationKey.updatedObjects.rawValue
/// In a context's notifications, the deleted objects, as a `Set<NSManagedObject>`.
public let NSDeletedObjectsKey: String = NSManagedObjectContext.NotificationKey.deletedObjects.rawValue
/// In a context's notifications, the objects that were refreshed or rolled back, as a `Set<NSManagedObject>`.
public let NSRefreshedObjectsKey: String = NSManagedObjectContext.NotificationKey.refreshedObjects.rawValue
/// In a context's notifications, the objects whose store was removed, as a `Set<NSManagedObject>`.
public let NSInvalidatedObjectsKey: String = NSManagedObjectContext.NotificationKey.invalidatedObjects.rawValue
/// Present after a reset, with an array of the IDs of the objects that the context had.
public let NSInvalidatedAllObjectsKey: String = NSManagedObjectContext.NotificationKey.invalidatedAllObjects.rawValue
/// In the did-save notification of a pinned context: its `NSQueryGenerationToken` after the save.
public let NSManagedObjectContextQueryGenerationKey: String = NSManagedObjectContext.NotificationKey.queryGeneration
    .rawValue

/// The IDs of the inserted objects, as a `Set<NSManagedObjectID>`. Absent when there are none.
public let NSInsertedObjectIDsKey: String = NSManagedObjectContext.NotificationKey.insertedObjectIDs.rawValue
/// The IDs of the updated objects, as a `Set<NSManagedObjectID>`. Absent when there are none.
public let NSUpdatedObjectIDsKey: String = NSManagedObjectContext.NotificationKey.updatedObjectIDs.rawValue
/// The IDs of the deleted objects, as a `Set<NSManagedObjectID>`. Absent when there are none.
public let NSDeletedObjectIDsKey: String = NSManagedObjectContext.NotificationKey.deletedObjectIDs.rawValue
/// The IDs of the objects that a merge refreshed, as a `Set<NSManagedObjectID>`. Absent when there are none.
public let NSRefreshedObjectIDsKey: String = NSManagedObjectContext.NotificationKey.refreshedObjectIDs.rawValue
/// Never present here: invalid objects are reported under `NSInvalidatedObjectsKey` alone.
public let NSInvalidatedObjectIDsKey: String = NSManagedObjectContext.NotificationKey.invalidatedObjectIDs.rawValue

extension Notification.Name {
    /// Posted after the did-save notification, with IDs that are safe to keep and to pass between queues.
    public static let NSManagedObjectContextDidSaveObjectIDs: Notification.Name = .init(
        "NSManagedObjectContextDidSaveObjectIDsNotification")
    /// Posted after a merge, with the IDs that were merged.
    public static let NSManagedObjectContextDidMergeChangesObjectIDs: Notification.Name = .init(
        "NSManagedObjectContextDidMergeChangesObjectIDsNotification")
    /// Posted when pending changes are processed. Only the keys with objects are present.
    public static let NSManagedObjectContextObjectsDidChange: Notification.Name = .init(
        "NSObjectsChangedInManagingContextNotification")
    /// Posted before validation, without `userInfo`. What an observer changes joins the save.
    public static let NSManagedObjectContextWillSave: Notification.Name = .init(
        "NSManagingContextWillSaveChangesNotification")
    /// Posted after a save, with the inserted, updated and deleted objects.
    public static let NSManagedObjectContextDidSave: Notification.Name = .init(
        "NSManagingContextDidSaveChangesNotification")
}

extension NSManagedObjectContext {
    /// The keys of a context's notifications. Index `userInfo` with a key's `rawValue`.
    public enum NotificationKey: String, Sendable {
        case insertedObjects = "inserted"
        case updatedObjects = "updated"
        case deletedObjects = "deleted"
        case refreshedObjects = "refreshed"
        case invalidatedObjects = "invalidated"
        case invalidatedAllObjects = "invalidatedAll"
        case queryGeneration = "NSManagedObjectContextQueryGenerationKey"
        case insertedObjectIDs = "inserted_objectIDs"
        case updatedObjectIDs = "updated_objectIDs"
        case deletedObjectIDs = "deleted_objectIDs"
        case refreshedObjectIDs = "refreshed_objectIDs"
        case invalidatedObjectIDs = "invalidated_objectIDs"
    }

    /// Posted on the context's queue when pending changes are processed.
    public static let didChangeObjectsNotification: Notification.Name = .NSManagedObjectContextObjectsDidChange
    /// Posted on the context's queue before a save validates its objects.
    public static let willSaveObjectsNotification: Notification.Name = .NSManagedObjectContextWillSave
    /// Posted on the context's queue after a save, with the objects.
    public static let didSaveObjectsNotification: Notification.Name = .NSManagedObjectContextDidSave

    /// Posted after a save that had changes, with IDs that may pass between queues.
    public static let didSaveObjectIDsNotification: Notification.Name = .NSManagedObjectContextDidSaveObjectIDs
    /// Posted on the context's queue after a merge, with the IDs that were merged.
    public static let didMergeChangesObjectIDsNotification: Notification.Name =
        .NSManagedObjectContextDidMergeChangesObjectIDs
}
