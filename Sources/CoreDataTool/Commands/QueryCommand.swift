import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

struct QueryCommand: Command {
    private static let predicate = Option(
        name: "--where", placeholder: "PREDICATE", help: "Only objects that match, in NSPredicate's format.")
    private static let sort = Option(
        name: "--sort", placeholder: "KEY[:desc]", help: "Order by a key path. Repeat it to break ties.",
        isRepeatable: true)
    private static let limit = Option(name: "--limit", placeholder: "N", help: "At most N objects.")
    private static let offset = Option(name: "--offset", placeholder: "N", help: "Skip the first N objects.")
    private static let count = Option(name: "--count", help: "Print only the number of objects.")

    static let syntax = Syntax(
        name: "query", summary: "Print the objects of an entity and its sub-entities.", operands: ["STORE", "ENTITY"],
        options: [.model, .keyFile, predicate, sort, limit, offset, count, .format(ObjectFormat.self)],
        details: """
            STORE is a SQLite store, a document package or a postgres:// URL. It is opened read-only.
            In a predicate, write dates, UUIDs and URIs as strings: added > "2024-01-31T00:00:00Z".
            A table cuts long values; jsonl and csv hold them whole. In csv, an apostrophe goes before
            whatever a spreadsheet could run as a formula, and "coredata import" drops it again.
            """,
        example: "coredata query Library.sqlite Book --where 'year >= 2000' --sort year:desc --limit 10")

    private let arguments: Arguments
    private let sortKeys: [SortKey]
    private let limit: Int?
    private let offset: Int
    private let format: ObjectFormat

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        sortKeys = try arguments.values(of: Self.sort).map(Self.sortKey)
        limit = try arguments.count(of: Self.limit)
        offset = try arguments.count(of: Self.offset) ?? 0
        format = try arguments.format()
    }

    func run(output: Output, messages: Output) throws {
        let predicate = try arguments.value(of: Self.predicate).map { try PredicateTree(parsing: $0, arguments: []) }
        let store = try StoreFile(arguments).open(modelPath: arguments.value(of: .model))
        defer { store.close() }
        let query = try query(matching: predicate, in: store.schema)
        if arguments.contains(Self.count) {
            try output.write(line: String(store.count(matching: query)))
        } else {
            try format.write(ObjectReader(store: store, query: query), to: output)
        }
    }

    private func query(matching predicate: PredicateTree?, in schema: Schema) throws -> Query {
        let entity = try schema.requireEntity(named: arguments.operands[1])
        var query = try Query(entity: entity, in: schema, predicate: predicate, sortKeys: sortKeys)
        (query.limit, query.offset) = (limit, offset)
        return query
    }

    private static func sortKey(_ text: String) throws(UsageError) -> SortKey {
        guard let key = SortKey(spelling: text) else {
            throw UsageError("--sort takes \(SortKey.spellings), not \"\(text)\".")
        }
        return key
    }
}
