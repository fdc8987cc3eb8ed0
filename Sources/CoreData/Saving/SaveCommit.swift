import OpenCoreDataSchema
import OpenCoreDataStorage

/// Makes a graph's objects clean once the upstream has taken their changes. Nothing in it can fail.
struct SaveCommit {
    private let graph: ObjectGraph
    private let stores: StoreList
    private let result: SaveResult
    private let reserved: KeyAssignment
    private let saved: ObjectChanges
    /// Inserted and then deleted, so the upstream never heard of them.
    private let discarded: [NSManagedObject]

    init(graph: ObjectGraph, stores: StoreList, result: SaveResult) {
        (self.graph, self.stores, self.result, reserved) = (graph, stores, result, graph.pending.reservedKeys)
        var changes = ObjectChanges(graph.pending.changed) { $0.change }
        discarded = changes.deleted.keeping { !$0.state.isStored }
        changes.deleted = changes.deleted.keeping { $0.state.isStored }
        saved = changes
    }

    /// Returns what was saved.
    func run() -> ObjectChanges {
        let outcome = conflictOutcome
        graph.pending.removeAll()
        graph.readFailures = ReadFailures()
        tellDescendants(of: outcome)
        raiseVersions()
        commitObjects()
        graph.events.tellTrackers { $0.noteNewKeys(of: saved.inserted) }
        graph.events.tellTrackers { $0.noteSave() }
        finishDeletions()
        graph.upstream.didCommit(saved)
        return saved
    }

    private func permanentKey(of object: NSManagedObject) -> ObjectKey { result.keys[reserved[object.key]] }

    /// Nil when the save met no conflict.
    private var conflictOutcome: ConflictOutcome? {
        let resolved = graph.pending.resolved
        guard !resolved.objects.isEmpty else { return nil }
        let objects = graph.pending.changed + resolved.objects
        return ConflictOutcome(
            changes: SavedKeys(
                updated: objects.filter(\.isLive).map(permanentKey),
                deleted: objects.filter { !$0.isLive }.map(permanentKey)),
            duplicates: resolved.duplicates.map { (permanentKey(of: $0.loser), permanentKey(of: $0.survivor)) })
    }

    /// It also resolves the temporary IDs that the app has kept.
    private func tellDescendants(of outcome: ConflictOutcome?) {
        let hasListeners = !graph.subscribers.isEmpty
        guard hasListeners || TemporaryKey.areInUse else { return }
        var update = AncestorUpdate()
        for object in saved.inserted { update.assign(permanentKey(of: object), to: object.key) }
        if hasListeners {
            update.versions = result.versioned.map { (permanentKey(of: $0), $0.row.version..<$0.row.version + 1) }
        }
        update.outcome = outcome
        update.announce(from: graph)
    }

    private func raiseVersions() {
        result.versioned.forEachBorrowed { $0.row.version += 1 }
    }

    /// Gives the objects their permanent keys, and makes their current values the saved ones.
    private func commitObjects() {
        func replaceKeys(in row: inout Row) {
            if !reserved.isEmpty { reserved.apply(to: &row) }
            if !result.keys.isEmpty { result.keys.apply(to: &row) }
        }
        graph.identityMap.reserve(saved.inserted.count)
        saved.updated.forEachBorrowed { object in
            replaceKeys(in: &object.row)
            object.commitChanges()
        }
        saved.inserted.forEachBorrowed { object in
            replaceKeys(in: &object.row)
            object.commitChanges()
            object.state.didSaveInsertion()
            let (former, key) = (object.key, object.row.key)
            // An object whose deletion was undone has come back under its key.
            if former == key, !key.isTemporary, object.origin != nil { return }
            // A temporary ID that was handed out goes on finding its object, also as a URI.
            if object.assume(key, origin: stores.origin(of: key)), former != key {
                graph.identityMap.addAlias(former, for: object)
            }
        }
    }

    private func finishDeletions() {
        graph.unregister(discarded)
        // They keep their context and their links for `didSave` and the notification, but take no more changes.
        for object in saved.deleted { object.state.didSaveDeletion() }
        graph.departures.add(saved.deleted)
    }
}
