import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Stores on PostgreSQL, by their URLs. A store takes one schema of a database: the first of the search path.
///
/// The coordinator finds this class by its name.
package final class PostgresServer: StoreServer {
    package static func open(_ url: URL, schema: Schema, options: ServerOptions) throws -> any Store {
        if let lent = LentConnection.at(url) { return try lent.open(schema, options: options) }
        // Before a store is made that could never be saved to.
        if !options.isReadOnly { _ = try Derivations(schema) }
        let connection = try connect(to: url, options: options) ?? create(at: url, schema: schema, options: options)
        let (version, isOutdated) = try connection.transaction(forWriting: false) {
            let version = try OpenedVersion(on: connection, schema: schema, options: options)
            let mayUpgrade = !options.isReadOnly && !version.isLater
            return (
                version, try mayUpgrade && StoreTables(on: connection).upgrade(for: schema, options: options) != nil
            )
        }
        if isOutdated {
            // Another process may be doing the same, so it looks again under the lock.
            try withExclusiveLock(with: url, options: options) { tables, _ in
                try tables.upgrade(for: schema, options: options).map(tables.run)
            }
            return try open(url, schema: schema, options: options)
        }
        if !options.isReadOnly {
            try prepareForWriting(on: connection, schema: version.mapping.stored.layout.schema, options: options)
        }
        let pool = ConnectionPool(startingWith: connection, version: version, options: options)
        return SQLStore(
            database: PostgresDatabase(identifier: version.metadata.identifier, pool: pool), mapping: version.mapping)
    }

    package static func contents(at url: URL, options: ServerOptions = ServerOptions()) throws -> ServerContents? {
        try LentConnection.at(url)?.contents()
            ?? connect(to: url, options: options).map { try $0.transaction(forWriting: false, $0.contents) }
    }

    package static func setMetadata(_ metadata: StoreMetadata, at url: URL, options: ServerOptions) throws {
        try requireWritable(url, options: options)
        guard let connection = try connect(to: url, options: options) else { throw try absence(at: url) }
        try connection.transaction(forWriting: true) { try connection.setMetadata(metadata) }
    }

    package static func destroy(at url: URL, options: ServerOptions) throws {
        try withExclusiveLock(with: url, options: options) { try $0.drop(Schema($1.model)) }
    }

    package static func migrate(
        _ url: URL, from schema: Schema, through steps: [ServerMigrationStep], options: ServerOptions,
        progress: @escaping (Double) throws -> Void
    ) throws -> Bool {
        // Of many servers that start together most find nothing to do, and should not wait for readers to learn that.
        try withExclusiveLock(
            with: url, options: options, if: { $0.metadata.entityHashes == schema.entityHashes }
        ) {
            tables, _ in
            try tables.migrate(through: steps, lineage: options.lineage, progress: progress)
        }
    }

    /// Runs `body` in a transaction during which nobody else reads or writes the store.
    ///
    /// - Returns: False, with nothing done, if there is no store or it is not the one that is wanted.
    @discardableResult private static func withExclusiveLock(
        with url: URL, options: ServerOptions, if isWanted: (ServerContents) -> Bool = { _ in true },
        _ body: (StoreTables, ServerContents) throws -> Void
    ) throws -> Bool {
        try requireWritable(url, options: options)
        guard let connection = try connect(to: url, options: options) else { return false }
        return try connection.transaction(forWriting: true) {
            guard try connection.hasStore() else { return false }
            let contents = try connection.contents()
            guard isWanted(contents) else { return false }
            do {
                try connection.execute("LOCK z_metadata IN ACCESS EXCLUSIVE MODE")
            } catch let error as NSError where error.code == ErrorCode.timeout.rawValue {
                throw connection.address.error(
                    .timeout, "Another connection is still reading the store. A pinned query generation never lets go.",
                    userInfo: error.userInfo)
            }
            try body(StoreTables(on: connection), contents)
            return true
        }
    }

    private static func requireWritable(_ url: URL, options: ServerOptions) throws {
        guard options.isReadOnly else { return }
        throw try PostgresAddress(url).error(.fileWriteNoPermission, "The options say that the store is read-only.")
    }

    /// Nil where there is no store.
    private static func connect(to url: URL, options: ServerOptions) throws -> PostgresConnection? {
        let connection = try PostgresConnection(PostgresAddress(url), options: options)
        return try connection.enterSchema() && connection.hasStore() ? connection : nil
    }

    /// Another process may be doing the same, so it looks again under the lock.
    private static func create(at url: URL, schema: Schema, options: ServerOptions) throws -> PostgresConnection {
        guard options.createsIfMissing, !options.isReadOnly else { throw try absence(at: url) }
        let connection = try PostgresConnection(PostgresAddress(url), options: options)
        if try !connection.enterSchema() {
            // Until there is a schema, the lock is the one of the whole database.
            try connection.transaction(forWriting: true) { try connection.createSchema() }
            guard try connection.enterSchema() else {
                throw connection.address.error(.storeOpen, "The store's schema was dropped as soon as it was made.")
            }
        }
        try connection.transaction(forWriting: true) {
            if try !connection.hasStore() { try StoreTables(on: connection).create(schema, lineage: options.lineage) }
        }
        return connection
    }

    private static func prepareForWriting(on connection: PostgresConnection, schema: Schema, options: ServerOptions)
        throws
    {
        try connection.execute(CommitMarker.pruning)
        guard options.tracksHistory,
            try !HistoryTables.additions(to: connection.historyTables(), for: schema, in: PostgresDialect()).isEmpty
        else { return }
        try connection.transaction(forWriting: true) { try StoreTables(on: connection).addHistory(for: schema) }
    }

    private static func absence(at url: URL) throws -> NSError {
        try PostgresAddress(url).error(.fileReadNoSuchFile, "There is no store.")
    }
}
