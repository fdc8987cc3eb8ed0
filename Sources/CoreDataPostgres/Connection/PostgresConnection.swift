import Foundation
import OpenCoreDataCPostgres
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage

/// One connection and its prepared statements. It closes when it is released.
///
/// It is always in libpq's pipeline mode, so that any number of statements cost one round trip. Unchecked because its
/// owner lends it to one thread at a time.
final class PostgresConnection: @unchecked Sendable {
    struct Statement {
        let name: String
        let text: String
        let types: [PostgresType]
    }

    private struct Signature: Hashable {
        let text: String
        /// Nil for a parameter that is nil. None at all where the server infers each.
        let types: [PostgresType?]
    }

    /// The most bytes of statements that stay prepared between uses of the connection.
    private static let cacheLimit: Int = 256 << 10

    let address: PostgresAddress
    let handle: OpaquePointer
    /// What it has to know about its store. It starts with nothing.
    var session: StoreSession = StoreSession()
    var parameters: Parameters = Parameters()
    private let trace: (@Sendable (String) -> Void)?
    private var statements: [Signature: Statement] = [:]
    private var cachedBytes: Int = 0
    private var hasFailed: Bool = false

    init(_ address: PostgresAddress, options: ServerOptions) throws {
        // 0 would mean waiting for ever.
        let milliseconds = max(Int(options.boundedTimeout * 1000), 1)
        let opened = address.connect(patience: milliseconds)
        guard let opened, PQstatus(opened) == CONNECTION_OK, PQenterPipelineMode(opened) == 1 else {
            defer { PQfinish(opened) }
            throw Self.lossError(opened, at: address)
        }
        (self.address, handle, trace) = (address, opened, options.trace)
        PQsetNoticeProcessor(handle, { _, _ in }, nil)
        guard PQparameterStatus(handle, "server_encoding").map({ String(cString: $0) }) == "UTF8" else {
            throw address.error(.storeOpen, "The database must have the encoding UTF8.")
        }
        try exchange {
            try send("SET lock_timeout = \(milliseconds)")
            try send("SET default_transaction_isolation = 'read committed'")
            // A client that has vanished must not keep its locks for hours.
            for setting in ["idle = 30", "interval = 10", "count = 3"] { try send("SET tcp_keepalives_\(setting)") }
        }
    }

    deinit { PQfinish(handle) }

    var isLost: Bool { hasFailed || PQstatus(handle) != CONNECTION_OK }

    var isInTransaction: Bool { !isLost && PQtransactionStatus(handle) != PQTRANS_IDLE }

    /// Runs the statements in one round trip.
    @discardableResult func run(_ batch: [SQL]) throws -> [PostgresResult] {
        let prepared = try batch.map { try prepare($0.text, types: $0.bindings.map(PostgresType.init(of:))) }
        return try exchange {
            for (sql, statement) in zip(batch, prepared) {
                parameters.restart(for: statement.types)
                for binding in sql.bindings {
                    switch binding {
                    case .value(let value): if !value.isNull, !value.isNotANumber { try parameters.append(value) }
                    case .set(let values): try parameters.append(set: values)
                    }
                }
                try send(statement)
            }
        }
    }

    /// Runs `body`, which sends statements, and then reads their results. After an error the server skips the rest.
    @discardableResult func exchange(_ body: () throws -> Void) throws -> [PostgresResult] {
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
        try check(
            parameters.withPointers { PQsendQueryPrepared(handle, statement.name, Int32($0.count), $0, $1, $2, 1) })
    }

    /// Sends a command that is not worth preparing.
    func send(_ command: String) throws { try check(PQsendQueryParams(handle, command, 0, nil, nil, nil, nil, 1)) }

    /// Not during an exchange.
    func prepare(_ text: String, types: [PostgresType?] = []) throws -> Statement {
        let signature = Signature(text: text, types: types)
        if let statement = statements[signature] { return statement }
        let (name, declared) = ("s\(statements.count)", types.compactMap { $0?.identifier })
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
            let statement = Statement(name: name, text: text, types: found)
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

    /// Readies the connection for its next user. False when it is of no more use.
    func tidy() -> Bool {
        if isInTransaction { _ = try? exchange { try send("ROLLBACK") } }
        if cachedBytes > Self.cacheLimit {
            guard (try? exchange { try send("DEALLOCATE ALL") }) != nil else { return false }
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
        return UniquenessViolation(columns: field("n").flatMap { session.uniqueColumns[$0] } ?? [], underlying: error)
    }

    private static func lossError(_ handle: OpaquePointer?, at address: PostgresAddress) -> NSError {
        let words = String(cString: PQerrorMessage(handle)).split(whereSeparator: \.isWhitespace)
        return PostgresFailure.error(
            state: PostgresFailure.lostConnection, message: words.joined(separator: " "), at: address)
    }
}
