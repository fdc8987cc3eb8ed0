import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Faults of one batched fetch that are loaded by one statement, when the first of them is needed.
final class FaultBatch {
    let keys: ArraySlice<ObjectKey>
    let prefetchedRoutes: [[Property]]

    init(keys: ArraySlice<ObjectKey>, prefetchedRoutes: [[Property]]) {
        self.keys = keys
        self.prefetchedRoutes = prefetchedRoutes
    }
}

extension NSManagedObject {
    /// Whether reading the relationship would have to go to the store, or give a fault.
    public func hasFault(forRelationshipNamed key: String) -> Bool {
        let relationship = relationship(named: key)
        guard !isFault else { return true }
        if relationship.kind == .toOne { return destination(of: relationship)?.isFault ?? false }
        return toMany(for: relationship).members == nil
    }

    /// The IDs of a relationship's destinations, in order if it has one.
    public func objectIDs(forRelationshipNamed key: String) -> [NSManagedObjectID] {
        destinations(of: relationship(named: key)).map(\.objectID)
    }

    /// 0 for an object that is not a fault.
    public var faultingState: Int { isFault ? 1 : 0 }

    @inline(__always)
    final func fireFault() {
        if runtime.checksQueue { context?.requireOwnQueue(for: "An object of \(runtime.entity.name)") }
        if flags.contains(.fault) { fill() }
    }

    /// For an object whose values were read just now, however little staleness its context allows.
    final func fireFreshFault() {
        flags.remove(.aging)
        fireFault()
    }

    private func fill() {
        if flags.contains(.aging) { dropStaleRow() }
        if !flags.contains(.hasRow) { loadingContext?.loadOrGiveUp(self) }
        // An invalid object has no values to get, and nothing to wake for.
        if flags.contains(.gone), !flags.contains(.hasRow) { flags.remove(.fault) }
        guard flags.contains(.hasRow), flags.contains(.fault) else { return }
        flags.subtract([.fault, .aging])
        flags.insert(.awakening)
        awakeFromFetch()
        flags.remove(.awakening)
    }

    /// Nil once the object's store is removed, which makes the object invalid and is no failure to load.
    final var loadingContext: NSManagedObjectContext? {
        _ = context?.currentStores()
        return context
    }

    /// Gives a fault its values, without waking it.
    final func attach(_ stored: Row) {
        row = stored
        snapshot = nil
        batch = nil
        flags.insert(.hasRow)
    }

    final func turnIntoFault(keepingTransients: Bool = false) {
        let wasAwake = !flags.contains(.fault)
        if wasAwake { willTurnIntoFault() }
        willReplaceValues()
        row = runtime.emptyRow
        snapshot = nil
        flags.subtract([.hasRow, .outdated])
        flags.insert(.fault)
        if keepingTransients {
            for index in attachments.indices where !runtime.entity.properties[index].isTransient {
                attachments[index] = nil
            }
        } else {
            attachments = []
        }
        if wasAwake { didTurnIntoFault() }
    }

    /// Cuts the object off from its context and from other objects. Its attributes stay readable.
    final func detach() {
        leave(for: nil)
        batch = nil
        change = .none
        flags.insert(.gone)
        flags.subtract(.reported)
        for index in attachments.indices where runtime.entity.properties[index].kind != .attribute {
            attachments[index] = nil
        }
    }

    /// Whether a relationship may still lead to it after the next save.
    final var isLive: Bool { change != .deleted && !flags.contains(.gone) }
}
