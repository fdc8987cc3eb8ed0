import Foundation
import OpenCoreDataCPostgres
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage

/// One connection and its prepared statements. It closes when it is released.
///
/// It is always in libpq's pipeline mode, so that any number of statements cost one round trip. Unchecked because its
/// owner lends it to one thread at a time.
///
/// A pooler may run each transaction in another session of the server, which other clients use too. Behind one, the
/// connection leaves nothing in a session and relies on nothing there: its statements have no name, and each
/// transaction makes its own settings.
final class PostgresConnection: @unchecked Sendable {
    struct Statement {
        /// Empty behind a pooler.
        let name: String
        let text: String
        let serverForm: String
        let types: [PostgresType]
    }

    private struct Signature: Hashable {
        let text: String
        /// Nil for a parameter that is nil. None at all where the server infers each.
        let types: [PostgresType?]
    }

    /// It names its level, whatever the session's default is.
    static let beginWriting: SQL = "BEGIN ISOLATION LEVEL READ COMMITTED"

    /// The most bytes of statements that stay prepared between uses of the connection.
    private static let cacheLimit: Int = 256 << 10

    let address: PostgresAddress
    let handle: OpaquePointer
    /// What it has to know about its store. It starts with nothing.
    var session: StoreSession = StoreSession()
    var parameters: Parameters = Parameters()
    private let trace: (@Sendable (String) -> Void)?
    /// For `StatementLog`: what has been sent since the last answer, and how often in a row.
    private var unanswered: [(text: String, count: Int)] = []
    private var statements: [Signature: Statement] = [:]
    private var cachedBytes: Int = 0
    private var hasFailed: Bool = false
    /// Makes statement names unique to this connection. A statement that reaches another client's session then fails,
    /// instead of running that client's statement of the same name.
    private let namePrefix: String = "s\(UInt64.random(in: 0...UInt64.max))_"
    private(set) var isPooled: Bool = false
    /// What each transaction starts with behind a pooler.
    private var localSettings: [String] = []

    init(_ address: PostgresAddress, options: ServerOptions) throws {
        // 0 would mean waiting for ever.
        let milliseconds = max(Int(options.boundedTimeout * 1000), 1)
        let opened = address.connect(lockTimeout: milliseconds, forWriting: !options.isReadOnly)
        guard let opened, PQstatus(opened) == CONNECTION_OK, PQenterPipelineMode(opened) == 1 else {
            defer { PQfinish(opened) }
            throw Self.lossError(opened, at: address, isLogin: true)
        }
        (self.address, handle, trace) = (address, opened, options.trace)
        PQsetNoticeProcessor(handle, { _, _ in }, nil)
        guard PQparameterStatus(handle, "server_encoding").map({ String(cString: $0) }) == "UTF8" else {
            throw address.error(.storeOpen, "The database must have the encoding UTF8.")
        }
        // A pooler makes up the process ID that it tells its clients.
        isPooled = try exchange { try send("SELECT pg_backend_pid()") }[0].integer(0, 0) != PQbackendPID(handle)
        let ofSession = [
            "default_transaction_isolation = 'read committed'",
            // A client that has vanished must not keep its locks for hours.
            "tcp_keepalives_idle = 30", "tcp_keepalives_interval = 10", "tcp_keepalives_count = 3",
        ]
        try apply(settings: ["lock_timeout = \(milliseconds)"] + (isPooled ? [] : ofSession))
    }

    deinit { PQfinish(handle) }

    var isLost: Bool { hasFailed || PQstatus(handle) != CONNECTION_OK }

    var isInTransaction: Bool { !isLost && PQtransactionStatus(handle) != PQTRANS_IDLE }

    /// Each is `name = value`, and holds for all later statements. Not during a transaction.
    func apply(settings: [String]) throws {
        guard !isPooled else { return localSettings += settings.map { "SET LOCAL \($0)" } }
        try exchange { for setting in settings { try send("SET \(setting)") } }
    }

    /// Runs the statements in one round trip.
    ///
    /// - Parameter beginsTransaction: Whether the first is a `BEGIN`.
    @discardableResult func run(_ batch: [SQL], beginsTransaction: Bool = false) throws -> [PostgresResult] {
        let prepared = try batch.map { try prepare($0.text, types: $0.bindings.map(PostgresType.init(of:))) }
        func sendStatements(_ positions: Range<Int>) throws {
            for position in positions {
                parameters.restart(for: prepared[position].types)
                for binding in batch[position].bindings {
                    switch binding {
                    case .value(let value): if !value.isNull, !value.isNotANumber { try parameters.append(value) }
                    case .set(let values): try parameters.append(set: values)
                    }
                }
                try send(prepared[position])
            }
        }
        guard beginsTransaction else { return try exchange { try sendStatements(batch.indices) } }
        let results = try roundTrip {
            try sendStatements(0..<1)
            try localSettings.forEach(send)
            try sendStatements(1..<batch.count)
        }
        return [results[0]] + results.suffix(batch.count - 1)
    }

    /// Runs `body`, which sends statements, and then reads their results. After an error the server skips the rest.
    @discardableResult func exchange(_ body: () throws -> Void) throws -> [PostgresResult] {
        guard isPooled, !isInTransaction else { return try roundTrip(body) }
        let opening = [Self.beginWriting.text] + localSettings
        do {
            let results = try roundTrip {
                try opening.forEach(send)
                try body()
                try send("COMMIT")
            }
            return Array(results.dropFirst(opening.count).dropLast())
        } catch {
            if isInTransaction { _ = try? roundTrip { try send("ROLLBACK") } }
            throw error
        }
    }

    private func roundTrip(_ body: () throws -> Void) throws -> [PostgresResult] {
        let start = StatementLog.level > 0 ? ContinuousClock.now : nil
        defer {
            // The statements of one round trip share its time.
            if let start, !unanswered.isEmpty {
                let texts = Swift.exchange(&unanswered, with: []).map { $1 > 1 ? "\($0) -- \($1) times" : $0 }
                StatementLog.write(texts.joined(separator: "; "), since: start)
            }
        }
        var failure: (any Error)?
        do { try body() } catch { failure = error }
        try check(PQpipelineSync(handle))
        var results: [PostgresResult] = []
        var followsNil = false
        while true {
            // A nil ends each statement's results. Two in a row mean that nothing more will come.
            guard let result = PQgetResult(handle).map(PostgresResult.init) else {
                try check(followsNil || isLost ? 0 : 1)
                followsNil = true
                continue
            }
            followsNil = false
            switch PQresultStatus(result.handle) {
            case PGRES_PIPELINE_SYNC: return try failure.map { throw $0 } ?? results
            case PGRES_COMMAND_OK, PGRES_TUPLES_OK: results.append(result)
            case PGRES_PIPELINE_ABORTED: break
            default: failure = try failure ?? error(in: result)
            }
        }
    }

    /// Sends a statement with the current parameters.
    func send(_ statement: Statement) throws {
        trace?(statement.text)
        log(statement.serverForm)
        guard !isPooled else {
            let types = statement.types.map(\.identifier)
            return try check(
                parameters.withPointers {
                    PQsendQueryParams(handle, statement.serverForm, Int32($0.count), types, $0, $1, $2, 1)
                })
        }
        try check(
            parameters.withPointers { PQsendQueryPrepared(handle, statement.name, Int32($0.count), $0, $1, $2, 1) })
    }

    /// Sends a command that is not worth preparing.
    func send(_ command: String) throws {
        log(command)
        try check(PQsendQueryParams(handle, command, 0, nil, nil, nil, nil, 1))
    }

    private func log(_ text: String) {
        guard StatementLog.level > 0 else { return }
        if unanswered.last?.text == text {
            unanswered[unanswered.count - 1].count += 1
        } else {
            unanswered.append((text, 1))
        }
    }

    /// Not during an exchange.
    func prepare(_ text: String, types: [PostgresType?] = []) throws -> Statement {
        let signature = Signature(text: text, types: types)
        if let statement = statements[signature] { return statement }
        let (name, declared) = (isPooled ? "" : "\(namePrefix)\(statements.count)", types.compactMap { $0?.identifier })
        let form = text.inServerForm { $0 < types.count && types[$0] == nil }
        guard declared.count <= UInt16.max else { throw BeyondDialect() }
        // A statement that the server refuses must not end the transaction, since there may be another way.
        let isGuarded = isInTransaction
        do {
            let results = try exchange {
                if isGuarded { try send("SAVEPOINT preparing") }
                try check(PQsendPrepare(handle, name, form, Int32(declared.count), declared))
                try check(PQsendDescribePrepared(handle, name))
                if isGuarded { try send("RELEASE preparing") }
            }
            let described = results[isGuarded ? 2 : 1]
            let found = (0..<PQnparams(described.handle)).map { PostgresType(PQparamtype(described.handle, $0)) }
            withExtendedLifetime(described) {}
            let statement = Statement(name: name, text: text, serverForm: form, types: found)
            statements[signature] = statement
            cachedBytes += max(text.utf8.count, 1024)
            return statement
        } catch {
            if isGuarded, !isLost {
                _ = try? exchange { try ["ROLLBACK TO preparing", "RELEASE preparing"].forEach(send) }
            }
            throw error
        }
    }

    /// Resets the connection for its next user. False if it cannot be reused.
    func tidy() -> Bool {
        if isInTransaction { _ = try? exchange { try send("ROLLBACK") } }
        if cachedBytes > Self.cacheLimit {
            guard isPooled || (try? exchange { try send("DEALLOCATE ALL") }) != nil else { return false }
            (statements, cachedBytes) = ([:], 0)
        }
        return !isLost && !isInTransaction
    }

    private func check(_ status: Int32) throws {
        guard status != 1 else { return }
        hasFailed = true
        throw Self.lossError(handle, at: address)
    }

    /// - Throws: The error itself when it has ended the connection.
    private func error(in result: PostgresResult) throws -> any Error {
        func field(_ code: Unicode.Scalar) -> String? {
            PQresultErrorField(result.handle, Int32(code.value)).map { String(cString: $0) }
        }
        defer { withExtendedLifetime(result) {} }
        // The letters are libpq's PG_DIAG_ macros: state, severity, message and constraint.
        guard let state = field("C"), field("V") == "ERROR" else {
            hasFailed = true
            throw Self.lossError(handle, at: address)
        }
        let error = PostgresFailure.error(state: state, message: field("M") ?? state, at: address)
        guard state == PostgresFailure.brokenUniqueIndex else { return error }
        let columns = field("n").flatMap { (session.version ?? session.lockedVersion)?.uniqueColumns[$0] }
        return UniquenessViolation(columns: columns ?? [], underlying: error)
    }

    private static func lossError(_ handle: OpaquePointer?, at address: PostgresAddress, isLogin: Bool = false)
        -> NSError
    {
        let message = String(cString: PQerrorMessage(handle)).split(whereSeparator: \.isWhitespace).joined(
            separator: " ")
        // libpq gives no SQLSTATE for a failed login. But a server that has asked for a password, or has said why it
        // ends the connection, was reached. A standby, or one that is starting or stopping, counts as absent.
        let hasAnswered = PQconnectionUsedPassword(handle) == 1 || message.contains("FATAL: ")
        let isRefusal =
            isLogin && hasAnswered && !["the database system is", "hot standby mode"].contains(where: message.contains)
        let advice = PQconnectionNeedsPassword(handle) == 1 ? ". Give it in PGPASSWORD, ~/.pgpass or the URL." : ""
        return PostgresFailure.error(
            state: isRefusal ? PostgresFailure.refusedLogin : PostgresFailure.lostConnection, message: message + advice,
            at: address)
    }
}
