import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// One connection and its prepared statements. It closes when it is released.
///
/// Unchecked because its owner lends it to one thread at a time.
final class SQLiteConnection: @unchecked Sendable {
    enum Access {
        case create, readWrite, readOnly
        /// Reads through an `UnlockedView`, where the log or its index cannot be made.
        case unlocked
        case memory
    }

    private struct CachedStatement {
        let handle: OpaquePointer
        var lastUse: Int
    }

    private static let cacheCapacity: Int = 128
    /// Longer statements come from huge predicates, which seldom repeat.
    private static let longestCachedText: Int = 32 << 10

    let url: URL
    let handle: OpaquePointer
    /// Nil unless the file is encrypted.
    let key: EncryptionKey?
    /// Nil for a connection that takes locks.
    let unlockedView: UnlockedView?
    /// See `SQLiteOptions.needsMetadata`.
    let needsMetadata: Bool
    let keepsStrayValues: Bool
    let state: CallbackState = CallbackState()
    /// The files of the transaction in progress.
    var externalWrites: ExternalWrites = ExternalWrites(folder: nil)
    /// What `historyTables()` last found.
    var knownHistory: (schemaVersion: Int64, tables: HistoryTables?)?
    /// The last `schemaVersion()` at which a reader found the model that its store was opened with.
    var checkedSchemaVersion: Int64?
    private var knownPlaces: (dataVersion: Int64, places: LastPlaces)?
    private let trace: (@Sendable (String) -> Void)?
    private var statements: [String: CachedStatement] = [:]
    private var clock: Int = 0
    private var hasLargeCache: Bool = false

    /// Opening reads nothing, so the first statement is the one that finds a bad file.
    ///
    /// - Parameter shownURL: The file that errors name, when this one only stands in for it.
    init(_ location: URL, reportingAs shownURL: URL? = nil, access: Access, options: SQLiteOptions) throws {
        let url = shownURL ?? location
        guard access != .memory || options.key == nil else {
            throw ErrorCode.featureUnsupported.error(file: url, "A store in memory has no use for an encryption key.")
        }
        let files = StoreFiles(location)
        if access == .create, options.isPrivate { files.reserve(with: FilePermissions()) }
        let view = access == .unlocked ? UnlockedView(of: files) : nil
        // A log that another user has made, or one with a read-only store's mode, would keep the owner from saving.
        let (flags, mayMakeLog): (Int32, Bool) =
            switch access {
            case .create: (SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, files.status == nil || files.allows(W_OK))
            case .readWrite, .memory: (SQLITE_OPEN_READWRITE, files.allows(W_OK))
            case .readOnly, .unlocked: (SQLITE_OPEN_READONLY, files.isOwn)
            }
        let system = mayMakeLog ? StoreVFS.standard : StoreVFS.existingLogOnly
        let query = access == .memory ? "?mode=memory&cache=shared" : view?.query ?? ""
        let isPrivate = access == .memory && !files.isNamedMemory
        let name = isPrivate ? ":memory:" : URL(fileURLWithPath: location.path).absoluteString + query
        var opened: OpaquePointer?
        let status = sqlite3_open_v2(name, &opened, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, system)
        guard status == SQLITE_OK, let opened else {
            defer { sqlite3_close(opened) }
            throw SQLiteFailure.error(
                status, message: String(cString: sqlite3_errstr(status)), systemError: sqlite3_system_errno(opened),
                file: url)
        }
        self.url = url
        handle = opened
        (key, trace, unlockedView, needsMetadata) = (options.key, options.trace, view, options.needsMetadata)
        keepsStrayValues = options.keepsStrayValues
        sqlite3_extended_result_codes(handle, 1)
        sqlite3_busy_timeout(handle, options.timeout > 0 ? Int32(min(options.timeout * 1000, Double(Int32.max))) : 0)
        if let key { try use(key) }
        try SQLiteFunctions.register(on: self)
        try check(SetTable.register(on: handle, state: state))
        // In this mode SQLite keeps the log's index in memory.
        if view?.readsLog == true { try execute("PRAGMA locking_mode = EXCLUSIVE") }
    }

    deinit {
        for statement in statements.values { sqlite3_finalize(statement.handle) }
        closeHandle()
    }

    var isInTransaction: Bool { sqlite3_get_autocommit(handle) == 0 }

    /// Runs `body` in a transaction, and commits unless it throws.
    func transaction<Result>(forWriting: Bool, _ body: () throws -> Result) throws -> Result {
        try execute(forWriting ? "BEGIN IMMEDIATE" : "BEGIN")
        defer { if hasLargeCache { trimCache() } }
        do {
            // Destroying or replacing the file needs the write lock too, so the file stays in place until the commit.
            if forWriting { try checkFileIsInPlace() }
            let result = try body()
            try execute("COMMIT")
            return result
        } catch {
            knownPlaces = nil
            // After some errors, such as a full disk, SQLite has rolled back already.
            if isInTransaction { try? execute("ROLLBACK") }
            throw error
        }
    }

    /// With SQLite's 2 MB, a large save writes the pages of an index again and again. The memory is held only during one.
    func enlargeCache() throws {
        try execute("PRAGMA cache_size = -32768")
        hasLargeCache = true
    }

    private func trimCache() {
        var (used, peak): (Int32, Int32) = (0, 0)
        sqlite3_db_status(handle, SQLITE_DBSTATUS_CACHE_USED, &used, &peak, 0)
        if used > 4 << 20 { sqlite3_db_release_memory(handle) }
    }

    /// Writes the transaction's pages to the file, so that a busy lock or a full disk fails now instead of at the
    /// commit.
    func flush() throws { try check(sqlite3_db_cacheflush(handle)) }

    /// Changes when another connection commits. It means something on this connection only.
    func dataVersion() throws -> Int64 { try integers("PRAGMA data_version").first ?? 0 }

    func lastPlaces() throws -> LastPlaces? {
        let version = try dataVersion()
        if knownPlaces?.dataVersion != version { knownPlaces = (version, LastPlaces()) }
        return knownPlaces?.places
    }

    /// Calls `body` with the statement on each result.
    func forEachResult(of sql: SQL, _ body: (OpaquePointer) throws -> Void) throws {
        try withStatement(sql.text) { statement in
            for (index, binding) in zip(Int32(1)..., sql.bindings) {
                let parameter = SQLiteDestination.parameter(statement: statement, index: index)
                switch binding {
                case .value(let value): try check(parameter.put(value))
                case .set(let values):
                    try check(parameter.put(.integer(Int64(state.sets.count))))
                    state.sets.append(values)
                }
            }
            trace?(sql.text)
            try StatementLog.timing(statement) {
                while try step(statement) { try body(statement) }
            }
        }
    }

    /// Runs a statement whose parameters are bound, and says whether it changed a row.
    func change(with statement: OpaquePointer, text: String) throws -> Bool {
        trace?(text)
        try StatementLog.timing(statement) { _ = try step(statement) }
        sqlite3_reset(statement)
        return sqlite3_changes(handle) > 0
    }

    /// Lends a prepared statement, and afterwards resets it and drops its bindings.
    func withStatement<Result>(_ text: String, _ body: (OpaquePointer) throws -> Result) throws -> Result {
        let isCached = text.utf8.count <= Self.longestCachedText
        let statement = try isCached ? cachedStatement(text) : prepare(text)
        defer {
            sqlite3_reset(statement)
            sqlite3_clear_bindings(statement)
            if !isCached { sqlite3_finalize(statement) }
            // Resetting finishes open aggregates, whose errors belong to no result.
            (state.sets, state.memos, state.error) = ([], [:], nil)
        }
        let result = try body(statement)
        if let error = unlockedView?.errorIfChanged { throw error }
        return result
    }

    func check(_ status: Int32) throws {
        if status != SQLITE_OK { throw failure(status) }
    }

    private func step(_ statement: OpaquePointer) throws -> Bool {
        let status = sqlite3_step(statement)
        guard status == SQLITE_ROW || status == SQLITE_DONE else { throw failure(status) }
        return status == SQLITE_ROW
    }

    private func failure(_ status: Int32) -> any Error {
        // SQLite does not keep the system's error when a commit fails.
        let systemError = errno == ENOSPC || errno == EDQUOT ? errno : sqlite3_system_errno(handle)
        if let thrown = state.error.take() ?? unlockedView?.errorIfChanged { return thrown }
        if status == SQLITE_NOTADB, let kind = otherKindOfStore {
            let message = "This is \(kind) of Core Data, and only SQLite stores can be read."
            return ErrorCode.fileReadCorrupt.error(file: url, message, userInfo: [SQLiteFailure.codeKey: Int(status)])
        }
        if status == SQLITE_NOTADB, key != nil { return keyMismatch }
        let message = String(cString: sqlite3_errmsg(handle))
        let error = SQLiteFailure.error(status, message: message, systemError: systemError, file: url)
        guard status == SQLiteFailure.brokenUniqueIndex else { return error }
        // The message is the only place where SQLite names the columns: "UNIQUE constraint failed: T.A, T.B".
        let columns = message.drop { $0 != ":" }.dropFirst(2).uppercased().components(separatedBy: ", ")
        return UniquenessViolation(columns: columns, underlying: error)
    }

    private func cachedStatement(_ text: String) throws -> OpaquePointer {
        clock += 1
        if let index = statements.index(forKey: text) {
            statements.values[index].lastUse = clock
            return statements.values[index].handle
        }
        let statement = try prepare(text)
        if statements.count >= Self.cacheCapacity,
            let oldest = statements.min(by: { $0.value.lastUse < $1.value.lastUse })
        {
            sqlite3_finalize(oldest.value.handle)
            statements[oldest.key] = nil
        }
        statements[text] = CachedStatement(handle: statement, lastUse: clock)
        return statement
    }

    private func prepare(_ text: String) throws -> OpaquePointer {
        var statement: OpaquePointer?
        let status = sqlite3_prepare_v2(handle, text, -1, &statement, nil)
        guard status == SQLITE_OK, let statement else { throw failure(status) }
        return statement
    }
}

/// What a connection shares with the callbacks that SQLite makes while a statement runs.
final class CallbackState {
    struct MemoKey: Hashable {
        let subquery: Int64
        let owner: Int64
    }

    /// The sets that are bound to the statement.
    var sets: [[Value]] = []
    /// The results of the statement's subqueries. See `SQLDialect.memoized`.
    var memos: [MemoKey: Value] = [:]
    /// Whether SQLite has compiled a statement since this was last cleared. Only read connections track it.
    var hasCompiled: Bool = false
    /// What a function threw, for the statement to throw in turn.
    var error: (any Error)?
}
