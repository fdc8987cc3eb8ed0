import OpenCoreDataSchema

/// What a root's merge policy made of changes that its descendants may have saved, and still believe in.
struct Resolution: Sendable {
    var changes: NSManagedObjectContext.SavedKeys
    var duplicates: [(loser: ObjectKey, survivor: ObjectKey)]
}

extension NSManagedObjectContext {
    /// Nil when the save that is being committed met no conflict.
    final func resolution(permanentKey: (NSManagedObject) -> ObjectKey) -> Resolution? {
        guard !pending.conflicted.isEmpty else { return nil }
        let objects = pending.changed + pending.conflicted
        return Resolution(
            changes: SavedKeys(
                updated: objects.filter(\.isLive).map(permanentKey),
                deleted: objects.filter { !$0.isLive }.map(permanentKey)),
            duplicates: pending.duplicates.map { (permanentKey($0.loser), permanentKey($0.survivor)) })
    }

    /// Merges the waiting resolutions, and says whether there were any.
    ///
    /// What this context has done to a duplicate since it saved it passes to the object that took its place.
    @discardableResult
    final func adoptResolutions() -> Bool {
        catchUp()
        guard !resolutions.isEmpty else { return false }
        let waiting = resolutions
        resolutions = []
        holdingAncestors {
            withoutUndo {
                holdingObservers { for resolution in waiting { adopt(resolution) } }
            }
        }
        return true
    }

    private func adopt(_ resolution: Resolution) {
        let pairs = resolution.duplicates.compactMap { loser, survivor in
            registeredObject(for: loser).map { (loser: $0, survivor: object(for: survivor)) }
        }
        let survivors = Dictionary(pairs.map { (ObjectIdentifier($0.loser), $0.survivor) }) { first, _ in first }
        for object in pending.changed where object.isLive { object.redirectOneWayLinks(to: survivors) }
        let edited = pairs.filter(\.loser.isUpdated)
        let edits = edited.flatMap { $0.loser.edits(for: $0.survivor) { survivors[ObjectIdentifier($0)] ?? $0 } }
        for (loser, _) in edited { refresh(loser, mergeChanges: false) }
        apply(resolution.changes)
        for edit in edits { edit() }
    }
}

extension NSManagedObject {
    /// The steps that make this object's unsaved changes to another.
    fileprivate func edits(
        for other: NSManagedObject, replacing current: (NSManagedObject) -> NSManagedObject
    ) -> [() -> Void] {
        changedProperties.map { property in
            switch property.kind {
            case .toMany:
                let (added, removed) = (
                    toMany(for: property).added.elements.map(current), toMany(for: property).removed.elements
                )
                return {
                    for member in removed where member.isLive { other.removeMember(member, from: property) }
                    for member in added where member.isLive { other.addMember(member, to: property) }
                }
            case .toOne:
                let destination = destination(of: property).map(current)
                return { other.setDestination(destination, of: property) }
            case .attribute, .fetched:
                let value = value(of: property)
                return { other.setValue(value, of: property, isTracked: true) }
            }
        }
    }
}
