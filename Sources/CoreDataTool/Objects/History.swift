import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A store's persistent history, as it is printed.
struct History {
    private static let pageSize: Int = 100

    private let store: any HistoryStore
    private let fields: FieldReader
    /// The history names properties by their positions in the app's model, which an inferred one does not have.
    private let knowsProperties: Bool
    /// Oldest first, and without their changes.
    let transactions: [HistoryTransaction]

    /// Nil for a store that keeps none.
    init?(of inspected: InspectedStore, after number: Int64 = 0, decodes: Bool) throws {
        guard let store = inspected.store as? any HistoryStore,
            let found = try store.transactions(in: .betweenNumbers(number, .max), includingChanges: false)
        else { return nil }
        (self.store, transactions, knowsProperties) = (store, found, !inspected.isInferred)
        fields = FieldReader(store: store, decodes: decodes)
    }

    var schema: Schema { store.schema }

    /// Those that the store still has, with their changes.
    func load(_ page: ArraySlice<HistoryTransaction>) throws -> [HistoryTransaction] {
        guard let first = page.first, let last = page.last else { return [] }
        return try store.transactions(in: .betweenNumbers(first.number - 1, last.number + 1), includingChanges: true)
            ?? []
    }

    func forEachTransaction(_ body: (HistoryTransaction) throws -> Void) throws {
        for start in stride(from: 0, to: transactions.count, by: Self.pageSize) {
            try load(transactions[start...].prefix(Self.pageSize)).forEach(body)
        }
    }

    /// A record for each change.
    var listing: Listing {
        let columns: [Table.Column] = [
            .init(title: "Transaction", kind: .number), .init(title: "Date"), .init(title: "Author", kind: .value),
            .init(title: "Change", kind: .identifier), .init(title: "Object", kind: .identifier),
            .init(title: "Properties or tombstone"),
        ]
        return Listing(columns: columns) { body in
            try forEachTransaction { transaction in
                let head: [Field?] = [
                    .number(String(transaction.number)), .text(transaction.time), .text(transaction.writer),
                ]
                if transaction.changes.isEmpty { try body(head + [nil, nil, nil]) }
                for change in transaction.changes {
                    try body(
                        head
                            + ["\(change.kind)", schema.identifier(of: change.key), details(of: change)].map(Field.text)
                    )
                }
            }
        }
    }

    func details(of change: HistoryChange) -> String {
        change.tombstone.isEmpty ? names(in: change).joined(separator: ", ") : tombstone(of: change).summary
    }

    func json(of transaction: HistoryTransaction) -> JSON {
        let changes: [JSON] = transaction.changes.map { change in
            [
                "change": .string("\(change.kind)"),
                ObjectReader.identifierKey: .string(schema.identifier(of: change.key)),
                "properties": knowsProperties ? JSON(names(in: change)) : .null,
                "tombstone": change.kind == .delete && knowsProperties ? tombstone(of: change).json : .null,
            ]
        }
        return [
            "transaction": .number(String(transaction.number)),
            "date": Field(date: transaction.timestamp.timeIntervalSinceReferenceDate).json,
            "author": JSON(transaction.author.name), "context": JSON(transaction.author.contextName),
            "bundle": .string(transaction.bundleID), "process": .string(transaction.processID),
            "changes": .array(changes),
        ]
    }

    private func names(in change: HistoryChange) -> [String] {
        knowsProperties ? Set(change.properties.map(\.name)).sorted() : []
    }

    private func tombstone(of change: HistoryChange) -> Field {
        .composite(
            change.tombstone.sorted { $0.key.name < $1.key.name }.map {
                Field.Element(name: $0.name, value: fields.field($1, as: $0.type))
            })
    }
}

extension HistoryTransaction {
    /// To the second.
    var time: String {
        Field(date: timestamp.timeIntervalSinceReferenceDate.rounded(.down)).summary.replacing(".000000", with: "")
    }

    /// Most apps name no author, so the program stands in.
    var writer: String { author.name ?? "(\(bundleID.isEmpty ? processID : bundleID))" }
}
