import Foundation

/// The keys of a context's notifications. Each holds a `Set<NSManagedObject>`.
public let NSInsertedObjectsKey: String = NSManagedObjectContext.NotificationKey.insertedObjects.rawValue
public let NSUpdatedObjectsKey: String = NSManagedObjectContext.NotificationKey.updatedObjects.rawValue
public let NSDeletedObjectsKey: String = NSManagedObjectContext.NotificationKey.deletedObjects.rawValue
public let NSRefreshedObjectsKey: String = NSManagedObjectContext.NotificationKey.refreshedObjects.rawValue
public let NSInvalidatedObjectsKey: String = NSManagedObjectContext.NotificationKey.invalidatedObjects.rawValue
/// Present after a reset, with an array of the IDs of the objects that the context had.
public let NSInvalidatedAllObjectsKey: String = NSManagedObjectContext.NotificationKey.invalidatedAllObjects.rawValue

extension Notification.Name {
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
    public enum NotificationKey: String, Sendable {
        case insertedObjects = "inserted"
        case updatedObjects = "updated"
        case deletedObjects = "deleted"
        case refreshedObjects = "refreshed"
        case invalidatedObjects = "invalidated"
        case invalidatedAllObjects = "invalidatedAll"
    }

    public static let didChangeObjectsNotification: Notification.Name = .NSManagedObjectContextObjectsDidChange
    public static let willSaveObjectsNotification: Notification.Name = .NSManagedObjectContextWillSave
    public static let didSaveObjectsNotification: Notification.Name = .NSManagedObjectContextDidSave

    final func post(_ name: Notification.Name, _ objects: [NotificationKey: [NSManagedObject]]) {
        var userInfo: [AnyHashable: Any] = [:]
        for (key, members) in objects { userInfo[key.rawValue] = Set(members) }
        NotificationCenter.default.post(name: name, object: self, userInfo: userInfo)
    }
}
