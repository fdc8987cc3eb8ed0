import Foundation
import RawSQLite

/// A connection through SQLite's C API, with the durability that the product is given. Any error stops the program.
final class Database {
    fileprivate var handle: OpaquePointer?

    /// - Parameter isTuned: Whether it has the cache that the product chooses for itself, and not SQLite's default.
    init(_ url: URL, isTuned: Bool = false) {
        let status = sqlite3_open_v2(url.path, &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nil)
        precondition(status == SQLITE_OK, "\(url.path) cannot be opened.")
        execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; SELECT 1 FROM Z_PRIMARYKEY")
        if isTuned { execute("PRAGMA cache_size = -32768") }
    }

    deinit { sqlite3_close_v2(handle) }

    func execute(_ text: String) { check(sqlite3_exec(handle, text, nil, nil, nil) == SQLITE_OK) }

    func transaction(_ body: () -> Void) {
        execute("BEGIN IMMEDIATE")
        body()
        execute("COMMIT")
    }

    fileprivate func check(_ isFine: Bool) {
        if !isFine { fatalError(String(cString: sqlite3_errmsg(handle))) }
    }
}

/// A prepared statement, for reuse.
final class Statement: ResultRow {
    private let database: Database
    private var handle: OpaquePointer?

    init(_ text: String, in database: Database) {
        self.database = database
        database.check(sqlite3_prepare_v2(database.handle, text, -1, &handle, nil) == SQLITE_OK)
    }

    deinit { sqlite3_finalize(handle) }

    /// Whether there is another row. After the last, the statement can run again.
    @discardableResult func step() -> Bool {
        let status = sqlite3_step(handle)
        if status == SQLITE_ROW { return true }
        database.check(status == SQLITE_DONE)
        sqlite3_reset(handle)
        return false
    }

    func bind(_ value: some Bindable, _ index: Int32) { value.bind(to: handle, at: index) }

    /// Binds values in a row. It has no parameter pack, since the compiler would not specialize that.
    func bind(_ first: some Bindable, _ second: some Bindable, _ third: some Bindable, from index: Int32) {
        bind(first, index)
        bind(second, index + 1)
        bind(third, index + 2)
    }

    func integer(_ column: Int32) -> Int64 { sqlite3_column_int64(handle, column) }

    func double(_ column: Int32) -> Double { sqlite3_column_double(handle, column) }

    func text(_ column: Int32) -> String {
        let start = sqlite3_column_text(handle, column)
        return String(
            decoding: UnsafeBufferPointer(start: start, count: Int(sqlite3_column_bytes(handle, column))), as: UTF8.self
        )
    }
}

protocol Bindable {
    func bind(to statement: OpaquePointer?, at index: Int32)
}

extension Int64: Bindable {
    func bind(to statement: OpaquePointer?, at index: Int32) { sqlite3_bind_int64(statement, index, self) }
}

extension Double: Bindable {
    func bind(to statement: OpaquePointer?, at index: Int32) { sqlite3_bind_double(statement, index, self) }
}

extension String: Bindable {
    /// Without a copy. The string must be too long to be held inline, and must outlive the step.
    func bind(to statement: OpaquePointer?, at index: Int32) {
        var value = self
        value.withUTF8 { bytes in
            bytes.withMemoryRebound(to: CChar.self) {
                _ = sqlite3_bind_text(statement, index, $0.baseAddress, Int32($0.count), nil)
            }
        }
    }
}
