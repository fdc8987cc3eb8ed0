import OpenCoreDataCommandLine
import OpenCoreDataFoundation

struct HistoryCommand: Command {
    private static let since = Option(name: "--since", placeholder: "N", help: "Only the transactions after number N.")

    static let syntax = Syntax(
        name: "history", summary: "Print what a store's persistent history has recorded.", operands: ["STORE"],
        options: [.model, .keyFile, since, .format(ChangeFormat.self), .decode],
        details: """
            For each transaction, oldest first: its author, the objects that it inserted, updated and deleted, the
            properties that it updated, and the values that were preserved on deletion. The store is opened read-only.
            """,
        example: "coredata history Library.sqlite --since 120")

    private let arguments: Arguments
    private let since: Int64?
    private let format: ChangeFormat

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        since = try arguments.count(of: Self.since).map(Int64.init)
        format = try arguments.format()
    }

    func run(output: Output, messages: Output) throws {
        let file = try StoreFile(arguments)
        let inspected = try InspectedStore(file, arguments: arguments, messages: messages)
        defer { inspected.store.close() }
        let decodes = format == .table || arguments.contains(.decode)
        guard let history = try History(of: inspected, after: since ?? 0, decodes: decodes) else {
            throw ErrorCode.featureUnsupported.error(
                at: file.url, "The store keeps no history. An app turns that on with NSPersistentHistoryTrackingKey.")
        }
        if inspected.isInferred { messages.note("Without the app's model, properties and tombstones cannot be named.") }
        if let since, let first = history.transactions.first?.number, first - 1 > since {
            messages.note("The store no longer has the transactions before \(first).")
        }
        switch format {
        case .table: try history.listing.write(as: .table, to: output, log: UnreadableLog(on: messages))
        case .jsonl: try history.forEachTransaction { try output.write(line: history.json(of: $0).compact) }
        }
    }
}
