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
        name: "--entity", placeholder: "E", help: "Only this entity and its sub-entities. csv needs it.")
    private static let columns = Option(
        name: "--columns", placeholder: "A,B", help: "For csv: only these, as in title,author.email.")

    static let syntax = Syntax(
        name: "export", summary: "Print a store as JSON Lines, or one entity as CSV.", operands: ["STORE"],
        options: [.model, .keyFile, entity, .format(Format.self), columns],
        details: """
            The store is opened read-only, and is printed as of one moment. "coredata import" reads the result.
            A column such as author.email names each linked object by that attribute instead of its ID.
            """,
        example: "coredata export Library.sqlite > Library.jsonl")

    private let arguments: Arguments
    private let format: Format
    private let columns: [String]?

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        format = try arguments.format()
        columns = arguments.value(of: Self.columns)?.components(separatedBy: ",").map {
            $0.trimmingCharacters(in: .whitespaces)
        }
        if format == .csv, !arguments.contains(Self.entity) {
            throw UsageError("A CSV file holds one entity. Name it with --entity.")
        }
        if format != .csv, columns != nil { throw UsageError("--columns goes with --format csv.") }
    }

    func run(output: Output, messages: Output) throws {
        let file = try StoreFile(arguments)
        let store = try file.open(modelPath: arguments.value(of: .model))
        defer { store.close() }
        // An export may be the only backup. A damaged index would leave links out of it, and no read would notice.
        if !file.isOnServer, let problem = try SQLiteFile.integrity(at: file.url, key: file.key).problems.first {
            throw ErrorCode.fileReadCorrupt.error(
                file: file.url, "The store is damaged (\(problem)). \"coredata verify\" lists the damage.")
        }
        try store.requireEveryRow()
        let schema = store.schema
        let entities =
            try arguments.value(of: Self.entity).map { [try schema.requireEntity(named: $0)] } ?? schema.roots
        let tally = Tally(on: messages, beside: output)
        defer { tally.clear() }
        try store.readingOneMoment { reader in
            try tally.start("Exporting", total: reader.count(of: entities))
            for entity in entities {
                if let columns {
                    try ColumnWriter(store: store, reader: reader, entity: entity, columns: columns)
                        .write(to: output, tally: tally)
                } else {
                    let objects = ObjectReader(store: store, reader: reader, entity: entity, tally: tally)
                    try (format == .csv ? ObjectFormat.csv : .jsonl).write(objects, to: output)
                }
            }
        }
    }
}
