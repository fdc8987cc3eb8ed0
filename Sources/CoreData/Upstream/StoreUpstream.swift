import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The upstream of a root context: the coordinator's stores.
///
/// It owns the query generation that the graph is pinned to, and a save whose outcome is unknown. It alone knows how
/// each kind of store saves and counts versions.
final class StoreUpstream: Upstream {
    /// Nil while the graph reads the newest state. Never `NSQueryGenerationToken.current`.
    var generation: NSQueryGenerationToken?
    private unowned let graph: ObjectGraph
    /// The last save, if it lost its connection while committing and the server could not be asked about it since.
    private var unconfirmedSave: InDoubtCommit?

    init(for graph: ObjectGraph) { self.graph = graph }

    // MARK: Reading

    var unsavedChanges: [PendingChanges] { [] }

    var hasUnsavedRows: Bool { false }

    var isPinned: Bool { generation != nil }

    func reader(matchingChanges: Bool) throws -> any StoreReader {
        let stores = try graph.requiredStores()
        if let direct = stores.direct, generation == nil { return direct }
        // A save has to see the newest rows, whatever generation is pinned.
        return try stores.reader(for: graph, at: graph.isSaving ? nil : generation)
    }

    func advanceGeneration() { generation = generation?.successor() }

    // MARK: Keys

    var isBehind: Bool { false }

    func withStableKeys<Result>(_ body: () throws -> Result) rethrows -> Result { try body() }

    func catchUp() -> Bool { false }

    func reserveKeys(for objects: [NSManagedObject]) throws {
        let (own, inherited) = try KeyReservation.classify(objects, in: graph)
        // A store has nothing under a temporary key, so this is a fault for an ID that has lost its meaning.
        if let missing = inherited.first { throw ObjectGraph.missingObject(missing.objectID) }
        try KeyReservation(graph: graph).run(for: own)
    }

    func assign(_ object: NSManagedObject, to store: NSPersistentStore) {}

    // MARK: Saving

    var hasUnsavedMetadata: Bool { graph.currentStores()?.entries.contains { $0.store.unsavedMetadata != nil } == true }

    /// The changes are still pending, so they must not be sent again if they were written after all.
    func confirmLastSave() throws {
        guard let save = unconfirmedSave else { return }
        if try save.wasCommitted() {
            graph.lastingError = ErrorCode.save.error("The save that lost its connection was written after all.")
        }
        unconfirmedSave = nil
    }

    func save(_ changes: PendingChanges) throws -> SaveResult {
        let stores = try graph.requiredStores()
        do {
            var result =
                try stores.direct.map { try save(changes, to: $0, of: stores.entries[0].store) }
                ?? RoutedSave(graph, to: stores).run()
            result.versioned = versionedObjects(among: changes, in: stores)
            return result
        } catch let split as SplitWrite {
            // Saving again would write that part twice.
            graph.failSaves(with: split.error)
            throw split.error
        } catch {
            unconfirmedSave = InDoubtCommit.carried(by: error)
            throw error
        }
    }

    /// The short way, for a lone built-in store.
    private func save(_ pending: PendingChanges, to backing: any Store, of store: NSPersistentStore) throws
        -> SaveResult
    {
        let written = pending.changed.lazy.filter { $0.isLive || $0.state.isStored }
        try store.requireWritable(written.map(\.runtime.entity))
        var changes = pending.changeSet()
        let metadata = store.unsavedMetadata
        (changes.metadata, changes.author) = (metadata?.value, try graph.requiredHooks().author)
        guard changes.hasObjectChanges || metadata != nil else { return SaveResult() }
        var result = SaveResult(keys: try backing.save(changes))
        store.didSave(metadata)
        result.transactions[backing.identifier] = result.keys.transactionNumber
        return result
    }

    /// An `NSIncrementalStore` keeps its own version numbers. It may not raise one for `detectConflicts(for:)`, and
    /// starts afresh for an object whose deletion was undone. Match that: if our number gets ahead of the store's, we
    /// miss the next conflict.
    private func versionedObjects(among pending: PendingChanges, in stores: StoreList) -> [NSManagedObject] {
        func isInCustomStore(_ object: NSManagedObject) -> Bool {
            stores.direct == nil && stores[tag: pending.reservedKeys[object.key].tag]?.store.backing == nil
                && !pending.reservedKeys[object.key].isTemporary
        }
        let written = pending.changed.keeping {
            $0.change == .inserted || ($0.change == .updated && $0.hasChangesToWrite)
        }
        if stores.direct == nil {
            for object in written where object.change == .inserted && isInCustomStore(object) { object.row.version = 0 }
        }
        let locked = pending.lockedOnly.filter { !isInCustomStore($0) }
        return locked.isEmpty ? written : written + locked
    }

    func didCommit(_ saved: ObjectChanges) {}

    func takeConflictOutcomes() -> [ConflictOutcome] { [] }

    // MARK: The graph's life

    func eventDidEnd() {}

    func didDiscardChanges(forgettingObjects: Bool) { unconfirmedSave = nil }
}

extension StoreList {
    /// Reads all the stores as one.
    ///
    /// - Parameter generation: Nil for the newest rows.
    func reader(for graph: ObjectGraph, at generation: NSQueryGenerationToken?) throws -> any StoreReader {
        let parts = try entries.map { entry -> GroupReader.Part in
            if let pinned = try generation?.snapshot(of: entry.store) { return (entry.member, pinned) }
            if let backing = entry.store.backing { return (entry.member, backing) }
            return (entry.member, try graph.requiredHooks().client(of: entry.store))
        }
        return direct == nil ? GroupReader(schema: schema, parts: parts, nilRule: nilRule) : parts[0].reader
    }
}
