import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One call of `save()`: prepare, validate, write, resolve conflicts, commit, notify.
///
/// Objects stay changed until the upstream has taken all of them, so a save that throws can be tried again. From
/// preparing to committing it is the graph's `activeSave`, and hears of every object that changes meanwhile.
final class SaveOperation: ActiveSave {
    private let graph: ObjectGraph
    private let hooks: any ContextHooks
    private let validates: Bool
    /// The objects whose `willSave` is due.
    private var unprepared: [NSManagedObject] = []
    private var hasPostedWillSave: Bool = false
    private lazy var resolver: ConflictResolver = ConflictResolver(graph, hooks: hooks)

    private var pending: PendingChanges { graph.pending }

    /// - Parameter validates: False for a migration, which saves half-filled objects and validates them at its end.
    init(_ graph: ObjectGraph, validates: Bool) throws {
        guard !graph.isSaving else {
            throw ErrorCode.recursiveSave.error("save() was called while the same context was being saved.")
        }
        (self.graph, hooks, self.validates) = (graph, try graph.requiredHooks(), validates)
    }

    func run() throws {
        hooks.processPendingChanges()
        let hasUnsavedMetadata = graph.upstream.hasUnsavedMetadata
        try graph.upstream.confirmLastSave()
        try graph.checkCanSave()
        guard graph.hasChanges || hasUnsavedMetadata else { return hooks.didSave(ObjectChanges(), transactions: [:]) }
        let stores = try graph.requiredStores()
        let (saved, result) = try writeUntilAccepted(to: stores)
        notify(of: saved, result: result, in: stores)
    }

    func needsPreparing(_ object: NSManagedObject) { unprepared.append(object) }

    /// The merge policy changes objects, so each conflict sends the save back to its first step.
    private func writeUntilAccepted(to stores: StoreList) throws -> (ObjectChanges, SaveResult) {
        graph.activeSave = self
        defer { graph.activeSave = nil }
        unprepared = pending.changed
        var turn: RetryTurn?
        defer { withExtendedLifetime(turn) {} }
        for attempt in 0..<ObjectGraph.roundLimit {
            try prepareAndValidate()
            let outcome: (ObjectChanges, SaveResult)? = try graph.upstream.withStableKeys {
                // An ancestor's merge policy has overruled an earlier save of these objects.
                if MergeOperation(graph: graph).adoptConflictOutcomes() { return nil }
                do {
                    let result = try graph.upstream.save(pending)
                    return (SaveCommit(graph: graph, stores: stores, result: result).run(), result)
                } catch let conflict as SaveConflict {
                    // One conflict is ordinary, as for an insertion that becomes an update.
                    if attempt == 1, !graph.upstream.hasUnsavedRows { turn = RetryTurn(for: stores) }
                    try resolve(conflict)
                    return nil
                }
            }
            if let outcome { return outcome }
            unprepared = pending.changed.filter(\.state.isUnprepared)
        }
        throw ErrorCode.mergeConflict.error("The save still met conflicts after \(ObjectGraph.roundLimit) attempts.")
    }

    // MARK: Preparing

    /// Runs `willSave`, the will-save notification and validation, until none of them changes anything more.
    private func prepareAndValidate() throws {
        var needsValidation = graph.hasChanges
        for _ in 0..<ObjectGraph.roundLimit {
            graph.propagateDeletes()
            hooks.processPendingChanges()
            if !unprepared.isEmpty {
                if callWillSave() { needsValidation = true }
            } else if !exchange(&hasPostedWillSave, with: true) {
                hooks.willSave()
            } else if graph.withoutUndo(InverseReconciler(graph: graph).run) {
                continue
            } else if exchange(&needsValidation, with: false) {
                if validates { try validate() }
            } else {
                try graph.checkCanSave()
                try pending.changed.forEachBorrowed { if $0.isLive { try $0.encodeTransformables() } }
                return
            }
        }
        let names = Set(unprepared.map(\.runtime.entity.name)).sorted().joined(separator: ", ")
        throw ErrorCode.recursiveSave.error(
            "Objects of \(names) were still changing after \(ObjectGraph.roundLimit) rounds of willSave and "
                + "validation. Set a value there only when it differs, or use a primitive accessor.")
    }

    /// False if no object was left that has changes.
    private func callWillSave() -> Bool {
        var hasCalled = false
        exchange(&unprepared, with: []).forEachBorrowed { object in
            guard object.hasChanges else { return }
            object.state.didPrepare()
            object.willSave()
            hasCalled = true
        }
        return hasCalled
    }

    private func validate() throws {
        var failures: [any Error] = []
        pending.changed.forEachBorrowed { object in
            do {
                switch object.change {
                case .inserted: try object.validateForInsert()
                case .updated: try object.validateForUpdate()
                case .deleted where !object.isInaccessible: try object.validateForDelete()
                case .deleted, .none: break
                }
            } catch {
                failures.append(error)
            }
        }
        // A value that could not be loaded is the cause of whatever validation found.
        try graph.checkCanSave()
        try NSError.throwValidation(failures)
    }

    // MARK: After writing

    private func resolve(_ conflict: SaveConflict) throws {
        try graph.withoutUndo {
            try graph.events.dueWatchers.holding { try resolver.resolve(conflict) { !unprepared.isEmpty } }
        }
    }

    private func notify(of saved: ObjectChanges, result: SaveResult, in stores: StoreList) {
        graph.advanceRevision()
        for objects in [saved.inserted, saved.updated, saved.deleted] { objects.forEachBorrowed { $0.didSave() } }
        hooks.didSave(saved, transactions: result.transactions)
        graph.unregister(saved.deleted)
        func id(of object: NSManagedObject) -> NSManagedObjectID {
            object.key.isTemporary
                ? graph.objectID(for: object.key)
                : NSManagedObjectID(key: object.key, runtime: object.runtime, origin: stores.origin(of: object.key))
        }
        hooks.didSave(
            SavedIDs(
                inserted: saved.inserted.mapBorrowed(id), updated: saved.updated.mapBorrowed(id),
                deleted: saved.deleted.mapBorrowed(id),
                areDistinct: true))
        if graph.events.trackersHaveChanges { hooks.processPendingChanges() }
    }
}
