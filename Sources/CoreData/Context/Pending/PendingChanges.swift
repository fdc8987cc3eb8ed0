import OpenCoreDataSchema
import OpenCoreDataStorage

/// The objects that a context's next save will write. It keeps them alive until then.
final class PendingChanges {
    /// The number of objects with a change.
    private(set) var count: Int = 0
    /// During a save, the objects whose `willSave` is due.
    var unprepared: [NSManagedObject] = []
    /// The keys that `obtainPermanentIDs(for:)` set aside.
    var reservedKeys: KeyAssignment = KeyAssignment()
    /// The objects that `detectConflicts(for:)` was asked about.
    var watched: MemberList = MemberList()
    /// The objects that the merge policy has decided about, and the duplicates among them, for the descendants.
    var conflicted: [NSManagedObject] = []
    var duplicates: [(loser: NSManagedObject, survivor: NSManagedObject)] = []
    /// In the order of their first change. One whose change was taken back stays listed.
    private var listed: [NSManagedObject] = []
    /// By root entity.
    private var families: [PendingFamily?] = []

    /// An object that another writer deleted says `isDeleted` once it is gone, but there is nothing left to save.
    var changed: [NSManagedObject] {
        count == listed.count ? listed : listed.filter { $0.change != .none && !$0.flags.contains(.gone) }
    }

    func objects(_ change: NSManagedObject.Change) -> [NSManagedObject] { changed.filter { $0.change == change } }

    /// The changed objects of an entity's hierarchy, or nil when there are none.
    func family(of entity: Entity) -> PendingFamily? { entity.root < families.count ? families[entity.root] : nil }

    func setChange(_ change: NSManagedObject.Change, of object: NSManagedObject) {
        count += (change == .none ? 0 : 1) - (object.change == .none ? 0 : 1)
        object.change = change
        guard change != .none, !object.flags.contains(.listed) else { return }
        object.flags.insert(.listed)
        listed.append(object)
        let root = object.runtime.entity.root
        if families.isEmpty { families = Array(repeating: nil, count: object.runtime.schema.entities.count) }
        if families[root] == nil { families[root] = PendingFamily() }
        families[root]?.add(object)
    }

    /// Tells the indexes that a changed object's values are no longer the ones they saw.
    func noteChange(of object: NSManagedObject) {
        guard !object.flags.contains(.unindexed) else { return }
        object.flags.insert(.unindexed)
        family(of: object.runtime.entity)?.noteChange(of: object)
    }

    /// The watched objects whose versions a save would not check anyway.
    var merelyWatched: [NSManagedObject] {
        watched.elements.filter { $0.isLive && $0.flags.contains([.stored, .hasRow]) && !$0.hasChangesToWrite }
    }

    /// The objects whose versions a save checks.
    var checked: [NSManagedObject] { changed.filter { !$0.isLive || $0.hasChangesToWrite } + merelyWatched }

    /// For when keys in the rows have changed.
    func dropIndexes() {
        for family in families { family?.dropIndexes() }
    }

    func removeAll() {
        (watched, conflicted, duplicates) = (MemberList(), [], [])
        for object in listed {
            object.change = .none
            object.flags.subtract([.listed, .unindexed, .unprepared])
        }
        (count, listed, families, unprepared, reservedKeys) = (0, [], [], [], KeyAssignment())
    }
}
