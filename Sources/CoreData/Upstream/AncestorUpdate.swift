import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The keys and versions that an ancestor's save or merge has given to rows which its descendants may have.
///
/// The ancestor puts it in each descendant's inbox, and does not wait. A descendant empties its inbox before each block
/// and each read, so it never works with a key that has been replaced.
struct AncestorUpdate: Sendable {
    /// A row that the ancestor has written or merged. A descendant that has one of the earlier versions takes the next.
    /// A version that it has missed then means a write from outside the family, and so a conflict.
    typealias VersionStep = (key: ObjectKey, earlier: Range<Int64>)

    /// Makes announcing and subscribing take turns. A graph that starts to listen then either gets an update, or
    /// finds the permanent IDs in place. It is recursive because releasing an object under it can run the app's code.
    static let subscriptionLock: NSRecursiveLock = NSRecursiveLock()

    private(set) var temporaryKeys: [ObjectKey] = []
    private(set) var keys: KeyAssignment = KeyAssignment()
    var versions: [VersionStep] = []
    var outcome: ConflictOutcome?

    var size: Int { temporaryKeys.count + versions.count + (outcome == nil ? 0 : 1) }

    mutating func assign(_ permanent: ObjectKey, to temporary: ObjectKey) {
        guard permanent != temporary else { return }
        temporaryKeys.append(temporary)
        keys.assign(permanent, to: temporary)
    }

    /// Tells the descendants, and then the temporary IDs that the app still has.
    func announce(from graph: ObjectGraph) {
        guard size > 0 else { return }
        let descendants = Self.subscriptionLock.withLock {
            let descendants = graph.subscribedDescendants
            for (_, upstream) in descendants { upstream.receive(self) }
            resolveTemporaryIDs(in: graph)
            return descendants
        }
        for (descendant, upstream) in descendants { withExtendedLifetime(descendant, upstream.catchUpSoon) }
    }

    func resolveTemporaryIDs(in graph: ObjectGraph) {
        TemporaryKey.settle(temporaryKeys) { graph.objectID(for: keys[$0]) }
        for (loser, survivor) in outcome?.duplicates ?? [] where loser.isTemporary {
            TemporaryKey.settle([loser]) { _ in graph.objectID(for: survivor) }
        }
    }

    /// Gives a descendant's objects their new keys and versions.
    ///
    /// - Parameter linkOwners: Those of its unchanged objects that may link to a temporary key.
    func apply(to graph: ObjectGraph, linkOwners: [NSManagedObject]) {
        if !temporaryKeys.isEmpty { replaceKeys(in: graph, linkOwners: linkOwners) }
        for step in versions {
            guard let object = graph.registeredObject(for: step.key), object.state.hasRow, object.state.isStored,
                step.earlier.contains(object.row.version)
            else { continue }
            object.rewriteRows { $0.version = step.earlier.upperBound }
        }
    }

    /// An object stays registered under its temporary key too, for the lists of keys that still have it.
    private func replaceKeys(in graph: ObjectGraph, linkOwners: [NSManagedObject]) {
        guard let stores = graph.currentStores() else { return }
        TemporaryKey.settle(temporaryKeys) { graph.objectID(for: keys[$0]) }
        let renamed = temporaryKeys.compactMap { key in
            graph.registeredObject(for: key).flatMap { $0.key == key ? $0 : nil }
        }
        for object in renamed {
            let key = object.key
            object.assume(keys[key], origin: stores.origin(of: keys[key]))
            if object.key != key { graph.identityMap.addAlias(key, for: object) }
            object.rewriteRows(keys.apply)
        }
        for object in linkOwners + graph.pending.changed { object.rewriteRows(keys.apply) }
        graph.pending.noteNewKeys()
        graph.events.tellTrackers { $0.noteNewKeys(of: renamed) }
    }
}

extension ObjectGraph {
    fileprivate var subscribedDescendants: [(graph: ObjectGraph, upstream: ParentUpstream)] {
        subscribers.all.flatMap { child in
            (child.parentUpstream.map { [(child, $0)] } ?? []) + child.subscribedDescendants
        }
    }
}

extension NSManagedObject {
    fileprivate func rewriteRows(_ rewrite: (inout Row) -> Void) {
        rewrite(&row)
        if var stored = snapshot {
            rewrite(&stored)
            snapshot = stored
        }
    }
}
