import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage

/// An open store. Any number of connections, of any number of processes, read and write it at once.
final class PostgresDatabase: SQLDatabase {
    private final class HeldRead: SQLLease {
        private let held: PostgresConnection
        private let pool: ConnectionPool

        init(from pool: ConnectionPool) throws {
            self.pool = pool
            held = try pool.withConnection(keeping: true) { connection in
                try connection.beginHolding()
                return connection
            }
        }

        deinit {
            held.session.isHeld = false
            pool.giveBack(held)
        }

        var connection: any SQLConnection { held }
    }

    /// How often a write is run again after a deadlock, or after a commit that never arrived.
    private static let retryLimit: Int = 10

    let dialect: any SQLDialect = PostgresDialect()
    let identifier: String
    private let pool: ConnectionPool
    /// Nil once closed.
    private let listeners: Lock<[CommitListener]?> = Lock([])

    init(identifier: String, pool: ConnectionPool) {
        self.identifier = identifier
        self.pool = pool
    }

    deinit { close() }

    func read<Result>(_ body: (any SQLConnection) throws -> Result) throws -> Result { try pool.withConnection(body) }

    func write<Result>(isExclusive: Bool, beforeCommit: BeforeCommit?, _ body: (any SQLConnection) throws -> Result)
        throws -> Result
    {
        guard !pool.options.isReadOnly else {
            throw pool.address.error(.fileWriteNoPermission, "The store was opened read-only.")
        }
        // No retry once beforeCommit has started, since another store may have committed its part of the save by then.
        var isFinal = false
        var inDoubt: (result: Result, commitMarker: CommitMarker)?
        func attempt(on connection: PostgresConnection) throws -> Result {
            let lock = connection.locking(.writing, isExclusive: isExclusive)
            try connection.begin([PostgresConnection.beginWriting, lock, connection.session.commitMarker.issue()])
            let result = try body(connection)
            isFinal = true
            try beforeCommit?()
            do {
                try connection.commit(after: "NOTIFY \(name: connection.session.channel)")
            } catch  where connection.isLost {
                inDoubt = (result, connection.session.commitMarker)
                throw error
            }
            return result
        }
        var retries = 0
        while true {
            do {
                return try pool.withConnection(mayRepeat: { !isFinal }, attempt)
            } catch {
                if let inDoubt, try wasCommitted(inDoubt.commitMarker) { return inDoubt.result }
                let mayRepeat =
                    inDoubt.take() == nil ? PostgresFailure.isDeadlock(error) && !isFinal : beforeCommit == nil
                guard mayRepeat, retries < Self.retryLimit else { throw error }
                (retries, isFinal) = (retries + 1, false)
                // The winner of a deadlock needs a moment to take the rows that this write has let go.
                Thread.sleep(forTimeInterval: 0.01 * Double(retries))
            }
        }
    }

    /// The lock has a connection of its own, since `body` may need the only one that the pool allows.
    func excludingWriters(_ body: () throws -> Void) throws {
        guard !pool.options.isReadOnly else { return try body() }
        let connection = try pool.connect()
        try connection.withoutModelCheck { try connection.transaction(forWriting: true, body) }
    }

    func requireEveryRow(of tables: [String]) throws {
        let names = SQL(.set(tables.map { .text(Identifier.quoted($0)) }))
        let filtered = try pool.withConnection {
            try $0.texts(
                "SELECT name FROM unnest(\(names)::text[]) name WHERE row_security_active(to_regclass(name)::oid)")
        }
        guard let table = filtered.first else { return }
        throw pool.address.error(
            .fileReadNoPermission,
            "Row security may hide rows of \(table) from this role, so the result would not be whole. Use a role that bypasses it."
        )
    }

    func externalData(named name: String) throws -> Data {
        throw pool.address.error(.fileReadNoSuchFile, "A PostgreSQL store keeps no value in a file.")
    }

    func holdRead() throws -> any SQLLease { try HeldRead(from: pool) }

    /// The server has no cheap count of commits to some of its tables.
    func changeStamp() -> ChangeStamp? { nil }

    func watch(_ handler: @escaping @Sendable (Int64?) -> Void) throws {
        let listener = try CommitListener(pool, handler: handler)
        guard listeners.withLock({ $0?.append(listener) }) != nil else {
            listener.close()
            throw pool.closedError
        }
    }

    func close() {
        for listener in listeners.withLock({ $0.take() }) ?? [] { listener.close() }
        pool.close()
    }

    /// Finds out whether a commit succeeded after its connection was lost. It retries until the server can be reached.
    ///
    /// - Throws: An error with a `InDoubtCommit` when it does not in time.
    private func wasCommitted(_ commitMarker: CommitMarker) throws -> Bool {
        let commit = InDoubtCommit { [pool] in
            try pool.withConnection { connection in
                // A migration since then does not change the answer.
                try connection.withoutModelCheck { try commitMarker.wasCommitted(askingOn: connection) }
            }
        }
        let deadline = ContinuousClock.now + .seconds(min(pool.options.boundedTimeout, 86_400))
        while true {
            do {
                return try commit.wasCommitted()
            } catch  where ContinuousClock.now < deadline {
                Thread.sleep(forTimeInterval: 0.1)
            } catch {
                throw pool.address.error(
                    .save,
                    "The connection was lost during a commit, and the server cannot be asked whether that was written. "
                        + "A context finds that out before it saves again.",
                    userInfo: [InDoubtCommit.userInfoKey: commit, NSUnderlyingErrorKey: error])
            }
        }
    }
}
