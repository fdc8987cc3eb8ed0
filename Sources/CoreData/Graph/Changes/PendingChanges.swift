import OpenCoreDataSchema
import OpenCoreDataStorage

/// The objects that a graph's next save will write. It keeps them alive until then.
///
/// It alone sets an object's `change`, so that `count`, the list, the indexes and the sets always agree with that.
final class PendingChanges {
    /// What the merge policy has decided since the last save that succeeded. Descendants are told after the next one.
    struct ResolvedConflicts {
        var objects: [NSManagedObject] = []
        var duplicates: [(loser: NSManagedObject, survivor: NSManagedObject)] = []
    }

    /// The number of objects with a change.
    private(set) var count: Int = 0
    /// The keys that `obtainPermanentIDs(for:)` set aside.
    var reservedKeys: KeyAssignment = KeyAssignment()
    /// The objects that `detectConflicts(for:)` was asked about.
    var locked: MemberList = MemberList()
    var resolved: ResolvedConflicts = ResolvedConflicts()
    /// In the order of their first change. One whose change was taken back stays listed.
    private var listed: [NSManagedObject] = []
    /// By root entity. Empty until a fetch asks, since most saves come without one.
    private var indexes: [PendingIndex?] = []
    /// The sets that have been asked for. They are kept current from then on, so a loop that reads one stays linear.
    private var sets: [ObjectState.Change: Set<NSManagedObject>] = [:]

    /// The objects with unsaved changes. An object whose deletion was merged from another writer is left out: its
    /// `isDeleted` is true, but there is nothing to save.
    var changed: [NSManagedObject] {
        count == listed.count ? listed : listed.filter { $0.change != .none && !$0.state.isGone }
    }

    /// The locked objects whose versions a save would not check anyway.
    var lockedOnly: [NSManagedObject] {
        locked.elements.filter { $0.isLive && $0.state.isStored && $0.state.hasRow && !$0.hasChangesToWrite }
    }

    /// The objects whose versions a save checks.
    var checked: [NSManagedObject] { changed.filter { !$0.isLive || $0.hasChangesToWrite } + lockedOnly }

    /// The objects with this change. One that was inserted and then deleted is in no set.
    func objects(_ change: ObjectState.Change) -> Set<NSManagedObject> {
        if let set = sets[change] { return set }
        let set = Set(changed.filter { $0.change == change && $0.belongsInSetOfItsChange })
        sets[change] = set
        return set
    }

    /// The changed objects of an entity's hierarchy, or nil when there are none.
    func index(of entity: Entity) -> PendingIndex? {
        if indexes.isEmpty { listed.forEach(addToIndex) }
        return entity.root < indexes.count ? indexes[entity.root] : nil
    }

    func setChange(_ change: ObjectState.Change, of object: NSManagedObject) {
        let former = object.change
        let needsListing = object.state.record(change)
        count += (change == .none ? 0 : 1) - (former == .none ? 0 : 1)
        if !sets.isEmpty {
            sets[former]?.remove(object)
            if object.belongsInSetOfItsChange { sets[change]?.insert(object) }
        }
        guard needsListing else { return }
        listed.append(object)
        if !indexes.isEmpty { addToIndex(object) }
    }

    private func addToIndex(_ object: NSManagedObject) {
        let root = object.runtime.entity.root
        if indexes.isEmpty { indexes = Array(repeating: nil, count: object.runtime.schema.entities.count) }
        if indexes[root] == nil { indexes[root] = PendingIndex() }
        indexes[root]?.add(object)
    }

    /// Tells the indexes that a changed object's values are no longer the ones that they saw.
    func noteChange(of object: NSManagedObject) {
        if object.state.markUnindexed(), !indexes.isEmpty { index(of: object.runtime.entity)?.noteChange(of: object) }
    }

    /// For when keys in the rows have changed, which the indexes have as values.
    func noteNewKeys() {
        for index in indexes { index?.dropValueIndexes() }
    }

    func removeAll() {
        // Objects are released only once all is in order again, since their deinitializers are the app's code.
        withExtendedLifetime((listed, locked, resolved)) {
            listed.forEachBorrowed { $0.state.didLeavePendingChanges() }
            (count, listed, indexes, sets) = (0, [], [], [:])
            (locked, resolved, reservedKeys) = (MemberList(), ResolvedConflicts(), KeyAssignment())
        }
    }
}

extension NSManagedObject {
    fileprivate var belongsInSetOfItsChange: Bool { change != .deleted || state.isStored }
}
