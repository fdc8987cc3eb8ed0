import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

struct ImportCommand: Command {
    private static let entity = Option(
        name: "--entity", placeholder: "E", help: "The entity of the records that have no $id such as Book/p1.")
    private static let key = Option(
        name: "--key", placeholder: "ATTRIBUTE", help: "Update the object that has the same value, or $id. Repeatable.",
        isRepeatable: true)
    private static let ignore = Option(
        name: "--ignore", placeholder: "COLUMN", help: "Leave a column out. Repeatable.", isRepeatable: true)
    private static let encoding = Option(
        name: "--encoding", placeholder: "NAME", help: "For a file that is not UTF-8: a name from iconv -l.")
    private static let noValidation = Option(
        name: "--no-validation", help: "Take objects that lack required values or break the model's rules.")

    static let syntax = Syntax(
        name: "import", summary: "Add or update objects from JSON Lines, JSON or CSV.", operands: ["STORE", "FILE"],
        options: [.model, .keyFile, entity, key, ignore] + Notation.options + [encoding, noValidation],
        details: """
            The whole file is imported, or nothing is. FILE may be - for standard input.
            A column such as author.email links to the object that has that value.
            STORE must exist; "coredata create" makes one.
            """,
        example: "coredata import Library.sqlite books.csv --entity Book --key isbn")

    private let arguments: Arguments
    private let options: ImportRun.Options
    private let notation: Notation

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        options = ImportRun.Options(
            keys: arguments.values(of: Self.key), validates: !arguments.contains(Self.noValidation))
        if options.keys.count > 1, options.keys.contains(ObjectReader.identifierKey) {
            throw UsageError("--key $id goes with no other key.")
        }
        notation = try Notation(arguments)
    }

    func run(output: Output, messages: Output) throws {
        let location = try StoreFile(arguments)
        let text = try SourceText(path: arguments.operands[1], encoding: arguments.value(of: Self.encoding))
        let store = try location.open(modelPath: arguments.value(of: .model), forWriting: true)
        defer { store.close() }
        let entity = try arguments.value(of: Self.entity).map(store.schema.requireEntity)
        try store.schema.requireKeyAttributes(options.keys.filter { $0 != ObjectReader.identifierKey })
        let tally = Tally(on: messages)
        let binder = RecordBinder(schema: store.schema, entity: entity, ignored: arguments.values(of: Self.ignore))
        let file = try ImportFile(text, binder: binder, tally: tally)
        if let offset = file.table?.headerOffset, offset > 0 {
            messages.note("The header is on line \(file.line(at: offset)), and what is above it is left out.")
        }
        var parser = notation.parser(for: store, prefersPoint: file.table?.usesCommas ?? true)
        parser.checksArchives = options.validates
        let summary = try Interruption.watching {
            defer { tally.clear() }
            return try ImportRun.run(
                file, survey: Survey(file, parser: parser), options: options, into: store.asBulkStore())
        }
        if !summary.oddities.lines.isEmpty {
            messages.note("The store that was exported broke its model's rules, and so does this one:")
            summary.oddities.lines.forEach(messages.note)
        }
        if summary.skippedCount > 0 {
            messages.note("Left out \(summary.skippedCount.counting("value")) that the export could not read.")
        }
        if summary.hasRenumbered {
            messages.note("The store has had such objects before, so the new ones have other IDs than in the file.")
        }
        messages.note(
            "Added \(summary.added.counting("object"))\(options.keys.isEmpty ? "" : ", and updated \(summary.updated)")."
        )
    }
}
