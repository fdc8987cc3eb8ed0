import OpenCoreDataSchema

/// A root's merge policy may overrule what a descendant has saved into it. The descendant then merges that outcome.
extension MergeOperation {
    /// Merges the outcomes that are waiting, and says whether there were any.
    ///
    /// What this graph has done to a duplicate since it saved it passes to the object that took its place.
    @discardableResult
    func adoptConflictOutcomes() -> Bool {
        let outcomes = graph.upstream.takeConflictOutcomes()
        guard !outcomes.isEmpty else { return false }
        graph.upstream.withStableKeys {
            graph.withoutUndo { graph.events.dueWatchers.holding { outcomes.forEach(adopt) } }
        }
        return true
    }

    private func adopt(_ outcome: ConflictOutcome) {
        let pairs = outcome.duplicates.compactMap { loser, survivor in
            graph.registeredObject(for: loser).map { (loser: $0, survivor: graph.object(for: survivor)) }
        }
        let survivors = Dictionary(pairs.map { (ObjectIdentifier($0.loser), $0.survivor) }) { first, _ in first }
        for object in graph.pending.changed where object.isLive { object.redirectOneWayLinks(to: survivors) }
        let edited = pairs.filter(\.loser.isUpdated)
        let edits = edited.flatMap { $0.loser.edits(for: $0.survivor) { survivors[ObjectIdentifier($0)] ?? $0 } }
        for (loser, _) in edited { graph.hooks?.refresh(loser, mergeChanges: false) }
        apply(outcome.changes)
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
                    toMany(for: property).additions.map(current), toMany(for: property).removals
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
