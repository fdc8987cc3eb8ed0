import Foundation

/// Posts a context's notifications about objects, with their sets in `userInfo`.
///
/// A save reports its new objects twice, as a change and as saved. Their set takes as long to make as they did, so
/// during a save it is kept from the one notification to the other.
final class ContextNotifier {
    private var isSaving: Bool = false
    private var lastInserted: (objects: [NSManagedObject], set: Set<NSManagedObject>)?

    func duringSave(_ save: () throws -> Void) rethrows {
        let wasSaving = exchange(&isSaving, with: true)
        defer { (isSaving, lastInserted) = (wasSaving, nil) }
        try save()
    }

    /// Only the keys with objects are present.
    func postChanges(_ changes: ObjectChanges, of context: NSManagedObjectContext) {
        var userInfo: [AnyHashable: Any] = [:]
        if !changes.inserted.isEmpty { userInfo[NSInsertedObjectsKey] = insertedSet(of: changes.inserted) }
        let others = [
            (NSUpdatedObjectsKey, changes.updated), (NSDeletedObjectsKey, changes.deleted),
            (NSRefreshedObjectsKey, changes.refreshed), (NSInvalidatedObjectsKey, changes.invalidated),
        ]
        for (key, objects) in others where !objects.isEmpty { userInfo[key] = Set(objects) }
        NotificationCenter.default.post(
            name: .NSManagedObjectContextObjectsDidChange, object: context, userInfo: userInfo)
    }

    func postSave(_ changes: ObjectChanges, tokens: [AnyHashable: Any], of context: NSManagedObjectContext) {
        var userInfo = tokens
        userInfo[NSInsertedObjectsKey] = insertedSet(of: changes.inserted)
        userInfo[NSUpdatedObjectsKey] = Set(changes.updated)
        userInfo[NSDeletedObjectsKey] = Set(changes.deleted)
        NotificationCenter.default.post(name: .NSManagedObjectContextDidSave, object: context, userInfo: userInfo)
        // Release the set while the save's arrays still hold the objects. If it held the last references, it would free
        // them in hash order, which fragments the heap.
        lastInserted = nil
    }

    private func insertedSet(of objects: [NSManagedObject]) -> Set<NSManagedObject> {
        if let last = lastInserted, last.objects.elementsEqual(objects, by: ===) { return last.set }
        let set = Set(distinct: objects)
        if isSaving { lastInserted = (objects, set) }
        return set
    }
}
