import OpenCoreDataSchema
import OpenCoreDataStorage

/// Where a graph's rows come from and its changes go: the coordinator's stores, or a parent context.
protocol Upstream: AnyObject {
    // MARK: Reading

    /// The unsaved changes that lie between the graph and the stores, nearest first.
    var unsavedChanges: [PendingChanges] { get }
    /// Whether rows may be unsaved. They can then have temporary keys, and can change without a new version.
    var hasUnsavedRows: Bool { get }
    /// Whether reads see a query generation, and not the stores' newest state.
    var isPinned: Bool { get }

    /// - Parameter matchingChanges: Whether queries are answered with `unsavedChanges` in mind. Rows always have them.
    func reader(matchingChanges: Bool) throws -> any StoreReader
    /// Moves a pinned graph on to the stores' newest state.
    func advanceGeneration()

    // MARK: Keys

    /// Whether `catchUp()` has work to do.
    var isBehind: Bool { get }

    /// Runs the body while no other thread can change `unsavedChanges`, or replace a temporary key by a permanent one.
    func withStableKeys<Result>(_ body: () throws -> Result) rethrows -> Result
    /// Gives objects the keys and versions that a save further up has given their rows. False if nothing was new.
    @discardableResult func catchUp() -> Bool
    /// Sets a permanent key aside for each object that has a temporary one.
    func reserveKeys(for objects: [NSManagedObject]) throws
    /// Passes on the store that was chosen for an object which the upstream has, but has yet to save.
    func assign(_ object: NSManagedObject, to store: NSPersistentStore)

    // MARK: Saving

    /// Whether a save has work to do even if no object has changed.
    var hasUnsavedMetadata: Bool { get }

    /// Finds out what became of an earlier save whose outcome is unknown.
    func confirmLastSave() throws
    /// Takes all the changes, or none. The objects stay as they are.
    ///
    /// - Throws: `SaveConflict` for the merge policy, or any other error for the app.
    func save(_ changes: PendingChanges) throws -> SaveResult
    /// Called once the saved objects are clean, and have their new keys.
    func didCommit(_ saved: ObjectChanges)
    /// What merge policies further up have decided since the last call.
    func takeConflictOutcomes() -> [ConflictOutcome]

    // MARK: The graph's life

    func eventDidEnd()
    /// - Parameter forgettingObjects: True for a reset, and false for a rollback.
    func didDiscardChanges(forgettingObjects: Bool)
}

extension Upstream {
    func reader() throws -> any StoreReader { try reader(matchingChanges: true) }
}

/// What an upstream made of a save.
struct SaveResult {
    /// The keys that take the place of temporary ones.
    var keys: KeyAssignment = KeyAssignment()
    /// The objects whose version has gone up by one.
    var versioned: [NSManagedObject] = []
    /// Where the save is in the history of each store that has one, by the store's identifier.
    var transactions: [String: Int64] = [:]
}

/// What a root's merge policy made of changes that came from its descendants, which still show them as they were.
struct ConflictOutcome: Sendable {
    var changes: SavedKeys
    var duplicates: [(loser: ObjectKey, survivor: ObjectKey)]
}
