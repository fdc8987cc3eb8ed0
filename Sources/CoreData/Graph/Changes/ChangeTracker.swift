import OpenCoreDataSchema

/// Follows a graph more closely than notifications allow: it also hears of rows that have no objects.
protocol ChangeTracker: AnyObject {
    /// Whether `deliverChanges()` has work to do.
    var hasChangesToDeliver: Bool { get }

    /// These were inserted, changed, deleted or taken back.
    func note(_ objects: [NSManagedObject])
    /// These rows may be different in the store.
    func note(stored keys: [ObjectKey])
    /// These were given permanent keys or IDs.
    func noteNewKeys(of objects: [NSManagedObject])
    func noteSave()
    /// The graph has let go of its objects, or has other stores.
    func noteReset()
    /// Called when the graph processes its changes.
    func deliverChanges()
}
