import CoreData
import OpenCoreDataSQL

/// Where a container keeps some or all of its models.
public struct ModelConfiguration: Hashable, Identifiable, Sendable {
    /// The folder of a store that has no URL of its own.
    public struct GroupContainer: Hashable, Sendable {
        fileprivate let identifier: String?

        /// The program's own folder.
        public static let automatic: GroupContainer = GroupContainer(identifier: nil)
        /// The program's own folder.
        public static let none: GroupContainer = automatic

        /// The folder that the user's programs share under this name.
        public static func identifier(_ groupName: String) -> GroupContainer { GroupContainer(identifier: groupName) }
    }

    /// Which iCloud container would sync the store. Nothing syncs on Linux, and a named one says so once.
    public struct CloudKitDatabase: Hashable, Sendable {
        fileprivate let identifier: String?

        /// As in an app without iCloud.
        public static let automatic: CloudKitDatabase = CloudKitDatabase(identifier: nil)
        /// No syncing.
        public static let none: CloudKitDatabase = automatic

        /// As with no iCloud account.
        public static func `private`(_ privateDBName: String) -> CloudKitDatabase {
            CloudKitDatabase(identifier: privateDBName)
        }
    }

    /// `default` unless another was given.
    public let name: String
    /// A file, `/dev/null` for a store in memory, or a `postgresql://` URL.
    public let url: URL
    /// The models that this store keeps. Nil for all.
    public var schema: Schema?
    /// With false the store is only read.
    public let allowsSave: Bool
    /// As given.
    public private(set) var groupContainer: GroupContainer = .none
    /// As given.
    public let cloudKitDatabase: CloudKitDatabase
    private var encryptionKey: Secret?
    /// The name that was to be a file's or a folder's, and cannot.
    private var invalidName: String?

    /// A store at this URL. One that starts with `postgresql://` needs the product `CoreDataPostgres`.
    public init(
        _ name: String? = nil, schema: Schema? = nil, url: URL, allowsSave: Bool = true,
        cloudKitDatabase: CloudKitDatabase = .automatic
    ) {
        (self.name, self.schema, self.url) = (name ?? "default", schema, url)
        (self.allowsSave, self.cloudKitDatabase) = (allowsSave, cloudKitDatabase)
    }

    /// A store in memory, or the file `NAME.store` in the program's folder under the XDG data home.
    public init(
        _ name: String? = nil, schema: Schema? = nil, isStoredInMemoryOnly: Bool = false, allowsSave: Bool = true,
        groupContainer: GroupContainer = .automatic, cloudKitDatabase: CloudKitDatabase = .automatic
    ) {
        var (url, invalid): (URL, String?) = (Self.nowhere, nil)
        if !isStoredInMemoryOnly {
            let folder =
                groupContainer.identifier.map(FileManager.default.containerURL)
                ?? NSPersistentContainer.defaultDirectoryURL()
            url = folder?.appendingPathComponent("\(name ?? "default").store") ?? url
            invalid = folder == nil ? groupContainer.identifier : name?.contains("/") == true ? name : nil
        }
        self.init(name, schema: schema, url: url, allowsSave: allowsSave, cloudKitDatabase: cloudKitDatabase)
        (self.groupContainer, invalidName) = (groupContainer, invalid)
    }

    /// The default store, for these models.
    @_disfavoredOverload
    public init(for forTypes: any PersistentModel.Type..., isStoredInMemoryOnly: Bool = false) {
        self.init(nil, schema: Schema(forTypes), isStoredInMemoryOnly: isStoredInMemoryOnly)
    }

    /// The same as `url`.
    public var id: URL { url }

    /// Whether the store ends with its container.
    public var isStoredInMemoryOnly: Bool { url == Self.nowhere }

    /// The name of the app group, if one was given.
    public var groupAppContainerIdentifier: String? { groupContainer.identifier }

    /// The name of the iCloud container, if one was given.
    public var cloudKitContainerIdentifier: String? { cloudKitDatabase.identifier }

    /// The same store, encrypted with a passphrase. It needs the package's trait `SQLCipher`. This is an addition to
    /// Apple's API.
    public func encrypted(with passphrase: String) -> ModelConfiguration { encrypted(.passphrase(passphrase)) }

    /// The same with a raw key.
    public func encrypted(with key: Data) -> ModelConfiguration { encrypted(.key(key)) }

    private static let nowhere: URL = URL(fileURLWithPath: "/dev/null")

    private func encrypted(_ secret: Secret) -> ModelConfiguration {
        var copy = self
        copy.encryptionKey = secret
        return copy
    }

    /// How Core Data opens the store.
    func storeDescription() throws -> NSPersistentStoreDescription {
        if let invalidName {
            throw SwiftDataError.configurationFileNameContainsInvalidCharacters.because(
                ErrorCode.storeOpen.error("\"\(invalidName)\" cannot be the name of a file. Give the store a URL."))
        }
        if cloudKitDatabase.identifier != nil { Log.nothingSyncs() }
        let description = NSPersistentStoreDescription(url: url)
        description.isReadOnly = !allowsSave && !isStoredInMemoryOnly
        // As in every store that Apple's framework writes.
        description.setOption(NSNumber(value: true), forKey: NSPersistentHistoryTrackingKey)
        switch encryptionKey {
        case .passphrase(let text): description.setOption(NSString(string: text), forKey: NSSQLiteEncryptionKeyOption)
        case .key(let data): description.setOption(NSData(data: data), forKey: NSSQLiteEncryptionKeyOption)
        case nil: break
        }
        return description
    }
}

extension ModelConfiguration: CustomStringConvertible, CustomReflectable {
    /// Shows neither a password nor a key.
    public var description: String { "ModelConfiguration(\(name), \(url.withoutSecrets))" }

    /// Keeps `dump` from showing them.
    public var customMirror: Mirror { Mirror(self, children: []) }
}

private enum Secret: Hashable {
    case passphrase(String)
    case key(Data)
}
