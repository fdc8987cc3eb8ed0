import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension Query {
    /// The query for a predicate and sort keys that a user typed.
    init(entity: Entity, in schema: Schema, predicate: PredicateTree?, sortKeys: [SortKey]) throws {
        let binder = QueryBinder(schema: schema, entity: entity)
        self.init(entity: entity)
        do {
            condition = try predicate.map(binder.condition)
            orderings = try sortKeys.map(binder.ordering)
        } catch let error as NeedsObjects {
            throw ErrorCode.featureUnsupported.error(
                "The query needs \(error.reason), which only an app with managed objects can evaluate.")
        }
    }
}

extension SortKey {
    static let spellings: String = "KEY, KEY:asc or KEY:desc"

    /// Nil for text that is none of the `spellings`.
    init?(spelling: String) {
        let parts = spelling.components(separatedBy: ":")
        let direction = parts.count > 1 ? parts[1].lowercased() : "asc"
        guard parts.count <= 2, !parts[0].isEmpty, ["asc", "desc"].contains(direction) else { return nil }
        self.init(keyPath: parts[0], isAscending: direction == "asc")
    }
}
