import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Stores in Apple's SQLite layout, by their location.
package enum SQLiteFile {
    /// Opens a store, or creates it where there is no file or an empty one. `/dev/null` gives a private database in
    /// memory, and `/dev/null/NAME` one that the process shares.
    ///
    /// - Throws: An error that names the file and the cause. The file and its log are then as they were.
    package static func open(_ url: URL, schema: Schema, options: SQLiteOptions) throws -> any Store {
        let files = StoreFiles(url)
        if let shared = SharedMemory.of(files) {
            return try shared.turn.withLock { _ in try open(files, schema: schema, options: options) }
        }
        let isNew = files.status?.size ?? 0 == 0
        do {
            return try open(files, schema: schema, options: options)
        } catch  where isNew && options.key != nil && SQLiteFailure.error(error, isAnyOf: SQLITE_NOTADB) {
            // Another connection created the store at the same time. Ours chose its own salt while the file was empty,
            // and so cannot decrypt it. Open again to read the stored salt.
            return try open(files, schema: schema, options: options)
        }
    }

    package static var libraryVersion: String { String(cString: sqlite3_libversion()) }

    package static func isInMemory(_ url: URL?) -> Bool { url.map { StoreFiles($0).isNullDevice } ?? false }

    private static func open(_ files: StoreFiles, schema: Schema, options: SQLiteOptions) throws -> any Store {
        let url = files.url
        let pragmas = try Pragmas(options, store: url)
        // Values that this store could not compute can still be read.
        let derivations = options.isReadOnly ? Derivations() : try naming(url) { try Derivations(schema) }
        var (writer, pool): (SQLiteConnection?, ReaderPool?)
        let contents: StoreContents
        func readContents(_ connection: SQLiteConnection) throws -> StoreContents {
            try connection.transaction(forWriting: false) {
                try StoreContents(of: connection, schema: schema, options: options)
            }
        }
        if options.isReadOnly, !files.isNullDevice {
            try files.requireContent()
            let readers = ReaderPool(files, options: options, pragmas: pragmas)
            (contents, pool) = (try readers.read(readContents), readers)
        } else {
            let (connection, earlier) = try connectWriter(files, schema: schema, options: options)
            if options.createsIfMissing || files.isNullDevice {
                try connection.initializeIfEmpty(schema: schema, pragmas: pragmas, lineage: options.lineage)
            }
            let (found, isOutdated) = try connection.transaction(forWriting: false) {
                let found = try StoreContents(of: connection, schema: schema, options: options, earlier: earlier)
                return (found, try connection.upgrade(for: found, options: options) != nil)
            }
            if isOutdated { try SQLiteConnection.upgrade(files, schema: schema, options: options) }
            contents = isOutdated ? try readContents(connection) : found
            try connection.checkFileIsInPlace()
            try pragmas.apply(.everyConnection, to: connection)
            try pragmas.apply(.writer, to: connection)
            if options.tracksHistory { try connection.addHistoryTables(for: schema) }
            try connection.muteUnknownTriggers(
                among: contents.catalog.triggers, layout: contents.layout, for: derivations)
            try connection.maintainRTrees(of: contents.layout)
            try connection.touch()
            connection.sweepMigrationFolder(of: files)
            connection.sweepLeftovers(of: files, layout: contents.layout)
            if options.vacuums { try connection.execute("VACUUM") }
            if options.analyzes { try connection.execute("ANALYZE") }
            writer = connection
            if !files.isNullDevice {
                files.narrowExternalRights()
                pool = ReaderPool(files, options: options, pragmas: pragmas)
            }
        }
        if options.isPrivate, !files.isNullDevice { try files.makePrivate() }
        let database = SQLiteDatabase(
            files, contents: contents, writer: writer, pool: pool, pragmas: pragmas, options: options)
        return SQLStore(
            database: database,
            mapping: StoreMapping(contents.layout, derivations: derivations, dialect: database.dialect))
    }

    /// Creates an empty store as one self-contained file. It never overwrites.
    package static func create(
        _ url: URL, schema: Schema, lineage: ModelLineage = ModelLineage(), key: EncryptionKey? = nil
    ) throws {
        let (files, options) = (StoreFiles(url), SQLiteOptions(key: key))
        try requireVacancy(at: url)
        let folder = try DraftFolder(for: files)
        defer { withExtendedLifetime(folder) {} }
        let staged = StoreFiles(folder.url.appendingPathComponent("New.sqlite"))
        try SQLiteConnection(staged.url, reportingAs: url, access: .create, options: options)
            .initializeIfEmpty(schema: schema, pragmas: Pragmas(options, store: url), lineage: lineage)
        try files.install(staged)
    }

    package static func metadata(at url: URL, key: EncryptionKey? = nil) throws -> StoreMetadata {
        try metadata(at: url, options: SQLiteOptions(key: key))
    }

    package static func metadata(at url: URL, options: SQLiteOptions) throws -> StoreMetadata {
        try inspectStore(at: url, options: options) { try $0.metadata() }
    }

    /// The version hashes of a store, or nil where opening would create one.
    package static func entityHashes(at url: URL, key: EncryptionKey? = nil) throws -> [String: Data]? {
        let files = StoreFiles(url)
        guard !files.isNullDevice, try files.hasContent() else { return nil }
        return try ReaderPool.inspect(files, options: SQLiteOptions(key: key)) { connection in
            guard try !connection.isEmpty() else { return nil }
            try connection.requireStore()
            return try connection.metadata().entityHashes ?? [:]
        }
    }

    /// Replaces the app's keys. Core Data's own keys stay when they are left out.
    package static func setMetadata(_ metadata: StoreMetadata, at url: URL, options: SQLiteOptions = SQLiteOptions())
        throws
    {
        guard !options.isReadOnly else {
            throw ErrorCode.fileWriteNoPermission.error(file: url, "A read-only store's metadata cannot be changed.")
        }
        try ReaderPool.inspect(StoreFiles(url), options: options) { try $0.requireStore() }
        let connection = try SQLiteConnection(url, access: .readWrite, options: options)
        try connection.transaction(forWriting: true) { try connection.setMetadata(metadata) }
    }

    /// The model that the store was last written with. Old stores have none.
    package static func cachedModel(at url: URL, key: EncryptionKey? = nil) throws -> ModelDefinition? {
        try inspectStore(at: url, options: SQLiteOptions(forInspectingWith: key)) { try $0.cachedModel() }
    }

    /// Whether the file begins as an unencrypted database does. Safe while the store is open in this process.
    package static func isDatabase(at url: URL) -> Bool { url.isFileURL && StoreFiles(url).hasSQLiteHeader }

    static func inspectStore<Result>(
        at url: URL, options: SQLiteOptions, _ body: (SQLiteConnection) throws -> Result
    ) throws -> Result {
        try ReaderPool.inspect(StoreFiles(url), options: options) { connection in
            try connection.requireStore()
            return try body(connection)
        }
    }

    /// Opens the write connection, after the checks that have to run before one exists.
    private static func connectWriter(
        _ files: StoreFiles, schema: Schema, options: SQLiteOptions
    ) throws -> (SQLiteConnection, checked: StoreContents?) {
        if files.isNullDevice { return (try SQLiteConnection(files.url, access: .memory, options: options), nil) }
        var checked: StoreContents?
        if !options.createsIfMissing { try files.requireContent() }
        if try !files.checkLocation() {
            try files.requireFolder()
            _ = try Layout(predicting: schema)
        } else if files.logStatus != nil, files.status?.size != 0 {
            // Check with a read-only connection. A write connection would checkpoint on closing, and so change a store
            // that we refuse.
            try ReaderPool.inspect(files, options: options) { connection in
                if try !connection.isEmpty() || !options.createsIfMissing {
                    checked = try StoreContents(of: connection, schema: schema, options: options)
                }
            }
        }
        let connection = try SQLiteConnection(files.url, access: .create, options: options)
        guard sqlite3_db_readonly(connection.handle, "main") != 1 else {
            throw ErrorCode.fileWriteNoPermission.error(
                file: files.url, "The file cannot be written. Open it read-only.")
        }
        return (connection, checked)
    }
}
