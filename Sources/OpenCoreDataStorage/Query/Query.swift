import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A fetch with its key paths bound to properties and its constants typed. Any store can run it as it is.
package struct Query: Sendable {
    package var entity: Entity
    package var includesSubentities: Bool = true
    /// An object is fetched when this is true, not when it is unknown.
    package var condition: Condition?
    /// Nil comes first when ascending. Ties come in the order of their primary keys, also when descending.
    package var orderings: [Ordering] = []
    package var offset: Int = 0
    package var limit: Int?
    /// The tags of the stores to ask, or nil for all. Only a reader of several stores uses it.
    package var tags: Set<Int>?
    /// What the condition and the orderings were bound from, for a store that runs requests in their own form.
    package var source: (any Sendable)?

    package init(entity: Entity, condition: Condition? = nil) {
        self.entity = entity
        self.condition = condition
    }

    /// The concrete entities whose objects can match.
    package var entities: Range<Int> { includesSubentities ? entity.subtree : entity.index..<entity.index + 1 }
}

package struct Ordering: Equatable, Sendable {
    package var operand: Operand
    package var isAscending: Bool
    package var collation: TextCollation

    package init(_ operand: Operand, isAscending: Bool = true, collation: TextCollation = .binary) {
        self.operand = operand
        self.isAscending = isAscending
        self.collation = collation
    }
}

/// The columns of a fetch that returns values instead of objects.
///
/// The query's condition picks objects; they are grouped, tested by `having`, ordered, made distinct, and only then
/// cut by the offset and limit. Ties between groups, or between distinct rows, break by the columns, ascending.
/// In a grouped or distinct fetch, columns and orderings read only `groups` and totals, or `columns`, respectively.
package struct Projection: Sendable {
    package var columns: [Operand]
    package var isDistinct: Bool = false
    /// Nil for a row per object. Empty for one row over all objects, even when there are none.
    package var groups: [Operand]?
    package var having: Condition?

    package init(columns: [Operand]) { self.columns = columns }
}
