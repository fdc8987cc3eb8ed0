import Foundation
import OpenCoreDataFoundation
import OpenCoreDataStorage

/// One save or batch request, as a store's history has it.
///
/// Unchecked because it does not change once it is shared.
public final class NSPersistentHistoryTransaction: NSObject, NSCopying, @unchecked Sendable {
    /// The `transactionAuthor` of the context that wrote it.
    public let author: String?
    /// The `name` of the context that wrote it.
    public let contextName: String?
    /// The writer's bundle identifier, or without one the name of its process.
    public let bundleID: String
    /// The name of the writer's process.
    public let processID: String
    /// The identifier of its store.
    public let storeID: String
    /// When it was written, by the writer's clock. Order transactions by number, since clocks can go back.
    public let timestamp: Date
    /// It rises with each transaction of a store.
    public let transactionNumber: Int64
    /// The place just after this transaction.
    public let token: NSPersistentHistoryToken
    /// Nil when the request asked for transactions only.
    public private(set) var changes: [NSPersistentHistoryChange]?

    init(_ record: HistoryTransaction, storeID: String, token: NSPersistentHistoryToken) {
        author = record.author.name
        contextName = record.author.contextName
        bundleID = record.bundleID
        processID = record.processID
        timestamp = record.timestamp
        transactionNumber = record.number
        self.storeID = storeID
        self.token = token
    }

    /// The entity of a fetch request that filters or sorts transactions.
    public class var entityDescription: NSEntityDescription? { HistoryEntities.transaction }

    /// The same as `entityDescription`, which needs no context here.
    public class func entityDescription(with context: NSManagedObjectContext) -> NSEntityDescription? {
        entityDescription
    }

    /// A new request for `NSPersistentHistoryChangeRequest.fetchRequest`.
    public class var fetchRequest: NSFetchRequest<any NSFetchRequestResult>? {
        HistoryEntities.request(for: HistoryEntities.transaction)
    }

    /// The IDs of its changes, for `NSManagedObjectContext.mergeChanges(fromContextDidSave:)`.
    public func objectIDNotification() -> Notification {
        var userInfo: [AnyHashable: Any] = [:]
        for (type, changes) in Dictionary(grouping: changes ?? [], by: \.changeType) {
            let key =
                switch type {
                case .insert: NSInsertedObjectIDsKey
                case .update: NSUpdatedObjectIDsKey
                case .delete: NSDeletedObjectIDsKey
                }
            userInfo[key] = Set(changes.map(\.changedObjectID))
        }
        return Notification(name: .NSManagedObjectContextDidSaveObjectIDs, object: nil, userInfo: userInfo)
    }

    /// Gives the same object, which never changes.
    public func copy(with zone: NSZone? = nil) -> Any { self }

    public override var description: String { "<NSPersistentHistoryTransaction: \(transactionNumber) of \(storeID)>" }

    /// Only for the request that makes the transaction.
    func adopt(_ changes: [NSPersistentHistoryChange]?) {
        self.changes = changes
        for change in changes ?? [] { change.owner = self }
    }
}
