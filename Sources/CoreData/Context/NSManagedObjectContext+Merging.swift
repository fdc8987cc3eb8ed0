import Foundation

/// Passing saves between contexts. `MergeOperation` does the merging itself.
extension NSManagedObjectContext {
    final func merge(_ notification: Notification) {
        let sender = notification.object as? NSManagedObjectContext
        guard sender !== self else { return }
        if let sender, sender.parent != nil {
            // A child's save is in its ancestors already, and in no store that another family could read it from.
            guard sender.root === root, !sender.ancestors.contains(where: { $0 === self }) else { return }
        }
        let saved = SavedIDs(notification.userInfo ?? [:], coordinator: persistentStoreCoordinator)
        let isFromFamily = parent != nil && sender?.root === root
        performNowOrLater { self.merge(saved, isFromFamily: isFromFamily, mayLackNullifications: true) }
    }

    /// Merges changes that no context of these coordinators saved, such as those of a batch request.
    ///
    /// The inserted, updated and deleted keys each hold a collection of object IDs, their URIs, or objects.
    public class func mergeChanges(
        fromRemoteContextSave changeNotificationData: [AnyHashable: Any], into contexts: [NSManagedObjectContext]
    ) {
        // A child reads its parent's unsaved objects, so those must be up to date first.
        for context in contexts.sorted(by: { $0.ancestors.count < $1.ancestors.count }) {
            let saved = SavedIDs(changeNotificationData, coordinator: context.persistentStoreCoordinator)
            context.performNowOrLater { context.merge(saved, isFromFamily: false, mayLackNullifications: true) }
        }
    }

    /// The contexts that merge this one's saves by themselves, other than its children: its siblings, or the other roots.
    final var mergeGroup: WeakSet<NSManagedObjectContext>? {
        parent?.mergingChildren ?? persistentStoreCoordinator?.mergingContexts
    }

    final func pass(_ saved: SavedIDs, to contexts: WeakSet<NSManagedObjectContext>, isFromFamily: Bool) {
        for other in contexts.all where other !== self {
            other.perform { other.merge(saved, isFromFamily: isFromFamily, mayLackNullifications: false) }
        }
    }

    private func merge(_ ids: SavedIDs, isFromFamily: Bool, mayLackNullifications: Bool) {
        let merged = MergeOperation(graph: graph)
            .run(ids, isFromFamily: isFromFamily, mayLackNullifications: mayLackNullifications)
        guard !merged.isEmpty else { return }
        NotificationCenter.default.post(
            name: .NSManagedObjectContextDidMergeChangesObjectIDs, object: self, userInfo: merged.userInfo)
        pass(merged, to: mergingChildren, isFromFamily: true)
    }
}
