import Foundation
import OpenCoreDataFoundation

/// The iCloud container that a store would be mirrored to on Apple's platforms.
open class NSPersistentCloudKitContainerOptions: NSObject {
    private let identifier: String

    /// Names the iCloud container.
    public init(containerIdentifier: String) { identifier = containerIdentifier }

    /// As it was given.
    open var containerIdentifier: String { identifier }
}

/// A container that acts as Apple's does with no iCloud account: it stores locally, and nothing syncs.
///
/// It says so once on standard error, and posts a failed set-up event for each store that it loads.
open class NSPersistentCloudKitContainer: NSPersistentContainer, @unchecked Sendable {
    /// What an `Event` is about. Only `setup` occurs here.
    public enum EventType: Int, Sendable {
        case setup, `import`, export
    }

    /// One attempt to set a store up for iCloud.
    public final class Event: NSObject, Sendable {
        /// It differs for each attempt.
        public let identifier: UUID = UUID()
        /// The `identifier` of the store.
        public let storeIdentifier: String
        /// Always `setup`.
        public let type: EventType = .setup
        /// When the store was loaded.
        public let startDate: Date = Date()
        /// Always false.
        public let succeeded: Bool = false

        fileprivate init(storeIdentifier: String) { self.storeIdentifier = storeIdentifier }

        /// The attempt ends at once.
        public var endDate: Date? { startDate }

        /// Apple's error for a missing account, with the code 134400.
        public var error: (any Error)? {
            NSError(
                domain: NSCocoaErrorDomain, code: 134_400,
                userInfo: [NSLocalizedDescriptionKey: "Nothing syncs, because Linux has no iCloud account."])
        }
    }

    /// Posted by the container on a background thread, with an `Event` under `eventNotificationUserInfoKey`.
    public static let eventChangedNotification: Notification.Name = .init(
        "NSPersistentCloudKitContainerEventChangedNotification")
    /// The key of the `Event` in an `eventChangedNotification`.
    public static let eventNotificationUserInfoKey: String = "event"

    private static let hasLogged: Lock<Bool> = Lock(false)

    /// Loads the stores, and then reports that each cannot be mirrored.
    open override func loadPersistentStores(
        completionHandler block: @escaping (NSPersistentStoreDescription, (any Error)?) -> Void
    ) {
        super.loadPersistentStores { description, error in
            block(description, error)
            guard error == nil, let store = description.url.flatMap(self.persistentStoreCoordinator.persistentStore)
            else { return }
            if !Self.hasLogged.withLock({ exchange(&$0, with: true) }) {
                Log.error("NSPersistentCloudKitContainer stores locally on Linux. Nothing syncs with iCloud.")
            }
            let event = Event(storeIdentifier: store.identifier)
            DispatchQueue.global().async {
                NotificationCenter.default.post(
                    name: Self.eventChangedNotification, object: self,
                    userInfo: [Self.eventNotificationUserInfoKey: event])
            }
        }
    }

    /// True, since no object is shared with another user.
    open func canUpdateRecord(forManagedObjectWith objectID: NSManagedObjectID) -> Bool { true }

    /// True, since no object is shared with another user.
    open func canDeleteRecord(forManagedObjectWith objectID: NSManagedObjectID) -> Bool { true }

    /// True, since no store is shared with another user.
    open func canModifyManagedObjects(in store: NSPersistentStore) -> Bool { true }
}
