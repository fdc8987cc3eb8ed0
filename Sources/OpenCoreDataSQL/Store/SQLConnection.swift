import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A database that holds one store, and lends out connections to it. Any thread may call it.
package protocol SQLDatabase: Sendable {
    var dialect: any SQLDialect { get }
    /// The store's UUID.
    var identifier: String { get }

    /// Lends a connection on which each statement sees whole saves only.
    func read<Result>(_ body: (any SQLConnection) throws -> Result) throws -> Result
    /// Runs `body` in a transaction, and commits unless it or `beforeCommit` throws. It may take `body` back and run it
    /// again.
    ///
    /// - Parameter isExclusive: Whether no other writer may run meanwhile. Otherwise the locks on rows must do.
    func write<Result>(isExclusive: Bool, beforeCommit: BeforeCommit?, _ body: (any SQLConnection) throws -> Result)
        throws -> Result
    /// Keeps the writers of other processes and coordinators waiting while `body` runs. Reading goes on.
    func excludingWriters(_ body: () throws -> Void) throws
    /// - Throws: An error if this user may be shown only some rows of one of these tables.
    func requireEveryRow(of tables: [String]) throws
    func externalData(named name: String) throws -> Data
    /// Sets a connection aside whose view stays as it is now, without keeping writers waiting.
    func holdRead() throws -> any SQLLease
    /// See `Store.changeStamp()`.
    func changeStamp() throws -> ChangeStamp?
    /// See `HistoryStore.watch(_:)`.
    func watch(_ handler: @escaping @Sendable (Int64?) -> Void) throws
    func close()
}

/// A connection that goes back to its database when this is released.
package protocol SQLLease: AnyObject {
    var connection: any SQLConnection { get }
}

/// Runs statements. It deals in whole rows and batches, so that the work for each cell stays next to the driver.
///
/// A write that breaks a unique index throws `UniquenessViolation`.
package protocol SQLConnection: AnyObject {
    var isInTransaction: Bool { get }
    /// Nil where a column holds every digit of a decimal.
    var decimalDigits: (any DecimalDigits)? { get }
    /// Nil where a store keeps its tables for as long as it is open.
    var mapping: StoreMapping? { get }

    /// Runs `body` in a transaction, and commits unless it throws.
    func transaction<Result>(forWriting: Bool, _ body: () throws -> Result) throws -> Result
    func execute(_ sql: SQL) throws
    /// Runs an `UPDATE` or a `DELETE`, and gives the number of rows that it matched.
    func countChanges(_ sql: SQL) throws -> Int
    /// Reads as many leading columns as there are kinds.
    func values(_ sql: SQL, as kinds: [ValueKind]) throws -> [[Value]]
    /// Every column of every result, row after row, with 0 for null.
    func integers(_ sql: SQL) throws -> [Int64]
    /// The results start with a primary key, and then an entity number if the decoder needs one.
    func keys(_ sql: SQL, decoder: KeyDecoder) throws -> [ObjectKey]
    /// The rows, and any columns after the plan's as `integers` gives them.
    func rows(_ sql: SQL, plan: RowPlan) throws -> (rows: [Row], extras: [Int64])
    /// Gives the rows a page at a time, for as long as `body` returns true. Inside a transaction.
    ///
    /// - Parameter count: How many rows may be enough.
    func forEachPage(of sql: SQL, plan: RowPlan, expecting count: Int?, _ body: ([Row]) throws -> Bool) throws

    /// Runs the statement for each tuple of integers, and returns the positions of those that changed no row.
    @discardableResult func execute(_ batch: IntegerBatch) throws -> [Int]
    /// Runs the statement for each `rowCount` rows, with their temporary keys replaced. Returns the position of the
    /// first row of each run that changed nothing.
    @discardableResult func execute(_ statement: RowStatement, rows: ArraySlice<Row>, keys: KeyAssignment) throws
        -> [Int]

    /// Says that the cells which name these external files are about to be overwritten or deleted.
    func releaseExternalData(named names: [String])

    /// For use in a write transaction. Nil where other writers run meanwhile.
    func lastPlaces() throws -> LastPlaces?

    /// Takes locks of these names until the transaction ends, in an order that all writers share.
    func lock(exclusively: Set<String>, sharing: Set<String>) throws

    /// Nil while the database has no history.
    func historyTables() throws -> HistoryTables?
    /// Keeps other writers from the history until the commit, so that its order is that of the commits.
    func lockHistory() throws

    func metadata() throws -> StoreMetadata
    /// Replaces the app's keys. Core Data's own keys stay when they are left out.
    func setMetadata(_ metadata: StoreMetadata) throws
}

extension SQLConnection {
    package var decimalDigits: (any DecimalDigits)? { nil }

    package var mapping: StoreMapping? { nil }

    package func lastPlaces() -> LastPlaces? { nil }

    package func forEachPage(of sql: SQL, plan: RowPlan, expecting count: Int?, _ body: ([Row]) throws -> Bool) throws {
        _ = try body(rows(sql, plan: plan).rows)
    }
}

/// A write that a unique index refused.
package struct UniquenessViolation: Error {
    /// The index's columns, as `TABLE.COLUMN` in upper case.
    package let columns: [String]
    /// What to throw if the model does not declare that index.
    package let underlying: any Error

    package init(columns: [String], underlying: any Error) {
        self.columns = columns
        self.underlying = underlying
    }
}
