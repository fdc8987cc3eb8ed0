import OpenCoreDataSchema

extension StoreReader {
    /// An evaluator that follows relationships by asking this reader, once for each object.
    package func evaluator(_ nilRule: NilRule) -> Evaluator {
        Evaluator(schema: schema, source: ReadRows(self), nilRule: nilRule)
    }

    /// `values(matching:projection:)` for a reader that can find rows, but not reduce them.
    package func projectRows(matching query: Query, projection: Projection, nilRule: NilRule) throws -> [[Value]] {
        var selection = query.fromStart
        if projection.groups != nil || projection.isDistinct { (selection.orderings, selection.limit) = ([], nil) }
        return query.window(
            of: try evaluator(nilRule).project(rows(matching: selection), projection, orderings: query.orderings))
    }
}

private final class ReadRows: RowSource {
    private let reader: any StoreReader
    private var rows: [ObjectKey: Row?] = [:]

    init(_ reader: any StoreReader) { self.reader = reader }

    func row(for key: ObjectKey) throws -> Row? {
        if let known = rows[key] { return known }
        let row = try reader.rows(for: [key]).first
        rows[key] = .some(row)
        return row
    }

    func members(of relationship: Property, owner: ObjectKey) throws -> [Row] {
        try reader.members(of: relationship, owners: [owner]).first ?? []
    }
}
