import Foundation
import OpenCoreDataSQL

/// Lends connections to one store, and never has more than its limit open.
///
/// Unchecked because the condition's lock guards all that changes.
final class ConnectionPool: @unchecked Sendable {
    let address: PostgresAddress
    let options: ServerOptions
    private let session: StoreSession
    private let condition: NSCondition = NSCondition()
    private var idle: [PostgresConnection]
    private var lentCount: Int = 0
    private var isOpen: Bool = true

    /// Later connections get what this one knows about the store.
    init(startingWith connection: PostgresConnection, options: ServerOptions) {
        (address, session, idle, self.options) = (connection.address, connection.session, [connection], options)
    }

    /// Runs `body` again on a new connection if the one that it got turns out to be dead, as all idle ones are after a
    /// restart of the server.
    func withConnection<Result>(mayRepeat: () -> Bool = { true }, _ body: (PostgresConnection) throws -> Result) throws
        -> Result
    {
        func attempt(_ connection: PostgresConnection) throws -> Result {
            defer { giveBack(connection) }
            return try body(connection)
        }
        let first = try borrow()
        do {
            return try attempt(first)
        } catch  where PostgresFailure.state(of: error) == PostgresFailure.lostConnection && mayRepeat() {
            return try attempt(borrow())
        }
    }

    func borrow() throws -> PostgresConnection {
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
            return try spare ?? connect()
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
        (connection.session.model, connection.session.uniqueColumns) = (session.model, session.uniqueColumns)
        return connection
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
