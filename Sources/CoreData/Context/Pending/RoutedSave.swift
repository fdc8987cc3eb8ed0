import OpenCoreDataSchema
import OpenCoreDataStorage

/// Gives each of a coordinator's stores its share of a context's changes, so that all of them are written or none.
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
        for (entry, metadata) in zip(stores.entries, metadata) {
            let (store, tag) = (entry.store, entry.member.tag)
            var changes = shares[tag] ?? ChangeSet()
            (changes.metadata, changes.author) = (metadata?.value, context.author)
            guard changes.hasObjectChanges || metadata != nil else { continue }
            // Metadata that can never be written is refused once, or it would block the other stores for ever.
            if store.isReadOnly { store.didSave(metadata) }
            try store.requireWritable([])
            if let backing = store.backing {
                write.add(store) { try self.save(changes, to: backing, tag: tag, beforeCommit: $0) }
            } else if let custom = store as? NSIncrementalStore {
                let reader = try IncrementalReader(custom, context: context)
                let request = request(for: changes, tag: tag)
                checks.append { try reader.staleKeys(in: changes).map { $0.tagged(tag) } }
                write.addFinal(store) { _ = try custom.exclusively { try custom.execute(request, with: self.context) } }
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

    private func request(for changes: ChangeSet, tag: Int) -> NSSaveChangesRequest {
        func objects(_ keys: [ObjectKey]) -> Set<NSManagedObject> {
            Set(keys.compactMap { context.registeredObject(for: $0.tagged(tag)) })
        }
        let checked = objects(changes.updates.map(\.row.key))
        let updated = checked.filter(\.hasChangesToWrite)
        // A new object may have taken over the reference, and so the key, of one that is being deleted.
        let deleted = context.pending.objects(.deleted).filter {
            $0.key.tag == tag && $0.flags.contains(.stored) && !$0.isInaccessible
        }
        return NSSaveChangesRequest(
            inserted: objects(changes.inserts.map(\.key)), updated: updated, deleted: Set(deleted),
            locked: checked.subtracting(updated))
    }
}
