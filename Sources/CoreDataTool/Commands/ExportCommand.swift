import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

struct ExportCommand: Command {
    private enum Format: String, CaseIterable {
        case jsonl, csv
    }

    private static let entity = Option(
        name: "--entity", placeholder: "E", help: "Only this entity and its sub-entities. csv and --where need it.")
    private static let columns = Option(
        name: "--columns", placeholder: "A,B", help: "For csv: only these, as in title,author.email.")

    static let syntax = Syntax(
        name: "export", summary: "Print a store as JSON Lines, or one entity as CSV.", operands: ["STORE"],
        options: [.model, .keyFile, entity, .predicate, .format(Format.self), columns, .decode, .skipUnreadable],
        details: """
            The store is opened read-only, and is printed as of one moment. "coredata import" reads the result.
            A column such as author.email names each linked object by that attribute instead of its ID.
            What --decode prints is for reading, and cannot be imported.
            """,
        example: "coredata export Library.sqlite > Library.jsonl")

    private let arguments: Arguments
    private let format: Format
    private let columns: [String]

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        format = try arguments.format()
        columns = try arguments.list(of: Self.columns)
        if arguments.contains(.predicate), !arguments.contains(Self.entity) {
            throw UsageError("--where is about one entity. Name it with --entity.")
        }
        if format == .csv, !arguments.contains(Self.entity) {
            throw UsageError("A CSV file holds one entity. Name it with --entity.")
        }
        if format != .csv, !columns.isEmpty { throw UsageError("--columns goes with --format csv.") }
    }

    func run(output: Output, messages: Output) throws {
        let (predicate, file) = (try arguments.predicate(), try StoreFile(arguments))
        let store = try InspectedStore(file, arguments: arguments, messages: messages).store
        defer { store.close() }
        if let damage = try file.damage() { throw ErrorCode.fileReadCorrupt.error(damage) }
        try store.requireEveryRow()
        let schema = store.schema
        let entities =
            try arguments.value(of: Self.entity).map { [try schema.requireEntity(named: $0)] } ?? schema.roots
        let queries = try entities.map { try Query(entity: $0, in: schema, predicate: predicate) }
        let fields = FieldReader(store: store, decodes: arguments.contains(.decode))
        let log = UnreadableLog(on: messages, isStrict: !arguments.contains(.skipUnreadable))
        let tally = Tally(on: messages, beside: output)
        defer { tally.clear() }
        try store.readingOneMoment { reader in
            try tally.start("Exporting", total: queries.map(reader.count).reduce(0, +))
            for query in queries {
                let binder = ColumnBinder(fields: fields, reader: reader, entity: query.entity, namesLinks: true)
                try ObjectReader(reader: reader, entity: query.entity, where: query.condition, tally: tally)
                    .listing(columns.isEmpty ? binder.allColumns : columns.map(binder.column))
                    .write(as: format == .csv ? .csv : .jsonl, to: output, log: log)
            }
        }
    }
}
