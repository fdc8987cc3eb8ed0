import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What happened to an object.
public enum NSPersistentHistoryChangeType: Int, Sendable {
    case insert, update, delete
}

/// What one transaction did to one object.
///
/// Unchecked because it does not change once it is shared.
public final class NSPersistentHistoryChange: NSObject, NSCopying, @unchecked Sendable {
    /// It rises with each change of a store.
    public let changeID: Int64
    /// Whether the object was inserted, updated or deleted.
    public let changeType: NSPersistentHistoryChangeType
    /// The object may have been deleted, by this change or a later one.
    public let changedObjectID: NSManagedObjectID
    /// Nil for anything but an update.
    public let updatedProperties: Set<NSPropertyDescription>?
    /// By name, a deleted object's values of the attributes with `preservesValueInHistoryOnDeletion`. Nil if none is set.
    public let tombstone: [AnyHashable: Any]?

    weak var owner: NSPersistentHistoryTransaction?
    /// The transaction without its changes, which can be held without making a cycle.
    private let heading: NSPersistentHistoryTransaction

    init(_ record: HistoryChange, heading: NSPersistentHistoryTransaction, runtime: EntityRuntime, origin: StoreOrigin)
    {
        self.heading = heading
        changeID = record.number
        changedObjectID = NSManagedObjectID(key: record.key, runtime: runtime, origin: origin)
        changeType =
            switch record.kind {
            case .insert: .insert
            case .update: .update
            case .delete: .delete
            }
        let properties = runtime.entity.topLevelProperties
        if record.kind == .update {
            let changed = properties.filter { ([$0] + $0.cells).contains(where: record.properties.contains) }
            updatedProperties = Set(changed.compactMap { runtime.description.propertiesByName[$0.name] })
        } else {
            updatedProperties = nil
        }
        var values: [AnyHashable: Any] = [:]
        for attribute in record.tombstone.isEmpty ? [] : properties {
            values[attribute.name] = attribute.assemble { cell in
                guard let value = record.tombstone[cell] else { return nil }
                // One value that can no longer be decoded must not bar the way to all later history.
                return (try? value.publicValue(of: cell, in: runtime.schema, store: nil))
                    ?? value.publicValue(as: .binary)
            }
        }
        tombstone = values.isEmpty ? nil : values
    }

    /// Its transaction. Once the app has released that, this is a copy without `changes`.
    public var transaction: NSPersistentHistoryTransaction? { owner ?? heading }

    /// The entity of a fetch request that filters or sorts changes.
    public class var entityDescription: NSEntityDescription? { HistoryEntities.change }

    /// The same as `entityDescription`, which needs no context here.
    public class func entityDescription(with context: NSManagedObjectContext) -> NSEntityDescription? {
        entityDescription
    }

    /// A new request for `NSPersistentHistoryChangeRequest.fetchRequest`.
    public class var fetchRequest: NSFetchRequest<any NSFetchRequestResult>? {
        HistoryEntities.request(for: HistoryEntities.change)
    }

    /// Gives the same object, which never changes.
    public func copy(with zone: NSZone? = nil) -> Any { self }

    public override var description: String { "<NSPersistentHistoryChange: \(changeType) \(changedObjectID)>" }
}
