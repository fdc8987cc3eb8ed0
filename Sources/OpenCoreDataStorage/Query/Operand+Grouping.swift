extension Operand {
    /// Whether it reduces the objects of a group.
    package var hasTotal: Bool {
        if case .total = self { return true }
        return parts.contains(where: \.hasTotal)
    }

    /// Whether it has one value for all objects that agree on the groups.
    package func isDetermined(by groups: [Operand]) -> Bool {
        if groups.contains(self) { return true }
        switch self {
        case .constant: return true
        case .total(_, let operand): return !operand.hasTotal
        case .attribute(let path, _), .object(let path):
            return (0...path.hops.count).contains { groups.contains(.object(Path(hops: Array(path.hops.prefix($0))))) }
        case .aggregate: return groups.contains(.object(Path()))
        case .function(_, let arguments): return arguments.allSatisfy { $0.isDetermined(by: groups) }
        case .conditional(let condition, let first, let second):
            return condition.isDetermined(by: groups) && first.isDetermined(by: groups)
                && second.isDetermined(by: groups)
        }
    }

    /// The operands that it is computed from, in the same scope.
    var parts: [Operand] {
        switch self {
        case .function(_, let arguments): arguments
        case .conditional(let condition, let first, let second): condition.operands + [first, second]
        case .constant, .attribute, .object, .aggregate, .total: []
        }
    }
}

extension Condition {
    package func isDetermined(by groups: [Operand]) -> Bool { operands.allSatisfy { $0.isDetermined(by: groups) } }

    /// The values that its tests read.
    var operands: [Operand] {
        switch self {
        case .constant: []
        case .and(let parts), .or(let parts): parts.flatMap(\.operands)
        case .not(let inner), .isTrue(let inner): inner.operands
        case .isNil(let operand), .member(let operand, _, _): [operand]
        case .compare(let left, _, let right, _), .match(let left, _, let right, _): [left, right]
        case .exists(let members): [.aggregate(.count, members, nil)]
        case .isEntity(let path, _): [.object(path)]
        }
    }
}
