import Foundation
import OpenCoreDataSQL
import OpenCoreDataSQLite

/// The type, URL, configuration and options with which a container or a coordinator opens one persistent store.
///
/// A new description is for a SQLite store that migrates automatically. Unless you give it a URL, it has `/dev/null`,
/// which opens a private store in memory and so suits tests.
///
/// ```swift
/// let description = NSPersistentStoreDescription(url: url)
/// description.timeout = 5
/// description.setOption(true as NSNumber, forKey: NSPersistentHistoryTrackingKey)
/// container.persistentStoreDescriptions = [description]
/// container.loadPersistentStores { _, error in
///     if let error { fatalError(error.localizedDescription) }
/// }
/// ```
///
/// A description belongs to no queue and has no lock, so change it on one thread at a time. The coordinator copies it
/// when it adds the store, and later changes do not affect that store.
///
/// The setters check nothing. Mistakes are reported to the completion handler when the store is added: for example, an
/// option that is not supported gives `NSFeatureUnsupportedError`. The handler runs before the call returns, or on a
/// background queue if `shouldAddStoreAsynchronously` is set.
open class NSPersistentStoreDescription: NSObject, NSCopying {
    /// `NSSQLiteStoreType` at first. A `postgres://` URL opens a PostgreSQL store all the same.
    open var type: String = NSSQLiteStoreType
    /// `/dev/null` gives a private SQLite store that is never written.
    open var url: URL?
    /// The model's configuration whose entities the store holds, or nil for all.
    open var configuration: String?
    /// Whether the store is opened in the background, where the completion handler then runs.
    open var shouldAddStoreAsynchronously: Bool = false
    /// Kept for `NSPersistentCloudKitContainer`, which stores locally all the same.
    open var cloudKitContainerOptions: NSPersistentCloudKitContainerOptions?
    /// At first, the two that turn automatic migration on. They are checked when the store is added.
    open private(set) var options: [String: NSObject] = [
        NSMigratePersistentStoresAutomaticallyOption: NSNumber(value: true),
        NSInferMappingModelAutomaticallyOption: NSNumber(value: true),
    ]

    /// Describes a SQLite store that migrates automatically.
    public init(url: URL) { self.url = url }

    public override init() { url = URL(fileURLWithPath: "/dev/null") }

    /// See `NSReadOnlyPersistentStoreOption`.
    open var isReadOnly: Bool {
        get { flag(NSReadOnlyPersistentStoreOption) }
        set { setOption(NSNumber(value: newValue), forKey: NSReadOnlyPersistentStoreOption) }
    }

    /// How many seconds to wait for another writer.
    open var timeout: TimeInterval {
        get { (options[NSPersistentStoreTimeoutOption] as? NSNumber)?.doubleValue ?? SQLiteOptions().timeout }
        set { setOption(NSNumber(value: newValue), forKey: NSPersistentStoreTimeoutOption) }
    }

    /// See `NSMigratePersistentStoresAutomaticallyOption`.
    open var shouldMigrateStoreAutomatically: Bool {
        get { flag(NSMigratePersistentStoresAutomaticallyOption) }
        set { setOption(NSNumber(value: newValue), forKey: NSMigratePersistentStoresAutomaticallyOption) }
    }

    /// See `NSInferMappingModelAutomaticallyOption`.
    open var shouldInferMappingModelAutomatically: Bool {
        get { flag(NSInferMappingModelAutomaticallyOption) }
        set { setOption(NSNumber(value: newValue), forKey: NSInferMappingModelAutomaticallyOption) }
    }

    /// What the options have under `NSSQLitePragmasOption`.
    open var sqlitePragmas: [String: NSObject] {
        guard let pragmas = options[NSSQLitePragmasOption] as? NSDictionary else { return [:] }
        return Dictionary(pragmas.compactMap { key, value in (value as AnyObject as? NSObject).map { ("\(key)", $0) } })
        { $1 }
    }

    /// Nil removes the option.
    open func setOption(_ option: NSObject?, forKey key: String) { options[key] = option }

    /// Takes a string or a whole number. Nil removes the pragma, and an unknown one makes adding the store throw.
    open func setValue(_ value: NSObject?, forPragmaNamed name: String) {
        var pragmas = sqlitePragmas
        pragmas[name] = value
        options[NSSQLitePragmasOption] = NSDictionary(dictionary: pragmas)
    }

    /// The copy is a plain description, even of a subclass.
    open func copy(with zone: NSZone? = nil) -> Any { copyDescription() }

    open override func isEqual(_ object: Any?) -> Bool {
        guard let other = object as? NSPersistentStoreDescription else { return false }
        return type == other.type && url == other.url && configuration == other.configuration
            && options == other.options
            && shouldAddStoreAsynchronously == other.shouldAddStoreAsynchronously
    }

    open override var hash: Int { url.hashValue }

    open override var description: String { "<NSPersistentStoreDescription: \(type) \(url?.shown ?? "")>" }

    final func copyDescription() -> NSPersistentStoreDescription {
        let copy = NSPersistentStoreDescription()
        (copy.type, copy.url, copy.configuration, copy.options) = (type, url, configuration, options)
        copy.shouldAddStoreAsynchronously = shouldAddStoreAsynchronously
        copy.cloudKitContainerOptions = cloudKitContainerOptions
        return copy
    }

    private func flag(_ key: String) -> Bool { (options[key] as? NSNumber)?.boolValue ?? false }
}
