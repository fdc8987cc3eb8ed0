import CoreData
import OpenCoreDataSchema

/// A whole `#Predicate` of the form `$0.attribute == value`.
///
/// Apps run these in long loops, where the casts of a `PredicateReader` would take a quarter of each fetch.
protocol LookUp {
    /// Nil if it takes a `PredicateReader` after all.
    func condition(of input: PredicateExpressions.VariableID, as layout: _ModelLayout, _ paths: inout LookUpPaths)
        -> PredicateTree?
}

/// The key paths that a context's look-ups have used, with the plain attributes that they lead to.
struct LookUpPaths {
    private static let capacity: Int = 16

    private var known: [(keyPath: AnyKeyPath, attribute: ExpressionTree?)] = []

    mutating func attribute(at keyPath: AnyKeyPath, of layout: _ModelLayout) -> ExpressionTree? {
        // A key path that is written in source is made once, so its identity is enough.
        if let entry = known.first(where: { $0.keyPath === keyPath }) { return entry.attribute }
        var attribute: ExpressionTree?
        if let path = StoredPath(keyPath, from: .model(layout)), path.keys.count == 1,
            case .value(let coder) = path.end,
            coder.storedType is any PlainValue.Type
        {
            attribute = ExpressionTree.evaluatedObject.appending(path.keys)
        }
        known = [(keyPath, attribute)] + known.prefix(Self.capacity - 1)
        return attribute
    }
}

extension PredicateExpressions.Equal: LookUp where LHS: PropertyNode, RHS: PlainValueNode {
    func condition(of input: PredicateExpressions.VariableID, as layout: _ModelLayout, _ paths: inout LookUpPaths)
        -> PredicateTree?
    {
        guard lhs.variable == input, let attribute = paths.attribute(at: lhs.path, of: layout) else { return nil }
        return attribute.isAny(of: rhs.spellings)
    }
}

/// A key path that starts at a variable.
protocol PropertyNode {
    var variable: PredicateExpressions.VariableID { get }
    var path: AnyKeyPath { get }
}

protocol VariableNode {
    var key: PredicateExpressions.VariableID { get }
}

protocol PlainValueNode {
    var spellings: [Constant] { get }
}

extension PredicateExpressions.Variable: VariableNode {}

extension PredicateExpressions.KeyPath: PropertyNode where Root: VariableNode {
    var variable: PredicateExpressions.VariableID { root.key }
    var path: AnyKeyPath { keyPath }
}

extension PredicateExpressions.Value: PlainValueNode where Output: PlainValue {
    var spellings: [Constant] { value.spellings }
}
