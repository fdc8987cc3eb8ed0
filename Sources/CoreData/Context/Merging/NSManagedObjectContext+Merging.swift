import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    /// What one save or batch request did.
    struct SavedKeys: Sendable {
        var inserted: [ObjectKey] = []
        var updated: [ObjectKey] = []
        var deleted: [ObjectKey] = []
    }

    /// Whether saves are merged, each in a block queued on this context: those of the coordinator's other contexts,
    /// or for a child, what its parent saves, merges or gets from another child.
    public var automaticallyMergesChangesFromParent: Bool {
        get { mergesAutomatically.load(ordering: .relaxed) }
        set {
            mergesAutomatically.store(newValue, ordering: .relaxed)
            if newValue { persistentStoreCoordinator?.mergingContexts.add(self) }
        }
    }

    /// Brings the context up to date with another's did-save or object-ID notification. It may be called from any
    /// thread. It waits for the context's queue, unless it is called on that of an ancestor.
    ///
    /// Updated objects are refreshed under their unsaved changes, and deleted ones leave the context.
    public func mergeChanges(fromContextDidSave notification: Notification) {
        let sender = notification.object as? NSManagedObjectContext
        guard sender !== self else { return }
        if let sender, sender.parent != nil {
            // A child's save is in its ancestors already, and in no store that another family could read it from.
            guard sender.root === root, !sender.ancestors.contains(where: { $0 === self }) else { return }
        }
        let saved = SavedIDs(notification.userInfo ?? [:], coordinator: persistentStoreCoordinator)
        let isFromFamily = parent != nil && sender?.root === root
        performWithoutWaitingDownwards { self.merge(saved, isFromFamily: isFromFamily, mayLackNullifications: true) }
    }

    /// Merges changes that no context of these coordinators saved, such as those of a batch request.
    ///
    /// The inserted, updated and deleted keys each hold a collection of object IDs, their URIs, or objects.
    public class func mergeChanges(
        fromRemoteContextSave changeNotificationData: [AnyHashable: Any], into contexts: [NSManagedObjectContext]
    ) {
        // A child reads its parent's unsaved objects, so those must be up to date first.
        for context in contexts.sorted(by: { Array($0.ancestors).count < Array($1.ancestors).count }) {
            let saved = SavedIDs(changeNotificationData, coordinator: context.persistentStoreCoordinator)
            context.performWithoutWaitingDownwards { context.merge(saved, mayLackNullifications: true) }
        }
    }

    /// Posts the IDs of a save, and passes it to the contexts that merge by themselves.
    final func publish(_ saved: SavedIDs) {
        NotificationCenter.default.post(
            name: .NSManagedObjectContextDidSaveObjectIDs, object: self, userInfo: saved.userInfo)
        let peers = parent?.children.all ?? persistentStoreCoordinator?.mergingContexts.all.filter { $0.parent == nil }
        pass(saved, to: peers ?? [], isFromFamily: parent != nil)
        pass(saved, to: children.all, isFromFamily: true)
    }

    /// Tells the children that merge by themselves of the changes that are about to be dropped.
    final func publishDiscarding() {
        let children = children.all
        guard hasChanges, children.contains(where: \.automaticallyMergesChangesFromParent) else { return }
        let (stored, new) = (
            pending.changed.filter { $0.flags.contains(.stored) },
            pending.changed.filter { !$0.flags.contains(.stored) }
        )
        pass(SavedIDs(updated: stored.map(\.objectID), deleted: new.map(\.objectID)), to: children, isFromFamily: true)
    }

    final func ids(of saved: SavedKeys) -> SavedIDs {
        SavedIDs(
            inserted: saved.inserted.map(objectID), updated: saved.updated.map(objectID),
            deleted: saved.deleted.map(objectID))
    }

    /// Drops objects whose rows another writer has deleted.
    final func forgetDeleted(_ objects: [NSManagedObject]) {
        let neighbours = objects.flatMap(\.loadedDestinations)
        // Their saved links went with their rows. Only those that this context has made since are left, and get the
        // delete rules: a member that the other writer moved away first must not be caught by a cascade.
        for object in objects where object.hasChanges && !object.isInaccessible {
            object.rebase(on: object.unlinkedRow)
        }
        let edited = objects.filter { $0.change == .updated }
        for object in edited { delete(object) }
        propagateDeletes()
        for object in edited { object.leaveToManys() }
        for object in objects { touch(object) }
        unregister(objects)
        for object in objects { object.change = .deleted }
        var seen = Set<ObjectIdentifier>()
        for neighbour in neighbours where neighbour.isLive && seen.insert(ObjectIdentifier(neighbour)).inserted {
            guard !neighbour.isFault else { continue }
            // During a save, a refresh would settle the neighbour's own conflict behind the merge policy's back.
            if isSaving { bringUpToDate(neighbour) } else { refresh(neighbour, mergeChanges: true) }
        }
    }

    private func pass(_ saved: SavedIDs, to contexts: [NSManagedObjectContext], isFromFamily: Bool) {
        for other in contexts where other !== self && other.automaticallyMergesChangesFromParent {
            other.queueMerge { other.merge(saved, isFromFamily: isFromFamily) }
        }
    }

    /// - Parameter isFromFamily: Whether the descendants have been told of the new versions already.
    private func merge(_ ids: SavedIDs, isFromFamily: Bool = false, mayLackNullifications: Bool = false) {
        processPendingChanges()
        let merged = holdingAncestors {
            var saved = SavedKeys(inserted: keys(ids.inserted), updated: keys(ids.updated), deleted: keys(ids.deleted))
            if mayLackNullifications { saved.updated += unlistedNullifications(in: saved) }
            advanceRevision()
            let refreshed = saved.updated.filter { registeredObject(for: $0)?.isFault == false }
            withoutUndo { holdingObservers { apply(saved) } }
            if !isFromFamily, !children.all.isEmpty { announceVersions(of: saved.updated) }
            var merged = self.ids(of: saved)
            merged.refreshed = refreshed.map(objectID)
            return merged
        }
        guard !merged.isEmpty else { return }
        withoutUndo(processPendingChanges)
        NotificationCenter.default.post(
            name: .NSManagedObjectContextDidMergeChangesObjectIDs, object: self, userInfo: merged.userInfo)
        pass(merged, to: children.all, isFromFamily: true)
    }

    /// The loaded objects whose to-one a deletion has cleared in the store. A batch delete does not report them.
    private func unlistedNullifications(in saved: SavedKeys) -> [ObjectKey] {
        guard !saved.deleted.isEmpty, let schema = runtime?.schema else { return [] }
        let deleted = Set(saved.deleted.map(schema.identity))
        let roots = Set(deleted.map(\.entity))
        let links = schema.properties.filter {
            $0.kind == .toOne && $0.hasCell && roots.contains(schema.destination(of: $0).root)
                && schema.storedInverse(of: $0)?.relationship?.deleteRule == .nullify
        }
        guard !links.isEmpty else { return [] }
        let listed = deleted.union(saved.updated.map(schema.identity))
        return registry.objects.filter { object in
            guard object.flags.contains(.stored), !listed.contains(schema.identity(of: object.key)) else {
                return false
            }
            return links.contains { link in
                guard schema.owner(of: link).subtree.contains(object.key.entity),
                    let target = (object.snapshot ?? object.row).object(at: link.slot)
                else { return false }
                return deleted.contains(schema.identity(of: target))
            }
        }.map(\.key)
    }

    /// A write that an ancestor has merged is no conflict for its descendants. Without the rows, it stays one.
    private func announceVersions(of keys: [ObjectKey]) {
        let hierarchies = Dictionary(grouping: keys) { requiredRuntime.schema.entities[$0.entity].root }
        let rows = hierarchies.values.flatMap { (try? self.rows(for: $0, in: reader())) ?? [] }
        announce(Renewal(steps: rows.map { ($0.key, 0..<max($0.version, 0)) }))
    }

    final func apply(_ saved: SavedKeys) {
        tellTrackers { $0.note(stored: saved.inserted + saved.updated + saved.deleted) }
        // The app has not asked for these refreshes, and may still hold what stood in for an unreadable value.
        let failures = readFailures
        defer { readFailures.formUnion(failures) }
        let deleted = saved.deleted.compactMap(registeredObject).filter(isReallyDeleted)
        var leaving = MemberList(deleted)
        let updated = saved.updated.compactMap(registeredObject).filter { !leaving.contains($0) }
        let edited = updated.flatMap { object in object.editedToManys.map { (object, $0) } }
        for object in updated { refresh(object, mergeChanges: true) }
        // After the refresh, so that delete rules follow the links as they are now.
        forgetDeleted(deleted)
        // Loading finds the edits that the other writer has made too.
        for (owner, relationship) in edited where owner.isLive { _ = owner.loadedToMany(for: relationship) }
        for key in saved.inserted {
            if parent != nil, let known = registeredObject(for: key) {
                // The child has had it since before its parent saved it, and may have made it.
                refresh(known, mergeChanges: true)
                continue
            }
            let object = object(for: key)
            guard object.isLive, !object.hasChanges else { continue }
            // It may be known already, from a fetch or as the row that a batch insert updated.
            if !object.isFault { object.turnIntoFault(keepingTransients: true) }
            object.flags.remove(.announced)
            touch(object)
        }
    }

    /// News within a family can be of a deletion that has been undone since, or that this context has yet to save.
    private func isReallyDeleted(_ object: NSManagedObject) -> Bool {
        guard object.flags.contains(.stored) else { return false }
        guard parent != nil || object.hasChanges else { return true }
        return (try? rows(for: [object.key], in: reader()))?.isEmpty == true
    }

    /// Temporary IDs mean something in a child only.
    private func keys(_ ids: [NSManagedObjectID]) -> [ObjectKey] {
        ids.compactMap(key).filter { parent != nil || !$0.isTemporary }
    }
}

extension NSManagedObject {
    /// The saved values, without the to-one links.
    fileprivate var unlinkedRow: Row {
        var saved = snapshot ?? row
        for cell in runtime.entity.cells where cell.kind == .toOne { saved.setNull(at: cell.slot) }
        return saved
    }

    /// Takes the object out of the to-manys that no delete rule has cleared. They hide an object that is gone, so the
    /// app could not remove it, and every save would fail.
    fileprivate func leaveToManys() {
        for relationship in runtime.entity.relationships {
            guard let inverse = runtime.schema.inverse(of: relationship), inverse.kind == .toMany else { continue }
            for owner in destinations(of: relationship) where owner.has(inverse) { owner.dropSide(inverse, self) }
        }
    }

    /// The objects that its relationships are known to lead to, without asking the store.
    fileprivate var loadedDestinations: [NSManagedObject] {
        runtime.entity.relationships.flatMap { relationship -> [NSManagedObject] in
            if case .toMany(let toMany)? = self[attachment: relationship] { return toMany.elements }
            guard relationship.hasCell, let key = row.object(at: relationship.slot) else { return [] }
            return context?.registeredObject(for: key).map { [$0] } ?? []
        }
    }
}
