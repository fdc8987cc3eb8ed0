/// A compiled `PredicateTree` that an `NSPredicate` keeps between evaluations, so that it hashes an `IN` list only once.
///
/// It owns the compiled test, and a record of the hash that each object among the constants had at the time. An
/// object's hash can change, as a managed object's does when it is first saved, and the test would then no longer find
/// it in a list. So check `isCurrent` before each use. Nothing here is mutated, so threads may share it.
struct CompiledPredicate {
    let test: (Scope) throws -> Bool
    private let objects: [(object: Equivalence, hash: Int)]

    /// - Throws: An error for an invalid pattern, or an operand that does not suit its operator.
    init(_ tree: PredicateTree) throws {
        var objects: [Equivalence] = []
        _ = tree.substituting([:]) { constant in
            objects += (constant.members ?? [constant]).filter(\.mayChangeHash).map(Equivalence.init)
            return constant
        }
        self.objects = objects.map { ($0, $0.hashValue) }
        test = try tree.compiled()
    }

    /// - Complexity: O(*n*) in the number of objects. Numbers, strings, other plain values and object IDs do not count.
    var isCurrent: Bool { objects.allSatisfy { $0.object.hashValue == $0.hash } }
}

extension Constant {
    fileprivate var mayChangeHash: Bool {
        guard case .object(let opaque) = self else { return false }
        guard let identity = (opaque.value as? any PredicateIdentity)?.predicateIdentity else { return true }
        return type(of: identity.base) != type(of: opaque.value)
    }
}
