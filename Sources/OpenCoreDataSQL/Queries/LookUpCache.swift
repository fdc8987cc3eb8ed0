import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The statements of one entity's look-ups, which ask for the objects whose attribute equals a value.
///
/// Apps run them in long loops, where writing the SQL would take as long as SQLite's own work.
struct LookUpCache: Sendable {
    private struct Entry {
        let attribute: Property
        let window: (offset: Int, limit: Int?)
        let sql: SQL
    }

    private static let capacity: Int = 16

    private let entries: Lock<[Entry]> = Lock([])

    func statement(for query: Query, compile: () throws -> SQL) rethrows -> SQL {
        guard query.orderings.isEmpty, query.includesSubentities,
            case .compare(.attribute(let path, let attribute), .equal, .constant(let value, _), [])? = query.condition,
            path.hops.isEmpty, Self.isBoundAsItIs(value, for: attribute.type)
        else { return try compile() }
        let window = (query.offset, query.limit)
        if let known = entries.withLock({ $0.first { $0.attribute === attribute && $0.window == window }?.sql }) {
            return known.withFirstBinding(value)
        }
        let sql = try compile()
        // Apart from the window, the value must be the only binding.
        guard sql.bindings.first == .value(value),
            sql.bindings.count == (query.offset > 0 || query.limit != nil ? 3 : 1)
        else { return sql }
        entries.withLock {
            $0 =
                [Entry(attribute: attribute, window: window, sql: sql.withFirstBinding(.null))]
                + $0.prefix(Self.capacity - 1)
        }
        return sql
    }

    /// For other values the SQL depends on the value itself, as on whether a double can hold an integer.
    private static func isBoundAsItIs(_ value: Value, for type: AttributeType) -> Bool {
        switch value {
        case .integer: type.isInteger
        case .text: type == .string
        case .bytes: type == .uuid
        default: false
        }
    }
}
