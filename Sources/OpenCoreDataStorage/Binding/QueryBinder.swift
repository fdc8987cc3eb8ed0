import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Thrown for a valid predicate or sort that rows cannot answer, because it reads what only objects have.
package struct NeedsObjects: Error {
    package let reason: String
}

/// Turns predicates, sort keys and expressions into the parts of a `Query`, and finds their errors on the way.
package struct QueryBinder {
    /// What a user's object in a predicate stands for.
    package enum Reference {
        case object(ObjectKey)
        case entity(Entity)
    }

    package let schema: Schema
    package let entity: Entity
    /// Columns that `$name` or a plain key may stand for, in the `having` and the sort of a projection.
    package var aliases: [String: Operand] = [:]
    /// Whether an aggregate of a single value reduces the objects of a group, as `sum:(price)` does in a projection.
    package var allowsTotals: Bool = false
    /// Gives an `Operand.total` over all of the entity's objects, for a predicate such as `date == max(date)`.
    package var reduceEntity: ((Operand) throws -> Value)?
    /// Whether a person typed the query. Text such as `Book/p12` then names an object, and a key finds a property whose
    /// name is the same in lower case, as those of an inferred model are.
    package var isTyped: Bool = false
    let resolve: (Opaque) -> Reference?
    /// Whether the entity's class computes a key that the model lacks.
    let isComputed: (String, Entity) -> Bool

    package init(
        schema: Schema, entity: Entity, resolve: @escaping (Opaque) -> Reference? = { _ in nil },
        isComputed: @escaping (String, Entity) -> Bool = { _, _ in false }
    ) {
        self.schema = schema
        self.entity = entity
        self.resolve = resolve
        self.isComputed = isComputed
    }

    package func condition(_ predicate: PredicateTree) throws -> Condition {
        var binding = Binding(binder: self)
        return try binding.condition(predicate)
    }

    /// A quick `condition(_:)` for a look-up, which apps run in long loops. Nil unless the predicate says that an
    /// attribute equals an integer, a string or a UUID, and the attribute is of that type.
    package func lookUp(_ predicate: PredicateTree) -> Condition? {
        guard case .comparison(let test) = predicate, test.operator == .equal, test.quantifier == .direct,
            !test.options.folds, case .keyPath(.evaluatedObject, let keys) = test.left, keys.count == 1,
            case .constant(let constant) = test.right, let (value, type) = Value.natural(constant),
            let attribute = entity.property(named: keys[0]), attribute.hasCell,
            type == .integer64 ? attribute.type.isInteger : type == attribute.type && (type == .string || type == .uuid)
        else { return nil }
        return .compare(.attribute(Path(), attribute), .equal, .constant(value, type), [])
    }

    package func ordering(_ key: SortKey) throws -> Ordering { try ordering(by: column(.path(key.keyPath)), as: key) }

    package func ordering(by operand: Operand, as key: SortKey) throws -> Ordering {
        try Binding.requireComparable(operand)
        return Ordering(operand, isAscending: key.isAscending, collation: operand.type.isText ? key.collation : .binary)
    }

    /// A single value for each object or group.
    package func column(_ expression: ExpressionTree) throws -> Operand {
        var binding = Binding(binder: self)
        return try binding.operand(binding.term(expression))
    }

    /// The composite attribute that an expression leads to, if it does, and the way to its object.
    package func composite(_ expression: ExpressionTree) throws -> (path: Path, attribute: Property)? {
        var binding = Binding(binder: self)
        guard case .composite(let path, let attribute) = try binding.term(expression) else { return nil }
        return (path, attribute)
    }
}

/// The state of binding one predicate or expression.
struct Binding {
    /// What an expression stands for.
    indirect enum Term {
        /// Left untyped until it meets what it is compared with.
        case constant(Constant)
        case value(Operand)
        case object(Path, Entity)
        /// A composite attribute of the object at the path.
        case composite(Path, Property)
        /// The `entity` of an object, or that entity's `name`.
        case entity(Path, isName: Bool)
        /// One element for each member.
        case collection(Members, element: Term)
        case list([Term])
    }

    let binder: QueryBinder
    var variables: [String: Term] = [:]
    /// The root entity of the members in each scope after the first.
    var scopeRoots: [Int] = []

    var schema: Schema { binder.schema }

    func failure(_ cause: String) -> NSError { ErrorCode.general.error("Cannot fetch \(binder.entity.name): \(cause)") }
}
