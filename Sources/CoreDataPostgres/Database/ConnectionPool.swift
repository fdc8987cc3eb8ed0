import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage

/// Lends connections to one store, and never has more than its limit open.
///
/// Unchecked because the condition's lock guards all that changes.
final class ConnectionPool: @unchecked Sendable {
    /// How often one request may lose its connection. It may be the request itself that brings the server down.
    private static let lossLimit: Int = 4

    let address: PostgresAddress
    let options: ServerOptions
    private let session: StoreSession
    private let condition: NSCondition = NSCondition()
    /// The latest that any connection has found.
    private var version: OpenedVersion
    private var idle: [PostgresConnection]
    private var lentCount: Int = 0
    private var isOpen: Bool = true

    /// Later connections get what this one knows about the store.
    init(startingWith connection: PostgresConnection, version: OpenedVersion, options: ServerOptions) {
        (connection.session.version, connection.session.history) = (version, nil)
        (address, session, idle, self.version, self.options) = (
            connection.address, connection.session, [connection], version, options
        )
    }

    /// Runs `body` again on a new connection if the one that it got turns out to be dead, as all idle ones are after a
    /// restart of the server.
    ///
    /// - Parameter keeps: Whether the caller keeps the connection after success, and gives it back by itself.
    func withConnection<Result>(
        keeping keeps: Bool = false, mayRepeat: () -> Bool = { true }, _ body: (PostgresConnection) throws -> Result
    ) throws -> Result {
        var lossCount = 0
        while true {
            let connection = try borrow()
            do {
                let result = try followingMigrations(on: connection) { try body(connection) }
                if !keeps { giveBack(connection) }
                return result
            } catch {
                giveBack(connection)
                lossCount += 1
                guard PostgresFailure.state(of: error) == PostgresFailure.lostConnection, mayRepeat(),
                    lossCount < Self.lossLimit
                else { throw error }
            }
        }
    }

    /// Runs `body` again if it finds that a later release has added to the store. It finds that before it has any effect.
    func followingMigrations<Result>(on connection: PostgresConnection, _ body: () throws -> Result) throws -> Result {
        while true {
            do {
                return try body()
            } catch let error as NSError where error.code == ErrorCode.incompatibleVersionHash.rawValue {
                let known = condition.withLock { version }
                // A store that is gone cannot be asked.
                guard connection.tidy(),
                    let next = known.model != connection.session.version?.model
                        ? known : try? known.successor(on: connection, options: options),
                    next.model != connection.session.version?.model
                else { throw error }
                condition.withLock { if version.model == known.model { version = next } }
                connection.session.version = next
            }
        }
    }

    private func borrow() throws -> PostgresConnection {
        let spare = try condition.withLock {
            let deadline = Date(timeIntervalSinceNow: options.boundedTimeout)
            while isOpen, lentCount >= options.connectionLimit {
                guard condition.wait(until: deadline) else {
                    throw address.error(
                        .timeout,
                        "All \(options.connectionLimit) connections stayed in use. Each pinned query generation holds "
                            + "one. Raise NSPostgreSQLMaximumConnectionsOption.")
                }
            }
            guard isOpen else { throw closedError }
            lentCount += 1
            return idle.popLast()
        }
        do {
            return try spare ?? connectOnceBack()
        } catch {
            release(nil)
            throw error
        }
    }

    func giveBack(_ connection: PostgresConnection) { release(connection.tidy() ? connection : nil) }

    /// A connection that does not count towards the limit.
    func connect() throws -> PostgresConnection {
        let connection = try PostgresConnection(address, options: options)
        try connection.enter(schema: session.schema, namespace: session.namespace)
        connection.session.version = condition.withLock { version }
        return connection
    }

    /// Waits out a restart or a failover, up to the timeout.
    private func connectOnceBack() throws -> PostgresConnection {
        let deadline = Date(timeIntervalSinceNow: options.boundedTimeout)
        var pause = 0.05
        while true {
            do {
                return try connect()
            } catch  where Outage.isCause(of: error) && Date() < deadline {
                guard condition.withLock({ isOpen }) else { throw closedError }
                Thread.sleep(forTimeInterval: min(pause, max(deadline.timeIntervalSinceNow, 0)))
                pause = min(pause * 2, 0.5)
            }
        }
    }

    func close() {
        condition.withLock {
            (isOpen, idle) = (false, [])
            condition.broadcast()
        }
    }

    var closedError: NSError { address.error(.storeOperation, "The store is closed.") }

    /// Whatever ended one connection has most likely ended the idle ones too.
    private func release(_ connection: PostgresConnection?) {
        condition.withLock {
            lentCount -= 1
            if isOpen, let connection { idle.append(connection) } else { idle = [] }
            condition.signal()
        }
    }
}
