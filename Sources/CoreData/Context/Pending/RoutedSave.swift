import OpenCoreDataSchema
import OpenCoreDataStorage

/// Gives each of a coordinator's stores its share of a context's changes, so that all of them are written or none.
///
/// The stores commit one after another, and a crash can come in between. An object that is moved is a deletion in one
/// store and an insertion in another, so no deletion is committed before an insertion.
final class RoutedSave {
    private let context: NSManagedObjectContext
    private let stores: StoreList
    private var keys: KeyAssignment = KeyAssignment()

    init(_ context: NSManagedObjectContext, to stores: StoreList) {
        self.context = context
        self.stores = stores
    }

    func run() throws -> KeyAssignment {
        let shares = try shares()
        var write = JointWrite()
        var checks: [() throws -> [ObjectKey]] = []
        let metadata = stores.stores.map(\.unsavedMetadata)
        let postponing = storesThatCommitBeforeAnInsertion(among: shares)
        for (entry, metadata) in zip(stores.entries, metadata) {
            let (store, tag) = (entry.store, entry.member.tag)
            var changes = shares[tag] ?? ChangeSet()
            (changes.metadata, changes.author) = (metadata?.value, context.author)
            guard changes.hasObjectChanges || metadata != nil else { continue }
            // Metadata that can never be written is refused once, or it would block the other stores for ever.
            if store.isReadOnly { store.didSave(metadata) }
            try store.requireWritable([])
            let postpones = !changes.deletions.isEmpty && postponing.contains(store)
            if let backing = store.backing {
                let postponed = postpones ? try changes.postponeDeletions(reading: backing) : []
                write.add(store) { try self.save(changes, to: backing, tag: tag, beforeCommit: $0) }
                guard !postponed.isEmpty else { continue }
                write.addFollowUp { [context] in
                    let number = try backing.save(postponed: postponed, as: changes.author).transactionNumber
                    if let number { context.savedPositions[backing.identifier] = number }
                }
            } else if let custom = store as? NSIncrementalStore {
                let reader = try IncrementalReader(custom, context: context)
                checks.append { try reader.staleKeys(in: changes).map { $0.tagged(tag) } }
                var early = changes
                let postponed = postpones ? try early.postponeDeletions(reading: reader) : []
                let (first, second) = requests(for: changes, tag: tag, postponing: postponed.map(\.key))
                func execute(_ request: NSSaveChangesRequest) throws {
                    _ = try custom.exclusively { try custom.execute(request, with: context) }
                }
                write.addFinal(store) { try execute(first) }
                if !postponed.isEmpty { write.addFollowUp { try execute(second) } }
            }
        }
        if let coordinator = context.persistentStoreCoordinator, !checks.isEmpty {
            // No other save comes between the check and the write. The queue is taken before any store's lock, as it
            // is when a store is removed.
            try coordinator.performAndWait {
                let stale = try checks.flatMap { try $0() }
                guard stale.isEmpty else { throw SaveConflict.versions(stale) }
                try write.run()
            }
        } else {
            try write.run()
        }
        for (store, metadata) in zip(stores.stores, metadata) { store.didSave(metadata) }
        return keys
    }

    /// What is in memory is lost in a crash anyway.
    private func storesThatCommitBeforeAnInsertion(among shares: [Int: ChangeSet]) -> ArraySlice<NSPersistentStore> {
        let order = JointWrite.commitOrder(of: stores.stores.filter { $0.type != NSInMemoryStoreType })
        return order.prefix(order.lastIndex { shares[$0.origin.tag]?.inserts.isEmpty == false } ?? 0)
    }

    /// Finds every reason to refuse that needs no store to be asked, and has incremental stores name their new objects.
    private func shares() throws -> [Int: ChangeSet] {
        let finder = StoreFinder(context, stores: stores)
        var changes = context.pending.changeSet()
        try finder.placement.checkLinks(of: changes, in: stores.schema)
        // An object that only seems changed, or whose changes are transient, may well be in a read-only store.
        let written = context.pending.changed.filter {
            $0.isInserted || ($0.isLive ? $0.hasChangesToWrite : $0.flags.contains(.stored) && !$0.isInaccessible)
        }
        let unnamed = try finder.writableGroups(of: written).filter { $0.entry.store.backing == nil }
            .flatMap(\.objects).filter(\.objectID.isTemporaryID)
        if !unnamed.isEmpty {
            try context.reserveKeys(for: unnamed, finder: finder)
            changes = context.pending.changeSet()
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
            context.savedPositions[store.identifier] = assignment.transactionNumber
            for row in changes.inserts where row.key.isTemporary {
                keys.assign(assignment[row.key].tagged(tag), to: row.key)
            }
        } catch SaveConflict.versions(let keys) where isOwnFailure {
            throw SaveConflict.versions(keys.map { $0.tagged(tag) })
        }
    }

    private func requests(for changes: ChangeSet, tag: Int, postponing postponed: [ObjectKey]) -> (
        first: NSSaveChangesRequest, second: NSSaveChangesRequest
    ) {
        func objects(_ keys: [ObjectKey]) -> Set<NSManagedObject> {
            Set(keys.compactMap { context.registeredObject(for: $0.tagged(tag)) })
        }
        let checked = objects(changes.updates.map(\.row.key))
        let updated = checked.filter(\.hasChangesToWrite)
        // A new object may have taken over the reference, and so the key, of one that is being deleted.
        let deleted = context.pending.objects(.deleted).filter {
            $0.key.tag == tag && $0.flags.contains(.stored) && !$0.isInaccessible
        }
        let keys = Set(postponed.map { $0.tagged(tag) })
        let late = Set(deleted.filter { keys.contains($0.key) })
        let first = NSSaveChangesRequest(
            inserted: objects(changes.inserts.map(\.key)), updated: updated, deleted: Set(deleted).subtracting(late),
            locked: checked.subtracting(updated))
        return (first, NSSaveChangesRequest(inserted: [], updated: [], deleted: late, locked: []))
    }
}
