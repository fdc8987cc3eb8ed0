import Foundation
import OpenCoreDataFoundation

extension NSPersistentStoreCoordinator {
    private static let storeClasses: Lock<[String: AnyClass]> = Lock([:])

    /// SQLite, in-memory and the types that were registered, each with the address of its class.
    public class var registeredStoreTypes: [String: NSValue] {
        let builtIn: [String: AnyClass] = [
            NSSQLiteStoreType: NSPersistentStore.self, NSInMemoryStoreType: NSPersistentStore.self,
        ]
        return storeClasses.withLock { $0 }.merging(builtIn) { custom, _ in custom }
            .mapValues { NSNumber(value: UInt(bitPattern: ObjectIdentifier($0))) }
    }

    /// Makes every coordinator open stores of this type with a subclass of `NSIncrementalStore`. Nil takes that back.
    public class func registerStoreClass(_ storeClass: AnyClass?, forStoreType storeType: String) {
        guard ![NSSQLiteStoreType, NSInMemoryStoreType, NSPostgreSQLStoreType].contains(storeType) else {
            fatalError("The store type \"\(storeType)\" is built in. Register the class under a name of its own.")
        }
        storeClasses.withLock { $0[storeType] = storeClass }
    }

    /// The same as `registerStoreClass(_:forStoreType:)`.
    public class func registerStoreClass(_ storeClass: AnyClass?, type: NSPersistentStore.StoreType) {
        registerStoreClass(storeClass, forStoreType: type.rawValue)
    }

    static func storeClass(forType type: String) -> AnyClass? { storeClasses.withLock { $0[type] } }
}
