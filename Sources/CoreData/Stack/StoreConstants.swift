import OpenCoreDataStorage

/// The store types.
public let NSSQLiteStoreType: String = "SQLite"
public let NSInMemoryStoreType: String = MemoryStore.type
/// A store at a `postgres://` URL, for programs that also depend on the product `CoreDataPostgres`. Apple has none.
public let NSPostgreSQLStoreType: String = "PostgreSQL"
/// Here so that source that names it builds. Using it throws `NSPersistentStoreInvalidTypeError`.
public let NSBinaryStoreType: String = "Binary"

/// Opens a store so that no byte of it changes.
public let NSReadOnlyPersistentStoreOption: String = "NSReadOnlyPersistentStoreOption"
/// A dictionary of SQLite pragmas, such as `["journal_mode": "DELETE"]`.
public let NSSQLitePragmasOption: String = "NSSQLitePragmasOption"
/// How many seconds to wait for another writer.
public let NSPersistentStoreTimeoutOption: String = "NSPersistentStoreTimeoutOption"
/// The most connections that a PostgreSQL store has open for reading and writing. It is 10 at first.
public let NSPostgreSQLMaximumConnectionsOption: String = "NSPostgreSQLMaximumConnectionsOption"
/// Opens a store whatever its version hashes say, as long as it has the model's tables and columns.
public let NSIgnorePersistentStoreVersioningOption: String = "NSIgnorePersistentStoreVersioningOption"
/// Migrates a store of another model version, through a mapping model among the program's resources.
public let NSMigratePersistentStoresAutomaticallyOption: String = "NSMigratePersistentStoresAutomaticallyOption"
/// Lets an automatic migration infer the mapping where there is no mapping model.
public let NSInferMappingModelAutomaticallyOption: String = "NSInferMappingModelAutomaticallyOption"

/// The keys of a store's metadata.
public let NSStoreTypeKey: String = StoreMetadata.typeKey
public let NSStoreUUIDKey: String = StoreMetadata.identifierKey
public let NSStoreModelVersionHashesKey: String = StoreMetadata.hashesKey
public let NSStoreModelVersionIdentifiersKey: String = "NSStoreModelVersionIdentifiers"
