import OpenCoreDataSchema
import OpenCoreDataStorage

/// What an ancestor did to the keys and versions of objects, without changing their values.
struct Renewal: Sendable {
    /// A row that has gone one version on: from this one, or from whichever the reader has.
    typealias Step = (key: ObjectKey, from: Int64?)

    private(set) var temporaryKeys: [ObjectKey] = []
    private(set) var keys: KeyAssignment = KeyAssignment()
    /// A version that a child has missed then means a write from outside the family, and so a conflict.
    var steps: [Step] = []

    var size: Int { temporaryKeys.count + steps.count }

    mutating func assign(_ permanent: ObjectKey, to temporary: ObjectKey) {
        guard permanent != temporary else { return }
        temporaryKeys.append(temporary)
        keys.assign(permanent, to: temporary)
    }
}

/// The renewals that a child has yet to take in.
struct Inbox {
    var renewals: [Renewal] = []
    var size: Int = 0
}

extension NSManagedObjectContext {
    /// With more than this waiting, an idle child is woken so that its inbox does not grow for ever.
    private static let inboxLimit: Int = 10_000

    /// Tells the descendants, without waiting for them, and then the temporary IDs that are still around.
    final func announce(_ renewal: Renewal) {
        guard renewal.size > 0 else { return }
        let descendants = descendants
        let overflowing = descendants.map { descendant in
            descendant.inbox.withLock { inbox in
                inbox.renewals.append(renewal)
                inbox.size += renewal.size
                return (Self.inboxLimit..<Self.inboxLimit + renewal.size).contains(inbox.size)
            }
        }
        TemporaryKey.settle(renewal.temporaryKeys) { objectID(for: renewal.keys[$0]) }
        for (descendant, isOverflowing) in zip(descendants, overflowing) {
            if descendant.queue.isCurrent {
                descendant.catchUp()
            } else if descendant.queue === WorkQueue.main
                || (isOverflowing && descendant.concurrencyType != .confinementConcurrencyType)
            {
                descendant.queue.async { [weak descendant] in descendant?.catchUp() }
            }
        }
    }

    /// Takes in the waiting renewals, and says whether there were any.
    @discardableResult
    final func catchUp() -> Bool {
        guard parent != nil else { return false }
        let renewals = inbox.withLock { inbox in
            defer { inbox = Inbox() }
            return inbox.renewals
        }
        for renewal in renewals {
            adoptKeys(of: renewal)
            for step in renewal.steps {
                guard let object = registeredObject(for: step.key), object.flags.contains([.hasRow, .stored]),
                    object.row.version == step.from ?? object.row.version
                else { continue }
                object.row.version += 1
                object.snapshot?.version += 1
            }
        }
        return !renewals.isEmpty
    }

    /// Descendants know reserved keys from the start, so rows that they read must not have the temporary ones.
    final func adoptReservedKeys() {
        guard !pending.reservedKeys.isEmpty else { return }
        var renewal = Renewal()
        for object in pending.changed { renewal.assign(pending.reservedKeys[object.key], to: object.key) }
        pending.reservedKeys = KeyAssignment()
        adoptKeys(of: renewal)
    }

    /// Remembers a row whose links will have to be rewritten when their destinations get permanent keys.
    final func noteTemporaryLinks(in row: Row) {
        if (0..<row.cellCount).contains(where: { row.object(at: $0)?.isTemporary == true }) {
            temporaryLinkOwners.insert(row.key)
        }
    }

    /// An object stays registered under its temporary key too, for the lists of keys that still have it.
    private func adoptKeys(of renewal: Renewal) {
        guard !renewal.temporaryKeys.isEmpty, let stores = currentStores() else { return }
        TemporaryKey.settle(renewal.temporaryKeys) { objectID(for: renewal.keys[$0]) }
        for key in renewal.temporaryKeys {
            guard let object = registeredObject(for: key), object.key == key else { continue }
            object.assume(renewal.keys[key], origin: stores.origin(of: renewal.keys[key]))
            registry[object.identity] = object
            object.rewriteKeys(renewal.keys)
        }
        let owners = temporaryLinkOwners.compactMap(registeredObject)
        temporaryLinkOwners = []
        for object in owners + pending.changed { object.rewriteKeys(renewal.keys) }
        for object in owners { noteTemporaryLinks(in: object.snapshot ?? object.row) }
        pending.dropIndexes()
        tellTrackers { $0.noteNewKeys() }
    }
}

extension NSManagedObject {
    fileprivate func rewriteKeys(_ keys: KeyAssignment) {
        keys.apply(to: &row)
        if var stored = snapshot.take() {
            keys.apply(to: &stored)
            snapshot = stored
        }
    }
}
