import OpenCoreDataSchema
import OpenCoreDataStorage

/// The related objects through which a query such as `folder.name == "Inbox"` can match: here, the folders that have
/// that name in the store or in the context.
///
/// Only changes that involve those folders can alter the result. So a loop of such fetches and edits need not go over
/// all of its earlier edits each time.
struct RelatedLookup {
    /// With fewer unsaved changes, testing them all costs less than one more statement.
    private static let fewChanges: Int = 16

    let relationship: Property
    /// It may hold too many, but never too few.
    let keys: [ObjectKey]

    /// Nil if the query requires no such value, or if that would not narrow the changes down.
    init?(_ query: Query, pending: PendingChanges, store: any StoreReader) throws {
        guard let (relationship, condition) = query.condition.flatMap(Self.requirement) else { return nil }
        let destination = store.schema.destination(of: relationship)
        let related = pending.index(of: destination)
        let changeCount = (pending.index(of: query.entity)?.objects.count ?? 0) + (related?.storedCount ?? 0)
        guard changeCount > Self.fewChanges else { return nil }

        var search = Query(entity: destination, condition: condition)
        search.limit = changeCount
        let stored = try store.matches(of: search, wantsRows: false).map(\.key)
        guard stored.count < changeCount else { return nil }
        self.relationship = relationship
        keys = stored + (related?.candidates(for: condition) { _ in nil } ?? []).map(\.key)
    }

    /// True of every object that the query can match.
    var condition: Condition { Dependencies.condition(reaching: keys, along: [relationship]) }

    /// A test for equality of an attribute behind one to-one, without which the condition cannot be true. The test is
    /// returned as a condition on the related object.
    private static func requirement(of condition: Condition) -> (Property, Condition)? {
        func split(_ operand: Operand) -> (relationship: Property, attribute: Operand)? {
            guard case .attribute(let path, let attribute) = operand, path.scope == 0, path.hops.count == 1,
                !attribute.isDerived
            else { return nil }
            return (path.hops[0], .attribute(Path(), attribute))
        }
        switch condition {
        case .and(let parts):
            return parts.lazy.compactMap(requirement).first
        case .compare(let operand, .equal, .constant(let value, let type), let options) where value != .null:
            return split(operand).map { ($0, .compare($1, .equal, .constant(value, type), options)) }
        case .member(let operand, let values, let options):
            return split(operand).map { ($0, .member($1, values, options)) }
        default:
            return nil
        }
    }
}
