import OpenCoreDataSchema
import OpenCoreDataStorage

/// What an ancestor did to objects that its descendants may have.
struct Renewal: Sendable {
    /// A row that the ancestor has written or merged. A reader with one of the earlier versions takes the new one.
    typealias Step = (key: ObjectKey, earlier: Range<Int64>)

    private(set) var temporaryKeys: [ObjectKey] = []
    private(set) var keys: KeyAssignment = KeyAssignment()
    /// A version that a child has missed then means a write from outside the family, and so a conflict.
    var steps: [Step] = []

    var resolution: Resolution?

    var size: Int { temporaryKeys.count + steps.count + (resolution == nil ? 0 : 1) }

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
        for (loser, survivor) in renewal.resolution?.duplicates ?? [] where loser.isTemporary {
            TemporaryKey.settle([loser]) { _ in objectID(for: survivor) }
        }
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
                    step.earlier.contains(object.row.version)
                else { continue }
                object.renewRows { $0.version = step.earlier.upperBound }
            }
            if let resolution = renewal.resolution {
                resolutions.append(resolution)
                scheduleEndOfEvent()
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
        let renamed = renewal.temporaryKeys.compactMap { key in
            registeredObject(for: key).flatMap { $0.key == key ? $0 : nil }
        }
        for object in renamed {
            let key = object.key
            object.assume(renewal.keys[key], origin: stores.origin(of: renewal.keys[key]))
            if object.key != key { registry.addAlias(key, for: object) }
            object.renewRows(renewal.keys.apply)
        }
        let owners = temporaryLinkOwners.compactMap(registeredObject)
        temporaryLinkOwners = []
        for object in owners + pending.changed { object.renewRows(renewal.keys.apply) }
        for object in owners { noteTemporaryLinks(in: object.snapshot ?? object.row) }
        pending.dropIndexes()
        tellTrackers { $0.noteNewKeys(of: renamed) }
    }
}

extension NSManagedObject {
    /// A family's contexts share rows and renew them at the same time, so the former rows are held to force a copy. The
    /// last context would otherwise write in place, which the thread sanitizer, blind to reference counts, calls a race.
    fileprivate func renewRows(_ renew: (inout Row) -> Void) {
        withExtendedLifetime((row, snapshot)) {
            renew(&row)
            if var stored = snapshot {
                renew(&stored)
                snapshot = stored
            }
        }
    }
}
