import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A query whose records are groups of objects, with totals such as `@count` and `@sum.pages`.
struct Grouping {
    private let query: Query
    private let titles: [String]
    private var projection: Projection

    /// Nil if there is nothing to group by, and no total.
    ///
    /// - Parameter columns: They follow any of `keys` that they lack. Without any, the groups are counted.
    init?(_ query: Query, by keys: [String], columns: [String], in schema: Schema) throws {
        let binder = QueryBinder(typedFor: query.entity, in: schema)
        let hasTotal =
            columns.contains { (try? binder.operand(spelt: $0))?.hasTotal == true }
            || query.orderings.contains(where: \.operand.hasTotal)
        guard hasTotal || !keys.isEmpty else { return nil }
        self.query = query
        titles = keys.filter { !columns.contains($0) } + (columns.isEmpty ? ["@count"] : columns)
        projection = Projection(columns: try titles.map(binder.operand))
        let groups = try keys.map(binder.operand)
        projection.groups = groups
        if let (key, _) = zip(keys, groups).first(where: { $1.hasTotal }) {
            throw ErrorCode.general.error("\(key) is a total, so it goes in --columns and not in --group-by.")
        }
        let used = Array(zip(titles, projection.columns)) + query.orderings.map { ("A key of --sort", $0.operand) }
        if let (name, _) = used.first(where: { !$1.isDetermined(by: groups) }) {
            throw ErrorCode.general.error(
                "\(name) has a value for each object, not one for a group. Add it to --group-by, or take a total over "
                    + "the group, such as @max.KEY or sum(books.@sum.pages).")
        }
    }

    func listing(of fields: FieldReader) throws -> Listing {
        let types = projection.columns.map(\.type)
        let groups = try fields.store.values(matching: query, projection: projection)
        return Listing(columns: zip(titles, types).map { Table.Column(title: $0, for: [$1]) }) { body in
            for values in groups { try body(zip(values, types).map(fields.field)) }
        }
    }
}
