import OpenCoreDataSchema
import OpenCoreDataStorage

/// Gives each of a coordinator's stores its share of a graph's changes, so that all of them are written or none.
///
/// The stores commit one after another, and a crash can come in between. An object that is moved is a deletion in one
/// store and an insertion in another, so no deletion is committed before an insertion.
final class RoutedSave {
    private let graph: ObjectGraph
    private let stores: StoreList
    private var result: SaveResult = SaveResult()

    init(_ graph: ObjectGraph, to stores: StoreList) {
        self.graph = graph
        self.stores = stores
    }

    func run() throws -> SaveResult {
        let (shares, hooks) = (try shares(), try graph.requiredHooks())
        var write = JointWrite()
        var checks: [(client: any CustomStoreClient, changes: ChangeSet, tag: Int)] = []
        let metadata = stores.stores.map(\.unsavedMetadata)
        let postponing = storesThatCommitBeforeAnInsertion(among: shares)
        for (entry, metadata) in zip(stores.entries, metadata) {
            let (store, tag) = (entry.store, entry.member.tag)
            var changes = shares[tag] ?? ChangeSet()
            (changes.metadata, changes.author) = (metadata?.value, hooks.author)
            guard changes.hasObjectChanges || metadata != nil else { continue }
            // Metadata that can never be written is refused once, or it would block the other stores for ever.
            if store.isReadOnly { store.didSave(metadata) }
            try store.requireWritable([])
            let postpones = !changes.deletions.isEmpty && postponing.contains(store)
            if let backing = store.backing {
                let postponed = postpones ? try changes.postponeDeletions(reading: backing) : []
                write.add(store) { try self.save(changes, to: backing, tag: tag, beforeCommit: $0) }
                guard !postponed.isEmpty else { continue }
                write.addFollowUp {
                    let number = try backing.save(postponed: postponed, as: changes.author).transactionNumber
                    if let number { self.result.transactions[backing.identifier] = number }
                }
            } else {
                let client = try hooks.client(of: store)
                checks.append((client, changes, tag))
                var early = changes
                let postponed = postpones ? try early.postponeDeletions(reading: client) : []
                let (first, second) = requests(for: changes, tag: tag, postponing: postponed.map(\.key))
                write.addFinal(store) { try client.save(first) }
                if !postponed.isEmpty { write.addFollowUp { try client.save(second) } }
            }
        }
        if let client = checks.first?.client {
            // No other save comes between the check and the write. The coordinator's queue is taken before any store's
            // lock, as it is when a store is removed.
            try client.exclusively {
                let stale = try checks.flatMap { client, changes, tag in
                    try client.staleKeys(in: changes).map { $0.tagged(tag) }
                }
                guard stale.isEmpty else { throw SaveConflict.versions(stale) }
                try write.run()
            }
        } else {
            try write.run()
        }
        for (store, metadata) in zip(stores.stores, metadata) { store.didSave(metadata) }
        return result
    }

    /// What is in memory is lost in a crash anyway.
    private func storesThatCommitBeforeAnInsertion(among shares: [Int: ChangeSet]) -> ArraySlice<NSPersistentStore> {
        let order = JointWrite.commitOrder(of: stores.stores.filter { $0.type != NSInMemoryStoreType })
        return order.prefix(order.lastIndex { shares[$0.origin.tag]?.inserts.isEmpty == false } ?? 0)
    }

    /// Finds every reason to refuse that needs no store to be asked, and has incremental stores name their new objects.
    private func shares() throws -> [Int: ChangeSet] {
        let finder = StoreFinder(graph, stores: stores)
        var changes = graph.pending.changeSet()
        try finder.placement.checkLinks(of: changes, in: stores.schema)
        // An object that only seems changed, or whose changes are transient, may well be in a read-only store.
        let written = graph.pending.changed.filter {
            $0.isInserted || ($0.isLive ? $0.hasChangesToWrite : $0.state.isStored && !$0.isInaccessible)
        }
        let unnamed = try finder.writableGroups(of: written).filter { $0.entry.store.backing == nil }
            .flatMap(\.objects).filter(\.objectID.isTemporaryID)
        if !unnamed.isEmpty {
            try KeyReservation(graph: graph).run(for: unnamed, finder: finder)
            changes = graph.pending.changeSet()
        }
        return finder.placement.split(changes)
    }

    private func save(_ changes: ChangeSet, to store: any Store, tag: Int, beforeCommit: BeforeCommit?) throws {
        var isOwnFailure = true
        let rest = beforeCommit.map { rest -> BeforeCommit in
            {
                isOwnFailure = false
                try rest()
            }
        }
        do {
            let assignment = try store.save(changes, beforeCommit: rest)
            result.transactions[store.identifier] = assignment.transactionNumber
            for row in changes.inserts where row.key.isTemporary {
                result.keys.assign(assignment[row.key].tagged(tag), to: row.key)
            }
        } catch SaveConflict.versions(let keys) where isOwnFailure {
            throw SaveConflict.versions(keys.map { $0.tagged(tag) })
        }
    }

    private func requests(for changes: ChangeSet, tag: Int, postponing postponed: [ObjectKey]) -> (
        first: NSSaveChangesRequest, second: NSSaveChangesRequest
    ) {
        func objects(_ keys: [ObjectKey]) -> Set<NSManagedObject> {
            Set(keys.compactMap { graph.registeredObject(for: $0.tagged(tag)) })
        }
        let checked = objects(changes.updates.map(\.row.key))
        let updated = checked.filter(\.hasChangesToWrite)
        // A new object may have taken over the reference, and so the key, of one that is being deleted.
        let deleted = graph.pending.objects(.deleted).filter { $0.key.tag == tag && !$0.isInaccessible }
        let keys = Set(postponed.map { $0.tagged(tag) })
        let late = deleted.filter { keys.contains($0.key) }
        let first = NSSaveChangesRequest(
            inserted: objects(changes.inserts.map(\.key)), updated: updated, deleted: deleted.subtracting(late),
            locked: checked.subtracting(updated))
        return (first, NSSaveChangesRequest(inserted: [], updated: [], deleted: late, locked: []))
    }
}
