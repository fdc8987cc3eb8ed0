import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A store's type, place and options as a user gave them, checked once.
struct StoreRequest {
    /// For tests: a `@Sendable (String) -> Void` that is given each SQL statement.
    static let traceOption: String = "OpenCoreDataTraceOption"

    let type: String
    let configuration: String?
    let url: URL?
    let options: [AnyHashable: Any]?
    /// Nil for a built-in type.
    let customClass: NSIncrementalStore.Type?
    /// Nil unless the store is on a server.
    let server: (any StoreServer.Type)?
    private(set) var sqliteOptions: SQLiteOptions = SQLiteOptions()
    private(set) var postsRemoteChanges: Bool = false
    private(set) var infersMapping: Bool = false
    private(set) var stagedManager: NSStagedMigrationManager?
    private var migratesAutomatically: Bool = false
    private var connectionLimit: Int?

    var mayMigrate: Bool {
        (type == NSSQLiteStoreType || server != nil) && !isReadOnly && (migratesAutomatically || stagedManager != nil)
    }

    var isReadOnly: Bool { sqliteOptions.isReadOnly }

    var key: EncryptionKey? { sqliteOptions.key }

    /// SQLite is every API's default type, so it gives way to a server's URL.
    init(type: String, configuration: String? = nil, url: URL?, options: [AnyHashable: Any]?) throws {
        let type = type == NSSQLiteStoreType && url?.isOfPostgres == true ? NSPostgreSQLStoreType : type
        let registered: AnyClass? = NSPersistentStoreCoordinator.storeClass(forType: type)
        customClass = registered as? NSIncrementalStore.Type
        if let registered, customClass == nil {
            throw ErrorCode.invalidStoreType.error(
                "The class \(registered) of the store type \"\(type)\" is not a subclass of NSIncrementalStore.")
        }
        server = type == NSPostgreSQLStoreType ? try Self.postgresServer() : nil
        guard type == NSSQLiteStoreType || type == NSInMemoryStoreType || server != nil || customClass != nil else {
            throw ErrorCode.invalidStoreType.error(
                "The store type \"\(type)\" is not supported. Use NSSQLiteStoreType, NSInMemoryStoreType or "
                    + "NSPostgreSQLStoreType, or register a class for it.")
        }
        self.type = type
        self.configuration = configuration
        self.url = url
        self.options = options
        for (name, value) in options ?? [:] { try apply(option: "\(name.base)", value) }
        guard server == nil ? connectionLimit == nil || customClass != nil : sqliteOptions.pragmas.isEmpty else {
            let option = server == nil ? NSPostgreSQLMaximumConnectionsOption : NSSQLitePragmasOption
            throw ErrorCode.featureUnsupported.error("A store of type \(type) has no use for \(option). Leave it out.")
        }
        // Not even an incremental store is left to read it, since one that did not would write plain text.
        guard key == nil || (type == NSSQLiteStoreType && customClass == nil) else {
            throw ErrorCode.featureUnsupported.error(
                "A store of type \(type) cannot be encrypted. Leave \(NSSQLiteEncryptionKeyOption) out.")
        }
        guard server == nil || !sqliteOptions.isPrivate else {
            throw ErrorCode.featureUnsupported.error(
                "A store of type \(type) has no files to protect. Leave \(NSPersistentStoreFileProtectionKey) out.")
        }
    }

    var serverOptions: ServerOptions {
        var options = ServerOptions()
        (options.isReadOnly, options.timeout) = (isReadOnly, sqliteOptions.timeout)
        (options.tracksHistory, options.trace) = (sqliteOptions.tracksHistory, sqliteOptions.trace)
        options.ignoresVersionHashes = sqliteOptions.ignoresVersionHashes
        options.lineage = sqliteOptions.lineage
        // One more connection than the readers, for a writer.
        options.connectionLimit =
            connectionLimit ?? sqliteOptions.idleReaderLimit.map { $0 + 1 } ?? options.connectionLimit
        return options
    }

    /// Whether it names a built-in store that outlasts the program.
    var isDurable: Bool {
        customClass == nil && (server != nil || type == NSSQLiteStoreType && !SQLiteFile.isInMemory(url))
    }

    /// The same request, for a store that is to remember these versions if it is made or migrated.
    func remembering(_ lineage: ModelLineage) -> StoreRequest {
        var request = self
        request.sqliteOptions.lineage = lineage
        return request
    }

    /// Where a store on a server is.
    func address() throws -> URL {
        guard let url else { throw ErrorCode.storeOpen.error("A store of type \(type) needs a URL.") }
        return url
    }

    /// An error whose message starts with where the store is.
    func error(_ code: ErrorCode, _ message: String) throws -> NSError {
        server == nil
            ? code.error(file: try file(), message) : code.error("\(try address().withoutSecrets): \(message)")
    }

    /// The file of a SQLite store.
    func file() throws -> URL {
        guard type == NSSQLiteStoreType else {
            throw ErrorCode.storeOperation.error(
                "This operation needs the file of a store of NSSQLiteStoreType, not a store of type \(type).")
        }
        guard let url, url.isFileURL || url.scheme == nil else {
            throw ErrorCode.storeOpen.error(
                "A SQLite store needs a file URL. Use /dev/null for one that is never written.")
        }
        return url.isFileURL ? url : URL(fileURLWithPath: url.path)
    }

    /// Nil for all. As on Apple's platforms, a configuration that the model does not declare has them all.
    func entityNames(in schema: Schema) -> Set<String>? {
        configuration.flatMap { schema.definition.configurations[$0] }.map(Set.init)
    }

    func open(schema: Schema) throws -> any Store {
        if let server {
            var options = serverOptions
            options.entityNames = entityNames(in: schema)
            return try server.open(address(), schema: schema, options: options)
        }
        guard type == NSSQLiteStoreType else { return try MemoryStore(schema: schema) }
        var options = sqliteOptions
        options.entityNames = entityNames(in: schema)
        return try SQLiteFile.open(file(), schema: schema, options: options)
    }

    private static func postgresServer() throws -> any StoreServer.Type {
        guard let server = NSClassFromString("CoreDataPostgres.PostgresServer") as? any StoreServer.Type else {
            throw ErrorCode.invalidStoreType.error(
                "NSPostgreSQLStoreType needs the product CoreDataPostgres. Add it to the target's dependencies.")
        }
        return server
    }

    private mutating func apply(option: String, _ value: Any) throws {
        let constant = Constant(value)
        let number = Value.natural(constant)?.value.double
        func require<Wanted>(_ wanted: Wanted?, _ kind: String) throws -> Wanted {
            guard let wanted else { throw ErrorCode.general.error("The store option \(option) must be \(kind).") }
            return wanted
        }
        switch option {
        case NSReadOnlyPersistentStoreOption: sqliteOptions.isReadOnly = try require(number, "a Boolean") != 0
        case NSIgnorePersistentStoreVersioningOption:
            sqliteOptions.ignoresVersionHashes = try require(number, "a Boolean") != 0
        case NSPersistentHistoryTrackingKey:
            // Apple's framework takes a dictionary for yes.
            sqliteOptions.tracksHistory = try value is [AnyHashable: Any] || require(number, "a Boolean") != 0
        case NSPersistentStoreRemoteChangeNotificationPostOptionKey:
            postsRemoteChanges = try require(number, "a Boolean") != 0
        case NSPersistentStoreTimeoutOption: sqliteOptions.timeout = try require(number, "a number of seconds")
        case NSPostgreSQLMaximumConnectionsOption:
            connectionLimit = try require(
                number.flatMap { $0 >= 1 ? Int(exactly: $0) : nil }, "a positive whole number")
        case NSPersistentStoreConnectionPoolMaxSizeKey:
            sqliteOptions.idleReaderLimit = try require(
                number.flatMap { $0 >= 0 ? Int(exactly: $0) : nil }, "a whole number")
        case NSSQLiteAnalyzeOption: sqliteOptions.analyzes = try require(number, "a Boolean") != 0
        case NSSQLiteManualVacuumOption: sqliteOptions.vacuums = try require(number, "a Boolean") != 0
        case NSPersistentStoreForceDestroyOption: sqliteOptions.overridesLocks = try require(number, "a Boolean") != 0
        case NSPersistentStoreDeferredLightweightMigrationOptionKey: _ = try require(number, "a Boolean")
        case NSPersistentStoreUbiquitousContentNameKey, NSPersistentStoreUbiquitousContentURLKey: Log.nothingSyncs()
        case NSSQLiteEncryptionKeyOption:
            sqliteOptions.key = try require(EncryptionKey(option: value), "a string or data")
        case NSPersistentStoreFileProtectionKey:
            let level: FileProtectionType = try require(FileProtectionType(option: value), "a FileProtectionType")
            sqliteOptions.isPrivate = level.rawValue != FileProtectionType.none.rawValue
        case Self.traceOption: sqliteOptions.trace = try require(value as? @Sendable (String) -> Void, "a function")
        case NSSQLitePragmasOption:
            sqliteOptions.pragmas = try require(value as? [String: Any], "a dictionary").mapValues { setting in
                switch Value.natural(Constant(setting))?.value {
                case .text(let text): text
                case .integer(let integer): String(integer)
                default: try require(nil, "a dictionary of strings and whole numbers")
                }
            }
        case NSMigratePersistentStoresAutomaticallyOption: migratesAutomatically = try require(number, "a Boolean") != 0
        case NSInferMappingModelAutomaticallyOption: infersMapping = try require(number, "a Boolean") != 0
        case NSPersistentStoreStagedMigrationManagerOptionKey:
            stagedManager = try require(value as? NSStagedMigrationManager, "an NSStagedMigrationManager")
        default:
            // Apps keep keys of their own among the options, and an incremental store reads them for itself.
            guard customClass == nil, option.hasPrefix("NS"), number != 0 else { return }
            throw ErrorCode.featureUnsupported.error("The store option \(option) is not supported. Leave it out.")
        }
    }
}
