import Synchronization

/// A compiled `PredicateTree` that an `NSPredicate` keeps between evaluations, so that it hashes an `IN` list only once.
///
/// It owns the compiled test, and a record of the hash that each object among the constants had at the time. An
/// object's hash can change, as a managed object's does when it is first saved, and the test would then no longer find
/// it in a list. So check `isCurrent` before each use. Threads may share it.
final class CompiledPredicate {
    private typealias Record = (object: Equivalence, hash: Int)

    let test: (Scope) throws -> Bool
    /// The objects that have a `PredicateIdentity`, and the others, whose hash may change at any time.
    private let identified: [Record]
    private let others: [Record]
    /// `PredicateIdentityChanges.count` when `identified` was last known to be right.
    private let checkedChanges: Atomic<Int> = Atomic(PredicateIdentityChanges.count)

    /// - Throws: An error for an invalid pattern, or an operand that does not suit its operator.
    init(_ tree: PredicateTree) throws {
        var (identified, others) = ([Record](), [Record]())
        _ = tree.substituting([:]) { constant in
            for member in constant.members ?? [constant] {
                guard case .object(let opaque) = member else { continue }
                let record = (Equivalence(member), Equivalence(member).hashValue)
                if opaque.value is any PredicateIdentity { identified.append(record) } else { others.append(record) }
            }
            return constant
        }
        (self.identified, self.others) = (identified, others)
        test = try tree.compiled()
    }

    /// - Complexity: O(1) for plain values, and for managed objects as long as none in the process gets a new ID.
    var isCurrent: Bool {
        func isUnchanged(_ record: Record) -> Bool { record.object.hashValue == record.hash }
        let changes = PredicateIdentityChanges.count
        if checkedChanges.load(ordering: .relaxed) != changes {
            guard identified.allSatisfy(isUnchanged) else { return false }
            checkedChanges.store(changes, ordering: .relaxed)
        }
        return others.allSatisfy(isUnchanged)
    }
}

/// Counts the times that any value has got a new `predicateIdentity`.
package enum PredicateIdentityChanges {
    private static let counter: Atomic<Int> = Atomic(0)

    static var count: Int { counter.load(ordering: .acquiring) }

    package static func note() { counter.wrappingAdd(1, ordering: .releasing) }
}
