import Foundation

/// What one save or batch request did, in the form that passes between contexts.
struct SavedIDs: Sendable {
    var inserted: [NSManagedObjectID] = []
    var updated: [NSManagedObjectID] = []
    var deleted: [NSManagedObjectID] = []
    /// After a merge, those of `updated` whose objects had been read.
    var refreshed: [NSManagedObjectID] = []
    /// Whether it is known that `inserted` has no ID twice.
    var areInsertsDistinct: Bool = false

    var isEmpty: Bool { inserted.isEmpty && updated.isEmpty && deleted.isEmpty }

    var userInfo: [AnyHashable: Any] {
        let sets = [
            NSInsertedObjectIDsKey: areInsertsDistinct ? Set(distinct: inserted) : Set(inserted),
            NSUpdatedObjectIDsKey: Set(updated), NSDeletedObjectIDsKey: Set(deleted),
            NSRefreshedObjectIDsKey: Set(refreshed),
        ]
        return sets.filter { !$1.isEmpty }
    }
}

extension SavedIDs {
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
