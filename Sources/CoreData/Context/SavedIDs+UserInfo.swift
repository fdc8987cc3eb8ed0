import Foundation

/// The form that the IDs of a save have in a notification.
extension SavedIDs {
    var userInfo: [AnyHashable: Any] {
        var userInfo: [AnyHashable: Any] = [:]
        func add(_ ids: [NSManagedObjectID], for key: String, areDistinct: Bool = false) {
            if !ids.isEmpty { userInfo[key] = areDistinct ? Set(distinct: ids) : Set(ids) }
        }
        add(inserted, for: NSInsertedObjectIDsKey, areDistinct: areDistinct)
        add(updated, for: NSUpdatedObjectIDsKey, areDistinct: areDistinct)
        add(deleted, for: NSDeletedObjectIDsKey)
        add(refreshed, for: NSRefreshedObjectIDsKey)
        return userInfo
    }

    /// Reads collections of objects, IDs or URIs under either form of each key.
    init(_ userInfo: [AnyHashable: Any], coordinator: NSPersistentStoreCoordinator?) {
        func ids(_ names: NSManagedObjectContext.NotificationKey...) -> [NSManagedObjectID] {
            names.compactMap { userInfo[$0.rawValue] }.flatMap(Self.requireElements).compactMap { element in
                element as? NSManagedObjectID ?? (element as? NSManagedObject)?.objectID
                    ?? (element as? URL).flatMap { coordinator?.managedObjectID(forURIRepresentation: $0) }
            }
        }
        self.init(
            inserted: ids(.insertedObjects, .insertedObjectIDs),
            updated: ids(.updatedObjects, .updatedObjectIDs, .refreshedObjects, .refreshedObjectIDs),
            deleted: ids(.deletedObjects, .deletedObjectIDs))
    }

    private static func requireElements(of collection: Any) -> [Any] {
        guard let elements = elements(ofCollection: collection) else {
            fatalError("Changes to merge must be collections of object IDs, not \(type(of: collection)).")
        }
        return elements
    }
}

/// The elements of an array or a set, in Swift's form or in Foundation's. Nil for anything that is no sequence.
func elements(ofCollection collection: Any) -> [Any]? {
    func open(_ sequence: some Sequence) -> [Any] { sequence.map { $0 } }
    guard let sequence = collection as? any Sequence else { return nil }
    return open(sequence)
}
