import Foundation
import OpenCoreDataStorage

/// Posts a context's notifications about objects, with their sets in `userInfo`.
///
/// A save reports its objects twice, as changed and as saved. Their set takes as long to make as they did, so
/// during a save it is kept from the one notification to the other.
final class ContextNotifier {
    private var isSaving: Bool = false
    /// By the key in `userInfo`.
    private var lastSets: [String: (members: [ObjectIdentifier], set: Set<NSManagedObject>)] = [:]

    func duringSave(_ save: () throws -> Void) rethrows {
        let wasSaving = exchange(&isSaving, with: true)
        defer { (isSaving, lastSets) = (wasSaving, [:]) }
        try save()
    }

    /// Only the keys with objects are present.
    func postChanges(_ changes: ObjectChanges, of context: NSManagedObjectContext) {
        var userInfo: [AnyHashable: Any] = [:]
        let distinct = [
            (NSInsertedObjectsKey, changes.inserted), (NSUpdatedObjectsKey, changes.updated),
            (NSDeletedObjectsKey, changes.deleted),
        ]
        for (key, objects) in distinct where !objects.isEmpty { userInfo[key] = set(of: objects, for: key) }
        if !changes.refreshed.isEmpty { userInfo[NSRefreshedObjectsKey] = Set(changes.refreshed) }
        if !changes.invalidated.isEmpty { userInfo[NSInvalidatedObjectsKey] = Set(changes.invalidated) }
        NotificationCenter.default.post(
            name: .NSManagedObjectContextObjectsDidChange, object: context, userInfo: userInfo)
    }

    func postSave(_ changes: ObjectChanges, tokens: [AnyHashable: Any], of context: NSManagedObjectContext) {
        var userInfo = tokens
        userInfo[NSInsertedObjectsKey] = set(of: changes.inserted, for: NSInsertedObjectsKey)
        userInfo[NSUpdatedObjectsKey] = set(of: changes.updated, for: NSUpdatedObjectsKey)
        userInfo[NSDeletedObjectsKey] = set(of: changes.deleted, for: NSDeletedObjectsKey)
        NotificationCenter.default.post(name: .NSManagedObjectContextDidSave, object: context, userInfo: userInfo)
        // Release the sets while the save's arrays still hold the objects. If they held the last references, they would free
        // them in hash order, which fragments the heap.
        lastSets = [:]
    }

    private func set(of objects: [NSManagedObject], for key: String) -> Set<NSManagedObject> {
        guard isSaving, objects.count > 1 else { return Set(distinct: objects) }
        let members = objects.mapBorrowed { ObjectIdentifier($0) }
        if let last = lastSets[key], last.members == members { return last.set }
        let set = Set(distinct: objects)
        lastSets[key] = (members, set)
        return set
    }
}
