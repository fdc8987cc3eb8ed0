import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLiteConnection: SQLConnection {
    func execute(_ sql: SQL) throws { try forEachResult(of: sql) { _ in } }

    func countChanges(_ sql: SQL) throws -> Int {
        try execute(sql)
        return Int(sqlite3_changes(handle))
    }

    func values(_ sql: SQL, as kinds: [ValueKind]) throws -> [[Value]] {
        var results: [[Value]] = []
        try forEachResult(of: sql) { statement in
            results.append(kinds.enumerated().map { Self.column($0, of: statement).result(as: $1) })
        }
        return results
    }

    func integers(_ sql: SQL) throws -> [Int64] {
        var integers: [Int64] = []
        try forEachResult(of: sql) { Self.appendIntegers(of: $0, from: 0, to: &integers) }
        return integers
    }

    func keys(_ sql: SQL, decoder: KeyDecoder) throws -> [ObjectKey] {
        var keys: [ObjectKey] = []
        try forEachResult(of: sql) { keys.append(try Self.key(of: $0, decoder: decoder)) }
        return keys
    }

    func rows(_ sql: SQL, plan: RowPlan) throws -> (rows: [Row], extras: [Int64]) {
        var (rows, extras) = ([Row](), [Int64]())
        let (decoder, columnCount) = (plan.keys, plan.columnCount)
        try withUnsafeTemporaryAllocation(of: RowCell.self, capacity: columnCount) { found in
            try forEachResult(of: sql) { statement in
                let key = try Self.key(of: statement, decoder: decoder)
                rows.append(try Self.row(for: key, of: statement, cells: plan.cells(of: key.entity), found))
                if keepsStrayValues { Self.restoreStrayValues(in: &rows[rows.count - 1], of: statement, plan: plan) }
                Self.appendIntegers(of: statement, from: columnCount, to: &extras)
            }
        }
        return (rows, extras)
    }

    @discardableResult func execute(_ batch: IntegerBatch) throws -> [Int] {
        guard !batch.integers.isEmpty else { return [] }
        return try withStatement(batch.text) { statement in
            try (0..<batch.integers.count / batch.width).filter { tuple in
                for index in 0..<batch.width {
                    try check(
                        sqlite3_bind_int64(statement, Int32(index + 1), batch.integers[tuple * batch.width + index]))
                }
                return try !change(with: statement, text: batch.text)
            }
        }
    }

    @discardableResult func execute(_ plan: RowStatement, rows: ArraySlice<Row>, keys: KeyAssignment) throws -> [Int] {
        // Text and data are bound in place, so the rows must outlive the bindings.
        defer { withExtendedLifetime(rows) {} }
        let text = try plan.rowCount > 1 && rows.count > 256 ? withoutJournal(plan.text) : plan.text
        return try withStatement(text) { statement in
            try stride(from: rows.startIndex, to: rows.endIndex, by: plan.rowCount).filter { first in
                var index: Int32 = 0
                for row in rows[first..<first + plan.rowCount] {
                    for parameter in plan.parameters {
                        index += 1
                        try check(bind(parameter, of: row, plan: plan, keys: keys, to: statement, at: index))
                    }
                }
                return try !change(with: statement, text: text)
            }
        }
    }

    /// To take back a many-row `INSERT` that fails, SQLite copies every page that it touches. That is needless, since the whole
    /// transaction is rolled back then. But `OR FAIL` would also override the conflict clauses in triggers.
    private func withoutJournal(_ insertion: String) throws -> String {
        let triggers: SQL =
            "SELECT 1 FROM (SELECT type FROM sqlite_master UNION SELECT type FROM sqlite_temp_master) WHERE type = 'trigger'"
        return try integers(triggers).isEmpty ? "INSERT OR FAIL" + insertion.dropFirst("INSERT".count) : insertion
    }

    // A writer has the whole database to itself.
    func lock(exclusively: Set<String>, sharing: Set<String>) {}

    func releaseExternalData(named names: [String]) { externalWrites.release(names) }

    private func bind(
        _ parameter: RowStatement.Parameter, of row: Row, plan: RowStatement, keys: KeyAssignment,
        to statement: OpaquePointer, at index: Int32
    ) throws -> Int32 {
        let destination = SQLiteDestination.parameter(statement: statement, index: index)
        switch parameter {
        case .primaryKey: return sqlite3_bind_int64(statement, index, try keys.permanent(row.key).number)
        case .version: return sqlite3_bind_int64(statement, index, row.version)
        case .entityNumber(let slot):
            return destination.put(row.object(at: slot).map { .integer(plan.entityNumbers[$0.entity]) } ?? .null)
        case .externalCell(let slot): return destination.put(try externalWrites.cell(for: row[slot]))
        case .cell(let slot):
            let kind = row.kind(at: slot)
            switch kind {
            case .integer: return sqlite3_bind_int64(statement, index, row.integer(at: slot))
            case .real: return sqlite3_bind_double(statement, index, row.real(at: slot))
            case .text, .bytes:
                return row.withBytes(at: slot) { destination.put($0, isText: kind == .text, copying: false) }
            case .external: return destination.put(.bytes(try externalWrites.read(row.text(at: slot))))
            case .decimal: return destination.put(row[slot])
            case .null, .object:
                guard let key = row.object(at: slot) else { return sqlite3_bind_null(statement, index) }
                return sqlite3_bind_int64(statement, index, try keys.permanent(key).number)
            }
        }
    }

    /// - Parameter found: Room for the cells, whose bytes stay SQLite's until the row is made.
    @inline(__always)
    private static func row(
        for key: ObjectKey, of statement: OpaquePointer, cells: [RowPlan.Cell],
        _ found: UnsafeMutableBufferPointer<RowCell>
    ) throws -> Row {
        var hasOthers = false
        for slot in cells.indices {
            let value = column(cells[slot].column, of: statement)
            if cells[slot].target == nil {
                let cell = value.cell(as: cells[slot].kind)
                hasOthers = hasOthers || cell == nil
                found[slot] = cell ?? .null
            } else {
                found[slot] = try link(to: value.integer, of: statement, cells[slot])
            }
        }
        let version = column(2, of: statement)
        let number = version.integer
        var row = Row(
            key: key, version: number == 0 && version.isNull ? 1 : number,
            cells: UnsafeBufferPointer(rebasing: found[..<cells.count]))
        guard hasOthers else { return row }
        for (slot, cell) in cells.enumerated() where cell.target == nil && row.kind(at: slot) == .null {
            row[slot] = column(cell.column, of: statement).result(as: cell.kind)
        }
        return row
    }

    private static func restoreStrayValues(in row: inout Row, of statement: OpaquePointer, plan: RowPlan) {
        for (slot, cell) in plan.cells(of: row.key.entity).enumerated() where cell.target == nil {
            let kind = row.kind(at: slot)
            guard kind == .null || kind == .integer || kind == .real else { continue }
            let stored = column(cell.column, of: statement)
            let storageClass = stored.storageClass
            if storageClass == SQLITE_TEXT || storageClass == SQLITE_BLOB { row[slot] = .text(stored.text) }
        }
    }

    @inline(__always)
    private static func link(to primaryKey: Int64, of statement: OpaquePointer, _ cell: RowPlan.Cell) throws -> RowCell
    {
        guard primaryKey != 0, let target = cell.target else { return .null }
        let number = cell.entityColumn < 0 ? 0 : sqlite3_column_int64(statement, Int32(cell.entityColumn))
        return RowCell(try target.key(entityNumber: number, primaryKey: primaryKey))
    }

    /// Reading a column's value object is safe here, because no other thread uses the connection meanwhile.
    private static func column(_ index: Int, of statement: OpaquePointer) -> SQLiteValue {
        SQLiteValue(handle: sqlite3_column_value(statement, Int32(index)))
    }

    private static func key(of statement: OpaquePointer, decoder: KeyDecoder) throws -> ObjectKey {
        try decoder.key(
            entityNumber: decoder.needsEntityNumber ? column(1, of: statement).integer : 0,
            primaryKey: column(0, of: statement).integer)
    }

    private static func appendIntegers(of statement: OpaquePointer, from first: Int, to integers: inout [Int64]) {
        for column in Int32(first)..<sqlite3_column_count(statement) {
            integers.append(Self.column(Int(column), of: statement).integer)
        }
    }
}
