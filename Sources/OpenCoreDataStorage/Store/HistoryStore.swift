import Foundation
import OpenCoreDataSchema

/// A store that can keep a record of its transactions, and tell when there is a new one.
///
/// Transactions are numbered from 1 in the order of their commits, and only a restored backup issues a number again.
package protocol HistoryStore: Store {
    /// The number of the newest transaction, even if it was pruned; 0 before the first. Nil without history.
    func lastTransactionNumber() throws -> Int64?
    /// The transactions of one moment, oldest first. Nil without history.
    ///
    /// - Throws: `historyTokenExpired` when the span starts after a number whose successor was pruned or never was.
    func transactions(in span: HistorySpan, includingChanges: Bool) throws -> [HistoryTransaction]?
    /// In seconds since the reference date. Nil if the history, which must be there, has no such transaction.
    func timestamp(ofTransaction number: Int64) throws -> Double?
    /// Deletes transactions with their changes.
    func deleteTransactions(numbered numbers: [Int64]) throws

    /// Calls the handler, on a queue of the store's, once commits of any process can be read, until the store closes.
    /// Several commits may share a call. It gets `lastTransactionNumber()`.
    func watch(_ handler: @escaping @Sendable (Int64?) -> Void) throws
}

/// A stretch of a store's history. No bound is included.
package enum HistorySpan: Sendable {
    case all
    case afterNumber(Int64)
    case afterDate(Date)
    case beforeNumber(Int64)
    /// Whichever of these the store still has.
    case betweenNumbers(Int64, Int64)
    /// Ends at the first transaction that is not older, so that a clock that was set back leaves no hole.
    case beforeDate(Date)
}

/// One save or batch.
package struct HistoryTransaction: Sendable {
    package let number: Int64
    package let timestamp: Date
    package let author: Author
    package let bundleID: String
    package let processID: String
    package var changes: [HistoryChange] = []

    package init(number: Int64, timestamp: Date, author: Author, bundleID: String, processID: String) {
        self.number = number
        self.timestamp = timestamp
        self.author = author
        self.bundleID = bundleID
        self.processID = processID
    }
}

/// What a transaction did to one object.
package struct HistoryChange: Sendable {
    /// The raw values are stored.
    package enum Kind: Int64, Sendable {
        case insert, update, delete
    }

    package let kind: Kind
    package let key: ObjectKey
    /// 0 until it is written.
    package var number: Int64 = 0
    /// What an update changed.
    package var properties: [Property] = []
    /// The preserved values of a deleted object, without the nil ones.
    package var tombstone: [Property: Value] = [:]

    package init(_ kind: Kind, _ key: ObjectKey) {
        self.kind = kind
        self.key = key
    }
}
