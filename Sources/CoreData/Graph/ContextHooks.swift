import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// All that a graph asks of the context that owns it.
protocol ContextHooks: AnyObject {
    // MARK: Settings

    var propagatesDeletesAtEndOfEvent: Bool { get }
    var stalenessInterval: TimeInterval { get }
    /// Who the history says has made a save.
    var author: Author { get }
    /// The coordinator's stores as they are now. Nil when it has none.
    var stores: StoreList? { get }

    /// - Throws: An error if there is no coordinator, or its model is invalid.
    func modelRuntime() throws -> ModelRuntime

    // MARK: Methods that a subclass may override, and so expects to be called

    func insert(_ object: NSManagedObject)
    func delete(_ object: NSManagedObject)
    func refresh(_ object: NSManagedObject, mergeChanges: Bool)
    func detectConflicts(for object: NSManagedObject)
    func processPendingChanges()
    func shouldHandleInaccessibleFault(
        _ fault: NSManagedObject, for oid: NSManagedObjectID, triggeredByProperty property: NSPropertyDescription?
    ) -> Bool

    // MARK: Work of the layers above

    /// For a fetched property.
    func fetchObjects(_ settings: FetchSettings) throws -> [NSManagedObject]
    /// For a store that has no `backing`.
    func client(of store: NSPersistentStore) throws -> any CustomStoreClient
    /// Passes the conflicts of a save to the merge policy.
    func resolve(conflicts: [NSObject]) throws

    // MARK: Notifications

    func objectsDidChange(_ changes: ObjectChanges)
    /// Comes before a rollback or a reset drops the unsaved changes.
    func willDiscardChanges()
    func didReset(invalidating ids: [NSManagedObjectID])
    func willSave()
    /// - Parameter transactions: Where the save is in the history of each store that has one, by its identifier.
    func didSave(_ changes: ObjectChanges, transactions: [String: Int64])
    /// Comes last, once the deleted objects have left the graph.
    func didSave(_ ids: SavedIDs)
}

/// The objects of one notification.
struct ObjectChanges {
    var inserted: [NSManagedObject] = []
    var updated: [NSManagedObject] = []
    var deleted: [NSManagedObject] = []
    var refreshed: [NSManagedObject] = []
    var invalidated: [NSManagedObject] = []

    var isEmpty: Bool {
        inserted.isEmpty && updated.isEmpty && deleted.isEmpty && refreshed.isEmpty && invalidated.isEmpty
    }
}

extension ObjectChanges {
    /// Leaves out the objects whose change is `.none`.
    @inline(__always)
    init(_ objects: [NSManagedObject], change: (NSManagedObject) -> ObjectState.Change) {
        let groups = objects.grouped(into: ObjectState.Change.allCases.count) { Int(change($0).rawValue) }
        func group(_ change: ObjectState.Change) -> [NSManagedObject] { groups[Int(change.rawValue)] }
        self.init(inserted: group(.inserted), updated: group(.updated), deleted: group(.deleted))
    }
}

/// A graph's way to an `NSIncrementalStore`, whose methods take a context. Its keys have no store tag.
protocol CustomStoreClient: StoreReader {
    /// The store's own answer to a request for dictionaries.
    func dictionaries(_ settings: FetchSettings, for query: Query) throws -> [NSDictionary]
    /// In the order of the objects.
    func permanentKeys(for objects: [NSManagedObject]) throws -> [ObjectKey]
    /// The changed objects that have a later version in the store, and the updated ones that are gone.
    func staleKeys(in changes: ChangeSet) throws -> [ObjectKey]
    func save(_ request: NSSaveChangesRequest) throws
    /// Keeps all other calls out of the coordinator's custom stores while the body runs.
    func exclusively(_ body: () throws -> Void) throws
}
