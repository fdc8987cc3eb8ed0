import Foundation

/// What `NSPersistentHistoryResult.result` holds.
public enum NSPersistentHistoryResultType: Int, Sendable {
    /// True.
    case statusOnly
    /// The `NSManagedObjectID` of each changed object, once.
    case objectIDs
    /// The number of transactions, or of changes if the fetch request is for those.
    case count
    /// `[NSPersistentHistoryTransaction]`, without their changes.
    case transactionsOnly
    /// `[NSPersistentHistoryChange]`.
    case changesOnly
    /// `[NSPersistentHistoryTransaction]`.
    case transactionsAndChanges
}

/// The outcome of a history request.
open class NSPersistentHistoryResult: NSPersistentStoreResult {
    /// What was fetched or deleted, in the form that `resultType` names.
    public let result: Any?
    public let resultType: NSPersistentHistoryResultType

    init(_ result: Any, as type: NSPersistentHistoryResultType) {
        self.result = result
        resultType = type
    }
}

/// Fetches or deletes history, in each of its `affectedStores` that has some.
///
///     let request = NSPersistentHistoryChangeRequest.fetchHistory(after: lastToken)
///     let result = try context.execute(request) as? NSPersistentHistoryResult
///     for transaction in result?.result as? [NSPersistentHistoryTransaction] ?? [] {
///         context.mergeChanges(fromContextDidSave: transaction.objectIDNotification())
///         lastToken = transaction.token
///     }
public final class NSPersistentHistoryChangeRequest: NSPersistentStoreRequest {
    /// Where a fetch starts or a deletion ends.
    enum Bound {
        case token(NSPersistentHistoryToken?)
        case date(Date)
    }

    /// Transactions with their changes for a fetch, and the status for a deletion, by default.
    public var resultType: NSPersistentHistoryResultType
    /// Narrows and orders the transactions or, in a fetch, the changes. Its limit and offset count.
    public var fetchRequest: NSFetchRequest<any NSFetchRequestResult>?

    let bound: Bound
    let isDeletion: Bool

    private init(_ bound: Bound, isDeletion: Bool) {
        self.bound = bound
        self.isDeletion = isDeletion
        resultType = isDeletion ? .statusOnly : .transactionsAndChanges
    }

    /// Nil for a request by date.
    public var token: NSPersistentHistoryToken? { if case .token(let token) = bound { token } else { nil } }

    public class func fetchHistory(after date: Date) -> Self { Self(.date(date), isDeletion: false) }

    /// Nil fetches all that is left. Executing it throws `NSPersistentHistoryTokenExpiredError` if the transaction
    /// that followed the token was deleted.
    public class func fetchHistory(after token: NSPersistentHistoryToken?) -> Self {
        Self(.token(token), isDeletion: false)
    }

    public class func fetchHistory(after transaction: NSPersistentHistoryTransaction?) -> Self {
        fetchHistory(after: transaction?.token)
    }

    public class func fetchHistory(withFetch fetchRequest: NSFetchRequest<any NSFetchRequestResult>) -> Self {
        let request = Self(.token(nil), isDeletion: false)
        request.fetchRequest = fetchRequest
        return request
    }

    public class func deleteHistory(before date: Date) -> Self { Self(.date(date), isDeletion: true) }

    /// The token's own transaction stays. Nil is the start of history, before which there is nothing.
    public class func deleteHistory(before token: NSPersistentHistoryToken?) -> Self {
        Self(.token(token), isDeletion: true)
    }

    public class func deleteHistory(before transaction: NSPersistentHistoryTransaction?) -> Self {
        deleteHistory(before: transaction?.token)
    }

    public override var requestType: NSPersistentStoreRequestType { .historyRequestType }

    public override func copy(with zone: NSZone? = nil) -> Any {
        let copy = Self(bound, isDeletion: isDeletion)
        copy.resultType = resultType
        copy.fetchRequest = fetchRequest.map { NSFetchRequest(sharing: $0.settings.copy()) }
        return affectingSameStores(copy)
    }
}
