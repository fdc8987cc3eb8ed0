import CoreData

/// A place in the history of a container's stores. Keep it, and fetch what came after it.
public struct DefaultHistoryToken: Hashable, Comparable, Codable, Identifiable, Sendable {
    /// The last transaction that it covers, by store identifier.
    public let tokenValue: [String: Int64]?
    /// When those were written, which tells a restored store's transactions from the ones that they replace.
    private let timestamps: [String: Double]?

    init(_ token: NSPersistentHistoryToken) { (tokenValue, timestamps) = (token.positions, token.timestamps) }

    /// The highest number of a transaction that it covers.
    public var id: Int { Int(tokenValue?.values.max() ?? 0) }

    var managed: NSPersistentHistoryToken {
        NSPersistentHistoryToken(positions: tokenValue ?? [:], timestamps: timestamps ?? [:])
    }

    /// Whether both cover the same transactions.
    public static func == (lhs: DefaultHistoryToken, rhs: DefaultHistoryToken) -> Bool {
        lhs.tokenValue == rhs.tokenValue
    }

    /// Whether the left is behind in a store that both name, and ahead in none.
    public static func < (lhs: DefaultHistoryToken, rhs: DefaultHistoryToken) -> Bool { lhs.managed < rhs.managed }

    /// Agrees with `==`.
    public func hash(into hasher: inout Hasher) { hasher.combine(tokenValue) }
}

/// One save, as a store's history has it. `DefaultHistoryTransaction` is the only kind.
public protocol HistoryTransaction: Hashable, Identifiable, Sendable {}

/// One save, as a store's history has it.
public struct DefaultHistoryTransaction: HistoryTransaction {
    /// The `author` of the context that saved.
    public let author: String?
    /// The writer's bundle identifier, or without one the name of its process.
    public let bundleIdentifier: String
    /// The name of the writer's process.
    public let processIdentifier: String
    /// The identifier of its store.
    public let storeIdentifier: String
    /// When it was written, by the writer's clock.
    public let timestamp: Date
    /// The place just after it.
    public let token: DefaultHistoryToken
    /// It rises with each transaction of a store.
    public let transactionIdentifier: Int64
    /// What it did to each model.
    public let changes: [HistoryChange]

    init(_ transaction: NSPersistentHistoryTransaction, schema: Schema) {
        (author, bundleIdentifier, processIdentifier) = (
            transaction.author, transaction.bundleID, transaction.processID
        )
        (storeIdentifier, timestamp) = (transaction.storeID, transaction.timestamp)
        (token, transactionIdentifier) = (DefaultHistoryToken(transaction.token), transaction.transactionNumber)
        changes = (transaction.changes ?? []).compactMap { change in
            schema.layouts.first { $0.name == change.changedObjectID.entity.name }.map { layout in
                HistoryChange(change, of: layout.type, in: transaction.transactionNumber)
            }
        }
    }

    /// The same as `transactionIdentifier`.
    public var id: Int64 { transactionIdentifier }

    /// Whether both are one transaction of one store.
    public static func == (lhs: DefaultHistoryTransaction, rhs: DefaultHistoryTransaction) -> Bool {
        (lhs.storeIdentifier, lhs.id) == (rhs.storeIdentifier, rhs.id)
    }

    /// Agrees with `==`.
    public func hash(into hasher: inout Hasher) { hasher.combine(id) }
}
