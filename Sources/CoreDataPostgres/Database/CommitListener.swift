import Foundation
import OpenCoreDataCPostgres
import OpenCoreDataSQL

/// Hears of the commits of all processes, on a connection of its own, and calls a handler on its queue.
///
/// Unchecked because all that changes belongs to that queue.
final class CommitListener: @unchecked Sendable {
    private let queue: DispatchQueue = DispatchQueue(label: "CommitListener")
    private let pool: ConnectionPool
    private let handler: @Sendable (Int64?) -> Void
    private var source: (any DispatchSourceRead)?
    private var lastTransaction: Int64?
    private var isClosed: Bool = false

    init(_ pool: ConnectionPool, handler: @escaping @Sendable (Int64?) -> Void) throws {
        self.pool = pool
        self.handler = handler
        try queue.sync { try listen(reporting: false) }
    }

    /// A handler may call it.
    func close() {
        queue.async { [self] in
            isClosed = true
            source.take()?.cancel()
        }
    }

    /// - Parameter reporting: Whether commits may have been missed.
    private func listen(reporting: Bool) throws {
        let connection = try pool.connect()
        // A pooler would hand the notifications to whichever client has the session at the time.
        let writes = connection.isPooled ? try writeCount(on: connection) : nil
        if writes == nil { try connection.run(["LISTEN \(name: connection.session.channel)"]) }
        if reporting { try report(on: connection) } else { lastTransaction = try lastNumber(on: connection) }
        if let writes { return poll(on: connection, since: writes) }
        // libpq closes its own descriptor as soon as the connection fails, while the source would still watch it.
        let socket = fcntl(PQsocket(connection.handle), F_DUPFD_CLOEXEC, 0)
        guard socket >= 0 else { throw pool.address.error(.storeOpen, "The process has too many open files.") }
        let source = DispatchSource.makeReadSource(fileDescriptor: socket, queue: queue)
        source.setEventHandler { [self] in receive(on: connection) }
        source.setCancelHandler { Glibc.close(socket) }
        source.activate()
        self.source = source
        // A notification may have come with the answers above.
        queue.async { [self] in receive(on: connection) }
    }

    private func poll(on connection: PostgresConnection, since known: [Int64]) {
        queue.asyncAfter(deadline: .now() + .milliseconds(500)) { [self] in
            guard !isClosed else { return }
            do {
                let writes = try writeCount(on: connection)
                if writes != known { try report(on: connection) }
                poll(on: connection, since: writes)
            } catch {
                reconnect()
            }
        }
    }

    private func receive(on connection: PostgresConnection) {
        guard source != nil else { return }
        do {
            while try connection.takeNotifications() { try report(on: connection) }
        } catch {
            source.take()?.cancel()
            reconnect()
        }
    }

    private func report(on connection: PostgresConnection) throws {
        let last = try lastNumber(on: connection)
        if exchange(&lastTransaction, with: last) != last || last == nil { handler(last) }
    }

    private func lastNumber(on connection: PostgresConnection) throws -> Int64? {
        try pool.followingMigrations(on: connection, connection.lastTransactionNumber)
    }

    private func writeCount(on connection: PostgresConnection) throws -> [Int64] {
        try pool.followingMigrations(on: connection) { try connection.integers(CommitMarker.writeCount) }
    }

    private func reconnect() {
        queue.asyncAfter(deadline: .now() + .milliseconds(250)) { [self] in
            guard !isClosed else { return }
            do {
                try listen(reporting: true)
            } catch {
                // Stop listening if the store was migrated or destroyed. Fetches and saves will report that.
                if !PostgresFailure.state(of: error).isEmpty { reconnect() }
            }
        }
    }
}

extension PostgresConnection {
    /// Whether there were any. It does not wait.
    fileprivate func takeNotifications() throws -> Bool {
        // The dispatch source fires only once for a closed socket, so read everything, until libpq has seen the end of
        // the stream.
        var socket = pollfd(fd: PQsocket(handle), events: Int16(POLLIN), revents: 0)
        repeat {
            guard PQconsumeInput(handle) == 1, !isLost else {
                throw PostgresFailure.error(state: PostgresFailure.lostConnection, message: "", at: address)
            }
        } while poll(&socket, 1, 0) > 0
        var found = false
        while let notification = PQnotifies(handle) {
            PQfreemem(notification)
            found = true
        }
        return found
    }
}
