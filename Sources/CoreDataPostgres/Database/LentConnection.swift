import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A migration's connection, as a database of its own. Coordinators open it by a made-up URL, so that mapping models and the
/// handlers of stages work inside the migration's transaction. A save there is a savepoint.
///
/// Unchecked because the lock guards the connection.
final class LentConnection: SQLDatabase, @unchecked Sendable {
    private static let all: Lock<[URL: LentConnection]> = Lock([:])

    let dialect: any SQLDialect = PostgresDialect()
    let identifier: String
    private let address: PostgresAddress
    private let lock: NSRecursiveLock = NSRecursiveLock()
    /// Nil once the migration has taken it back.
    private var connection: PostgresConnection?

    private init(_ connection: PostgresConnection) throws {
        (self.connection, address, identifier) = (connection, connection.address, try connection.metadata().identifier)
    }

    static func lend<Result>(_ connection: PostgresConnection, to body: (URL) throws -> Result) throws -> Result {
        // No server can be in that folder, should the URL be used later.
        guard let url = URL(string: "postgres:///migration-\(UUID().uuidString)?host=/dev/null") else {
            preconditionFailure("A UUID fits a URL.")
        }
        let lent = try LentConnection(connection)
        all.withLock { $0[url] = lent }
        defer {
            all.withLock { $0[url] = nil }
            lent.lock.withLock { (lent.connection, connection.session.lockedVersion) = (nil, nil) }
        }
        return try body(url)
    }

    static func at(_ url: URL) -> LentConnection? { all.withLock { $0[url] } }

    func open(_ schema: Schema, options: ServerOptions) throws -> SQLStore {
        try withSavepoint { connection in
            let version = try OpenedVersion(on: connection, schema: schema, options: options)
            connection.session.lockedVersion = version
            return SQLStore(database: self, mapping: version.mapping)
        }
    }

    func contents() throws -> ServerContents { try withSavepoint { try $0.contents() } }

    func read<Result>(_ body: (any SQLConnection) throws -> Result) throws -> Result { try withSavepoint(body) }

    func write<Result>(isExclusive: Bool, beforeCommit: BeforeCommit?, _ body: (any SQLConnection) throws -> Result)
        throws -> Result
    {
        try withSavepoint { connection in
            let result = try body(connection)
            try beforeCommit?()
            return result
        }
    }

    /// The migration keeps all others out.
    func excludingWriters(_ body: () throws -> Void) throws { try body() }

    /// A migration runs without row security, or fails.
    func requireEveryRow(of tables: [String]) {}

    func externalData(named name: String) throws -> Data { throw unavailable("An external file") }

    func holdRead() throws -> any SQLLease { throw unavailable("A query generation") }

    func changeStamp() -> ChangeStamp? { nil }

    func watch(_ handler: @escaping @Sendable (Int64?) -> Void) throws {
        throw unavailable("Listening for remote changes")
    }

    /// The connection is the migration's to close.
    func close() {}

    private func unavailable(_ feature: String) -> NSError {
        address.error(.featureUnsupported, "\(feature) is not available during a migration.")
    }

    private func withSavepoint<Result>(_ body: (PostgresConnection) throws -> Result) throws -> Result {
        try lock.withLock {
            guard let connection else { throw address.error(.storeOperation, "This step of the migration has ended.") }
            try connection.execute(commands: ["SAVEPOINT lent"])
            do {
                let result = try body(connection)
                try connection.execute(commands: ["RELEASE lent"])
                return result
            } catch {
                try? connection.execute(commands: ["ROLLBACK TO lent", "RELEASE lent"])
                throw error
            }
        }
    }
}
