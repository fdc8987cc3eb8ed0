extension Members {
    /// The way to the first step's owner, unless that is the fetched object. Many rows may then lead to one owner.
    package var sharedOwner: Path? { steps.first.flatMap { $0.owner == Path() ? nil : $0.owner } }

    /// Whether the members and the operand read nothing from outside but the first step's owner.
    package func dependsOnOwnerAlone(reading operand: Operand?) -> Bool { outerScopes(reading: operand).isEmpty }

    /// The enclosing scopes that are read, apart from the way to the first step's owner.
    fileprivate func outerScopes(reading operand: Operand?) -> Set<Int> {
        let operands = (filter?.operands ?? []) + (operand.map { [$0] } ?? [])
        return Set(steps.dropFirst().map(\.owner.scope) + operands.flatMap(\.scopes)).subtracting(steps.map(\.scope))
    }
}

extension Operand {
    fileprivate var scopes: [Int] {
        switch self {
        case .attribute(let path, _), .object(let path): [path.scope]
        case .aggregate(_, let members, let operand):
            members.steps.prefix(1).map(\.owner.scope) + members.outerScopes(reading: operand)
        case .total: [0]
        case .constant, .function, .conditional: parts.flatMap(\.scopes)
        }
    }
}
