import OpenCoreDataFoundation
import OpenCoreDataSchema

/// How a store treats a comparison with a nil value.
package enum NilRule: Sendable {
    /// The comparison is unknown, and stays so under `not`. NaN counts as nil.
    case sql
    /// Nil equals only nil, and every other comparison with it is false.
    case foundation
}

/// A bound predicate. Under `NilRule.sql` it has SQL's three truth values.
package indirect enum Condition: Hashable, Sendable {
    package enum Relation: Sendable {
        case less, lessOrEqual, greater, greaterOrEqual, equal, notEqual
    }

    case constant(Bool)
    /// True when empty.
    case and([Condition])
    /// False when empty.
    case or([Condition])
    case not(Condition)
    /// False where the inner condition is false or unknown.
    case isTrue(Condition)
    /// Never unknown.
    case isNil(Operand)
    /// Compares as `Value.compare` does, after folding text by the options. Objects compare by primary key.
    case compare(Operand, Relation, Operand, TextOptions)
    /// The set may be huge or empty, holds no nil, and is already folded; the operand is folded by the options.
    /// A nil operand makes it unknown, unless the set is empty.
    case member(Operand, Set<Value>, TextOptions)
    /// The text, the test and the pattern, as `TextMatcher` decides it.
    case match(Operand, TextOperation, Operand, TextOptions)
    /// Whether there is any such member. Never unknown.
    case exists(Members)
    /// Whether the object's concrete entity is one of these. Unknown when there is no object.
    case isEntity(Path, Set<Int>)
}

/// The way to one object: a scope's object, then stored to-one relationships.
///
/// A property may belong to a sub-entity of the object that it is read from. It is nil, or empty, on the others.
package struct Path: Hashable, Sendable {
    /// 0 for the fetched object; otherwise the `scope` of an enclosing `Members.Step`.
    package var scope: Int
    package var hops: [Property]

    package init(scope: Int = 0, hops: [Property] = []) {
        self.scope = scope
        self.hops = hops
    }
}

/// The objects reached through one or more stored to-many relationships, as nested loops reach them.
package struct Members: Hashable, Sendable {
    package struct Step: Hashable, Sendable {
        /// It starts in an enclosing scope, or in that of an earlier step.
        package var owner: Path
        package var relationship: Property
        /// Names each member in turn. Unique among the scopes that enclose it.
        package var scope: Int

        package init(owner: Path, relationship: Property, scope: Int) {
            self.owner = owner
            self.relationship = relationship
            self.scope = scope
        }
    }

    package var steps: [Step]
    /// Keeps the members for which it is true. It sees the scopes of all steps.
    package var filter: Condition?

    package init(steps: [Step], filter: Condition? = nil) {
        self.steps = steps
        self.filter = filter
    }
}
