import Foundation

/// What a request asks of a store.
public enum NSPersistentStoreRequestType: UInt, Sendable {
    case fetchRequestType = 1
    case saveRequestType = 2
    case batchInsertRequestType = 5
    case batchUpdateRequestType = 6
    case batchDeleteRequestType = 7
    /// Apple gives history requests no public type.
    case historyRequestType = 8
}

/// The abstract parent of the requests that a context sends to its stores.
open class NSPersistentStoreRequest: NSObject, NSCopying {
    /// The stores that the request is limited to. Nil, the default, means all of the coordinator's, and an empty array
    /// none.
    open var affectedStores: [NSPersistentStore]?

    public override init() {}

    /// What the request asks for. A subclass must override it.
    open var requestType: NSPersistentStoreRequestType { fatalError("\(type(of: self)) must override requestType.") }

    /// A request with the same settings. A subclass must override it.
    open func copy(with zone: NSZone? = nil) -> Any { fatalError("\(type(of: self)) must override copy(with:).") }

    /// The settings of a fetch request, whatever its result type.
    var fetchSettings: FetchSettings? { nil }

    /// Completes a copy of this request.
    final func affectingSameStores(_ copy: NSPersistentStoreRequest) -> NSPersistentStoreRequest {
        copy.affectedStores = affectedStores
        return copy
    }
}
