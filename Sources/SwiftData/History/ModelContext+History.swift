import CoreData

/// Which transactions to fetch or delete.
public struct HistoryDescriptor<TransactionType: HistoryTransaction>: Sendable {
    /// Nil for all. With `token > …` among its conditions, only the history after that token is read.
    public var predicate: Predicate<TransactionType>?
    /// Without any, the oldest comes first.
    public var sortBy: [SortDescriptor<TransactionType>]
    /// 0 for no limit.
    public var fetchLimit: UInt64 = 0

    /// With no arguments, the whole history.
    public init(predicate: Predicate<TransactionType>? = nil, sortBy: [SortDescriptor<TransactionType>] = []) {
        (self.predicate, self.sortBy) = (predicate, sortBy)
    }
}

extension ModelContext {
    /// The transactions that match.
    ///
    /// - Throws: `SwiftDataError.historyTokenExpired` if some that came after the predicate's token have been deleted.
    public func fetchHistory(_ descriptor: HistoryDescriptor<DefaultHistoryTransaction>) throws
        -> [DefaultHistoryTransaction]
    {
        let start = (descriptor.predicate?.expression as? any TokenBound)?.earliestToken
        let result: NSPersistentStoreResult
        do {
            result = try managed.execute(NSPersistentHistoryChangeRequest.fetchHistory(after: start?.managed))
        } catch let error as NSError where error.code == NSPersistentHistoryTokenExpiredError {
            throw SwiftDataError.historyTokenExpired.because(error)
        }
        let all = ((result as? NSPersistentHistoryResult)?.result as? [NSPersistentHistoryTransaction] ?? [])
            .map { DefaultHistoryTransaction($0, schema: stack.schema) }
        let matches = try descriptor.predicate.map(all.filter) ?? all
        let limit = descriptor.fetchLimit == 0 ? .max : Int(clamping: descriptor.fetchLimit)
        return Array(matches.sorted(using: descriptor.sortBy).prefix(limit))
    }

    /// Deletes the transactions that match, at once.
    public func deleteHistory(_ descriptor: HistoryDescriptor<DefaultHistoryTransaction>) throws {
        let doomed = Dictionary(grouping: try fetchHistory(descriptor), by: \.storeIdentifier)
            .mapValues { Set($0.map(\.id)) }
        let request = NSPersistentHistoryChangeRequest.deleteHistory(before: Date.distantFuture)
        request.fetchRequest = NSPersistentHistoryTransaction.fetchRequest
        request.fetchRequest?.predicate = NSPredicate { transaction, _ in
            (transaction as? NSPersistentHistoryTransaction).flatMap {
                doomed[$0.storeID]?.contains($0.transactionNumber)
            }
                == true
        }
        try managed.execute(request)
    }
}

/// A part of a predicate that only the transactions after some token can pass.
private protocol TokenBound {
    var earliestToken: DefaultHistoryToken? { get }
}

extension PredicateExpressions.Conjunction: TokenBound {
    fileprivate var earliestToken: DefaultHistoryToken? {
        (lhs as? any TokenBound)?.earliestToken ?? (rhs as? any TokenBound)?.earliestToken
    }
}

extension PredicateExpressions.Comparison: TokenBound {
    fileprivate var earliestToken: DefaultHistoryToken? {
        typealias Token = PredicateExpressions.KeyPath<
            PredicateExpressions.Variable<DefaultHistoryTransaction>, DefaultHistoryToken
        >
        guard op == .greaterThan, lhs is Token else { return nil }
        return (try? rhs.evaluate(PredicateBindings())) as? DefaultHistoryToken
    }
}
