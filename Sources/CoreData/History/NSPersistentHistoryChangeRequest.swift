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
    open private(set) var result: Any?
    /// That of the request.
    open private(set) var resultType: NSPersistentHistoryResultType = .statusOnly

    /// An empty result, for a mock to start from.
    public override init() {}

    init(_ result: Any, as type: NSPersistentHistoryResultType) {
        self.result = result
        resultType = type
    }
}

/// Fetches or deletes persistent history, the record of the saves and batch requests that have changed a store.
///
/// A SQLite or PostgreSQL store records history once it has been opened with `NSPersistentHistoryTrackingKey`. To catch
/// up with other writers, keep the token of the last transaction that you handled, and fetch what came after it.
/// History grows until you execute one of the `deleteHistory(before:)` requests.
///
/// ```swift
/// let request = NSPersistentHistoryChangeRequest.fetchHistory(after: lastToken)
/// let result = try context.execute(request) as? NSPersistentHistoryResult
/// for transaction in result?.result as? [NSPersistentHistoryTransaction] ?? [] {
///     context.mergeChanges(fromContextDidSave: transaction.objectIDNotification())
///     lastToken = transaction.token
/// }
/// ```
///
/// Execute the request on the context's queue. It covers each of its `affectedStores` that has history. The
/// transactions, changes and tokens that it returns are `Sendable`, so you can pass them to other queues.
///
/// `execute(_:)` throws `NSPersistentStoreUnsupportedRequestTypeError` if none of those stores has history. It throws
/// `NSPersistentHistoryTokenExpiredError` if the transaction after the token has been deleted, or if the token is of
/// another store. In that case, fetch your objects again and continue from the coordinator's
/// `currentPersistentHistoryToken(fromStores:)`.
open class NSPersistentHistoryChangeRequest: NSPersistentStoreRequest {
    /// Where a fetch starts or a deletion ends.
    enum Bound {
        case token(NSPersistentHistoryToken?)
        case date(Date)
    }

    /// Transactions with their changes for a fetch, and the status for a deletion, by default.
    open var resultType: NSPersistentHistoryResultType
    /// Narrows and orders the transactions or, in a fetch, the changes. Its limit and offset count.
    open var fetchRequest: NSFetchRequest<any NSFetchRequestResult>?

    final let bound: Bound
    final let isDeletion: Bool

    /// Fetches all that is left.
    public override init() { (bound, isDeletion, resultType) = (.token(nil), false, .transactionsAndChanges) }

    private init(_ bound: Bound, isDeletion: Bool) {
        self.bound = bound
        self.isDeletion = isDeletion
        resultType = isDeletion ? .statusOnly : .transactionsAndChanges
    }

    /// Nil for a request by date.
    open var token: NSPersistentHistoryToken? { if case .token(let token) = bound { token } else { nil } }

    /// Fetches the transactions with a later timestamp. Unlike a token, a date does not show that some were deleted.
    open class func fetchHistory(after date: Date) -> Self { make(.date(date), isDeletion: false) }

    /// Nil fetches all that is left. Executing it throws `NSPersistentHistoryTokenExpiredError` if the transaction
    /// that followed the token was deleted.
    open class func fetchHistory(after token: NSPersistentHistoryToken?) -> Self {
        make(.token(token), isDeletion: false)
    }

    /// Fetches what follows the transaction's token, or for nil all that is left.
    open class func fetchHistory(after transaction: NSPersistentHistoryTransaction?) -> Self {
        fetchHistory(after: transaction?.token)
    }

    /// Fetches what the request selects. All history is read first, so prefer a token with a `fetchRequest`.
    open class func fetchHistory(withFetch fetchRequest: NSFetchRequest<any NSFetchRequestResult>) -> Self {
        let request = make(.token(nil), isDeletion: false)
        request.fetchRequest = fetchRequest
        return request
    }

    /// Deletes from the start, up to the first transaction that is not older.
    open class func deleteHistory(before date: Date) -> Self { make(.date(date), isDeletion: true) }

    /// The token's own transaction stays. Nil is the start of history, before which there is nothing.
    open class func deleteHistory(before token: NSPersistentHistoryToken?) -> Self {
        make(.token(token), isDeletion: true)
    }

    /// The transaction itself stays. Nil deletes nothing.
    open class func deleteHistory(before transaction: NSPersistentHistoryTransaction?) -> Self {
        deleteHistory(before: transaction?.token)
    }

    private static func make(_ bound: Bound, isDeletion: Bool) -> Self {
        guard let request = NSPersistentHistoryChangeRequest(bound, isDeletion: isDeletion) as? Self else {
            fatalError("\(self) has to override the method that makes its requests.")
        }
        return request
    }

    open override var requestType: NSPersistentStoreRequestType { .historyRequestType }

    open override func copy(with zone: NSZone? = nil) -> Any {
        let copy = NSPersistentHistoryChangeRequest(bound, isDeletion: isDeletion)
        copy.resultType = resultType
        copy.fetchRequest = fetchRequest.map { NSFetchRequest(sharing: $0.settings.copy()) }
        return affectingSameStores(copy)
    }
}

// Here, since a linker drops a file of a static library that nothing names.
extension NSPersistentHistoryChangeRequest: ExecutableRequest {}
