import Foundation
import OpenCoreDataSchema
import Synchronization

extension NSManagedObjectContext {
    /// What one save or batch request did to a store.
    struct SavedKeys: Sendable {
        var inserted: [ObjectKey] = []
        var updated: [ObjectKey] = []
        var deleted: [ObjectKey] = []
    }

    /// Whether the saves of the coordinator's other contexts are merged, each in a block queued on this context.
    public var automaticallyMergesChangesFromParent: Bool {
        get { mergesAutomatically.load(ordering: .relaxed) }
        set {
            mergesAutomatically.store(newValue, ordering: .relaxed)
            persistentStoreCoordinator?.mergingContexts.update(self)
        }
    }

    /// Brings the context up to date with another's did-save or object-ID notification. It may be called from any
    /// thread, and waits for the context's queue.
    ///
    /// Updated objects are refreshed under their unsaved changes, and deleted ones leave the context.
    public func mergeChanges(fromContextDidSave notification: Notification) {
        guard notification.object as AnyObject? !== self else { return }
        Self.mergeChanges(fromRemoteContextSave: notification.userInfo ?? [:], into: [self])
    }

    /// Merges changes that no context of these coordinators saved, such as those of a batch request.
    ///
    /// The inserted, updated and deleted keys each hold a collection of object IDs, their URIs, or objects.
    public class func mergeChanges(
        fromRemoteContextSave changeNotificationData: [AnyHashable: Any], into contexts: [NSManagedObjectContext]
    ) {
        for context in contexts {
            context.performAndWait {
                func keys(_ names: NotificationKey...) -> [ObjectKey] {
                    names.flatMap { context.keys(in: changeNotificationData[$0.rawValue]) }
                }
                var saved = SavedKeys(
                    inserted: keys(.insertedObjects, .insertedObjectIDs),
                    updated: keys(.updatedObjects, .updatedObjectIDs, .refreshedObjects, .refreshedObjectIDs),
                    deleted: keys(.deletedObjects, .deletedObjectIDs))
                saved.updated += context.unlistedNullifications(in: saved)
                context.merge(saved)
            }
        }
    }

    /// Posts the IDs of a save, and passes it to the contexts that merge by themselves.
    final func publish(_ saved: SavedKeys, in store: NSPersistentStore) {
        post(.NSManagedObjectContextDidSaveObjectIDs, saved)
        for other in persistentStoreCoordinator?.mergingContexts.all ?? [] where other !== self {
            other.perform { if other.currentStore() === store { other.merge(saved) } }
        }
    }

    /// Drops objects whose rows another writer has deleted.
    final func forgetDeleted(_ objects: [NSManagedObject]) {
        // What this context has linked to one of them since is subject to its delete rules.
        for object in objects where object.change == .updated { delete(object) }
        propagateDeletes()
        let neighbours = objects.flatMap(\.loadedDestinations)
        for object in objects { touch(object) }
        unregister(objects)
        for object in objects { object.change = .deleted }
        var seen = Set<ObjectIdentifier>()
        for neighbour in neighbours where neighbour.isLive && seen.insert(ObjectIdentifier(neighbour)).inserted {
            if !neighbour.isFault { refresh(neighbour, mergeChanges: true) }
        }
    }

    private func merge(_ saved: SavedKeys) {
        guard !(saved.inserted.isEmpty && saved.updated.isEmpty && saved.deleted.isEmpty) else { return }
        processPendingChanges()
        generation.advance()
        withoutUndo {
            forgetDeleted(saved.deleted.compactMap(registeredObject))
            for object in saved.updated.compactMap(registeredObject) { refresh(object, mergeChanges: true) }
            for object in saved.inserted.map(object(for:)) where object.isLive && !object.hasChanges {
                // It may be known already, from a fetch or as the row that a batch insert updated.
                if !object.isFault { object.turnIntoFault(keepingTransients: true) }
                object.flags.remove(.announced)
                touch(object)
            }
            processPendingChanges()
        }
        post(.NSManagedObjectContextDidMergeChangesObjectIDs, saved)
    }

    private func keys(in collection: Any?) -> [ObjectKey] {
        guard let collection else { return [] }
        guard let elements = (collection as? any Sequence).map({ Self.elements(of: $0) }) else {
            fatalError("Changes to merge must be collections of object IDs, not \(type(of: collection)).")
        }
        return elements.compactMap { element in
            let uri = (element as? URL).flatMap {
                persistentStoreCoordinator?.managedObjectID(forURIRepresentation: $0)
            }
            guard let id = element as? NSManagedObjectID ?? (element as? NSManagedObject)?.objectID ?? uri,
                !id.isTemporaryID
            else { return nil }
            return key(for: id)
        }
    }

    private static func elements(of sequence: some Sequence) -> [Any] { sequence.map { $0 } }

    private func post(_ name: Notification.Name, _ saved: SavedKeys) {
        let lists: [NotificationKey: [ObjectKey]] = [
            .insertedObjectIDs: saved.inserted, .updatedObjectIDs: saved.updated, .deletedObjectIDs: saved.deleted,
        ]
        var userInfo: [AnyHashable: Any] = [:]
        for (name, keys) in lists where !keys.isEmpty { userInfo[name.rawValue] = Set(keys.map(objectID)) }
        NotificationCenter.default.post(name: name, object: self, userInfo: userInfo)
    }
}

/// The contexts of one coordinator that merge its saves by themselves, held weakly.
final class MergingContexts: Sendable {
    private struct Entry: Sendable {
        weak var context: NSManagedObjectContext?
    }

    private let entries: Mutex<[Entry]> = Mutex([])

    var all: [NSManagedObjectContext] {
        entries.withLock { $0 }.compactMap(\.context).filter(\.automaticallyMergesChangesFromParent)
    }

    func update(_ context: NSManagedObjectContext) {
        guard context.automaticallyMergesChangesFromParent else { return }
        // The others are kept until the lock is given up, so that none is deinitialized under it.
        _ = entries.withLock { entries in
            let others = entries.compactMap(\.context).filter { $0 !== context }
            entries = (others + [context]).map(Entry.init)
            return others
        }
    }
}

extension NSManagedObject {
    /// The objects that its relationships are known to lead to, without asking the store.
    fileprivate var loadedDestinations: [NSManagedObject] {
        runtime.entity.relationships.flatMap { relationship -> [NSManagedObject] in
            if case .toMany(let toMany)? = self[attachment: relationship] { return toMany.elements }
            guard relationship.hasCell, let key = row.object(at: relationship.slot) else { return [] }
            return context?.registeredObject(for: key).map { [$0] } ?? []
        }
    }
}
