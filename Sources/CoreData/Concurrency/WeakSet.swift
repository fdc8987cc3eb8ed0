import OpenCoreDataFoundation

/// A set that keeps none of its members alive. Any thread may use it.
///
/// A member removes itself before it is freed, or the set would grow for ever.
package final class WeakSet<Member: AnyObject>: Sendable {
    private struct Entry {
        weak var member: Member?
        let order: Int
    }

    private let state: Lock<(entries: [ObjectIdentifier: Entry], nextOrder: Int)> = Lock(([:], 0))

    var isEmpty: Bool { state.withLock { $0.entries.isEmpty } }

    /// In the order in which they were added.
    package init() {}

    package var all: [Member] {
        // Members are loaded outside the lock, since releasing the last reference to one would take the lock again.
        state.withLock { Array($0.entries.values) }.sorted { $0.order < $1.order }.compactMap(\.member)
    }

    package func insert(_ member: Member) {
        state.withLock { state in
            guard state.entries[ObjectIdentifier(member)] == nil else { return }
            state.entries[ObjectIdentifier(member)] = Entry(member: member, order: state.nextOrder)
            state.nextOrder += 1
        }
    }

    package func remove(_ member: ObjectIdentifier) { state.withLock { $0.entries[member] = nil } }
}
