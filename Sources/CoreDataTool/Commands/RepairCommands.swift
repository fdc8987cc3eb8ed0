import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

struct UpdateCommand: Command {
    private static let set = Option(
        name: "--set", placeholder: "KEY=VALUE", help: "A new value, or several. Repeatable.", isRequired: true,
        isRepeatable: true, takesSeveral: true)

    static let syntax = Syntax(
        name: "update", summary: "Change values of the objects that match.", operands: ["STORE", "ENTITY"],
        options: [.requiredPredicate, set] + RepairRequest.options + Notation.options,
        details: """
            It is one transaction, keeps inverses and history, and prints what it changed. It checks the new values
            against the model, and not the old ones. An app's own validation methods never run.
            KEY and VALUE are written as for "coredata import": year=1815, author=Author/p3, author.email=j@example.com,
            tags='["Tag/p1","Tag/p2"]'. The value nil clears a property. For that text, put it in quotes: "'nil'".
            """,
        example: #"coredata update Library.sqlite Book --where 'SELF == "Book/p12"' --set year=1815 --dry-run"#)

    private let request: RepairRequest
    private let assignments: [Assignment]
    private let notation: Notation

    init(_ arguments: Arguments) throws(UsageError) {
        (request, notation) = (try RepairRequest(arguments), try Notation(arguments))
        assignments = try arguments.values(of: Self.set).map(Assignment.init)
        let keys = assignments.map { ColumnPath.simplified(String($0.key)) }
        guard Set(keys).count == keys.count else { throw UsageError("--set has a KEY twice.") }
    }

    func run(output: Output, messages: Output) throws {
        try request.run(as: Self.syntax, output: output, messages: messages) { query, store, reader in
            try Repair(updating: query, with: assignments, parser: notation.parser(for: store), reader: reader)
        }
    }
}

struct DeleteCommand: Command {
    static let syntax = Syntax(
        name: "delete", summary: "Delete the objects that match.", operands: ["STORE", "ENTITY"],
        options: [.requiredPredicate] + RepairRequest.options,
        details: """
            It is one transaction, follows the delete rules, keeps history, and prints what it changed, cascades
            included. It leaves no link to a deleted object, and refuses where such a link is required.
            """,
        example: "coredata delete Library.sqlite Author --where 'books.@count == 0' --dry-run")

    private let request: RepairRequest

    init(_ arguments: Arguments) throws(UsageError) { request = try RepairRequest(arguments) }

    func run(output: Output, messages: Output) throws {
        try request.run(as: Self.syntax, output: output, messages: messages) { query, _, reader in
            try Repair(deleting: query, reader: reader)
        }
    }
}

/// What `update` and `delete` have in common.
private struct RepairRequest {
    private static let dryRun = Option(name: "--dry-run", help: "Print what would change, and write nothing.")

    static let options: [Option] = [.model, .keyFile, dryRun, .format(ChangeFormat.self)]

    private let arguments: Arguments
    private let format: ChangeFormat

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        format = try arguments.format()
    }

    func run(
        as syntax: Syntax, output: Output, messages: Output, plan: (Query, any Store, any StoreReader) throws -> Repair
    ) throws {
        let (predicate, isDryRun) = (try arguments.predicate(.requiredPredicate), arguments.contains(Self.dryRun))
        let file = try StoreFile(arguments)
        guard file.metadata.entityHashes != nil else {
            throw ErrorCode.storeOpen.error(
                at: file.url,
                "The store has lost its metadata, so it is only read. \"coredata copy --rebuild\" makes a whole one.")
        }
        let store = try file.open(modelPath: arguments.value(of: .model), forWriting: !isDryRun)
        defer { store.close() }
        let entity = try store.schema.requireEntity(named: arguments.operands[1])
        let query = try Query(entity: entity, in: store.schema, predicate: predicate)
        var matchCount = 0
        func repair(reading reader: any StoreReader, writing transaction: (any StoreTransaction)?) throws
            -> [ObjectChange]
        {
            matchCount = try reader.count(matching: query)
            let repair = try plan(query, store, reader)
            try repair.validate(with: ModelRules(store: store))
            let report = try repair.report(with: format.fields(of: store))
            try transaction?.apply(repair.changes)
            return report
        }
        let report =
            if isDryRun {
                try store.readingOneMoment { try repair(reading: $0, writing: nil) }
            } else {
                try store.asBulkStore().withTransaction(as: Author(name: "coredata \(syntax.name)")) {
                    try repair(reading: $0.reader, writing: $0)
                }
            }
        try format.write(to: output, log: UnreadableLog(on: messages)) { try report.forEach($0) }
        try output.flush()
        let counts = report.reduce(into: ChangeCounts()) { $0.add($1) }
        let summary =
            matchCount == 0
            ? "No object matches" : counts.isEmpty ? "The objects have these values already" : "\(counts)"
        messages.note(summary + (isDryRun ? ". This was a dry run, and the store is unchanged." : "."))
    }
}
