import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A bound expression with a single value.
package indirect enum Operand: Hashable, Sendable {
    /// The type says how to present the value. An object in it is temporary only where it can match nothing stored.
    case constant(Value, AttributeType)
    /// Nil when the path leads to no stored object.
    case attribute(Path, Property)
    /// The key in the path's last to-one, whether or not that object still exists; with no hops, the scope's object.
    case object(Path)
    /// Reduces the operand over the members. `count` without an operand counts the members.
    case aggregate(Aggregate, Members, Operand?)
    /// Reduces the operand over the objects of a group. Only in a `Projection` with groups, and its orderings.
    case total(Aggregate, Operand)
    case function(ScalarFunction, [Operand])
    /// The first operand where the condition is true, and otherwise the second.
    case conditional(Condition, Operand, Operand)

    /// The type of the values, so that a store can give a date, a decimal or an object the right case.
    package var type: AttributeType {
        switch self {
        case .constant(_, let type): type
        case .attribute(_, let attribute): attribute.type
        case .object: .objectID
        case .aggregate(let aggregate, _, let operand): aggregate.resultType(of: operand?.type ?? .objectID)
        case .total(let aggregate, let operand): aggregate.resultType(of: operand.type)
        case .function(let function, let arguments): function.resultType(of: arguments.map(\.type))
        case .conditional(_, let first, let second): first.type.common(with: second.type)
        }
    }
}

extension AttributeType {
    /// The type in which arithmetic on these types is done.
    static func arithmetic(of types: [AttributeType]) -> AttributeType {
        types.allSatisfy(\.isInteger) ? .integer64 : types.contains(.decimal) ? .decimal : .double
    }

    /// The type that holds the values of both. They must be comparable.
    fileprivate func common(with other: AttributeType) -> AttributeType {
        if self == other || other == .undefined { return self }
        if self == .undefined { return other }
        return isText ? .string : .arithmetic(of: [self, other])
    }
}
