import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

struct QueryCommand: Command {
    private static let columns = Option(
        name: "--columns", placeholder: "A,B", help: "Only these key paths or totals, as in title,author.name.",
        isRepeatable: true)
    private static let groupBy = Option(
        name: "--group-by", placeholder: "A,B", help: "A row for each value of these key paths.", isRepeatable: true)
    private static let sort = Option(
        name: "--sort", placeholder: "KEY[:desc]", help: "Order by a key path or a total. Repeat it to break ties.",
        isRepeatable: true)
    private static let limit = Option(name: "--limit", placeholder: "N", help: "At most N objects.")
    private static let offset = Option(name: "--offset", placeholder: "N", help: "Skip the first N objects.")
    private static let count = Option(name: "--count", help: "Print only the number of objects.")

    static let syntax = Syntax(
        name: "query", summary: "Print the objects of an entity and its sub-entities.", operands: ["STORE", "ENTITY"],
        options: [
            .model, .keyFile, .predicate, columns, groupBy, sort, limit, offset, count, .format(Listing.Format.self),
            .decode,
        ],
        details: """
            STORE is a SQLite store, a document package or a postgres:// URL. It is opened read-only.
            In a predicate, write IDs, dates, UUIDs and URIs as strings: author == "Author/p3".
            A column is $id, a key path such as books.title, or one with an aggregate, such as books.@count.
            A total of all objects, or of each group, is @count, @sum.KEY, @avg.KEY, @min.KEY or @max.KEY.
            A table cuts long values; jsonl and csv hold them whole. In csv, an apostrophe goes before
            whatever a spreadsheet could run as a formula, and "coredata import" drops it again.
            """,
        example: "coredata query Library.sqlite Book --where 'year >= 2000' --columns title,author.name --limit 10")

    private let arguments: Arguments
    private let columns: [String]
    private let groupKeys: [String]
    private let sortKeys: [SortKey]
    private let limit: Int?
    private let offset: Int
    private let format: Listing.Format

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        groupKeys = try arguments.list(of: Self.groupBy)
        let named = try arguments.list(of: Self.columns)
        columns =
            arguments.contains(Self.count) && !groupKeys.isEmpty && !named.contains("@count")
            ? named + ["@count"] : named
        sortKeys = try arguments.values(of: Self.sort).map(Self.sortKey)
        limit = try arguments.count(of: Self.limit)
        offset = try arguments.count(of: Self.offset) ?? 0
        format = try arguments.format()
    }

    func run(output: Output, messages: Output) throws {
        let predicate = try arguments.predicate()
        let store = try InspectedStore(StoreFile(arguments), arguments: arguments, messages: messages).store
        defer { store.close() }
        let entity = try store.schema.requireEntity(named: arguments.operands[1])
        var query = try Query(entity: entity, in: store.schema, predicate: predicate, sortKeys: sortKeys)
        (query.limit, query.offset) = (limit, offset)
        if arguments.contains(Self.count), groupKeys.isEmpty {
            return try output.write(line: String(store.count(matching: query)))
        }
        let fields = FieldReader(store: store, decodes: format == .table || arguments.contains(.decode))
        try listing(of: query, fields: fields).write(as: format, to: output, log: UnreadableLog(on: messages))
    }

    private func listing(of query: Query, fields: FieldReader) throws -> Listing {
        let store = fields.store
        if let grouping = try Grouping(query, by: groupKeys, columns: columns, in: store.schema) {
            return try grouping.listing(of: fields)
        }
        let binder = ColumnBinder(fields: fields, reader: store, entity: query.entity)
        let shown = try columns.isEmpty ? binder.allColumns : columns.map(binder.column)
        return try ObjectReader(reader: store, query: query).listing(shown)
    }

    private static func sortKey(_ text: String) throws(UsageError) -> SortKey {
        guard let key = SortKey(spelling: text) else {
            throw UsageError("--sort takes \(SortKey.spellings), not \"\(text)\".")
        }
        return key
    }
}
