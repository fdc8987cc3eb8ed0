import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

extension PostgresConnection: SQLConnection {
    /// How many statements go out before their results are read.
    private static let pipelineDepth: Int = 512
    private static let largestPage: Int = 2000

    func execute(_ sql: SQL) throws { _ = try result(of: sql) }

    /// Runs commands as they are written, with the case of their quoted names.
    func execute(commands: [String]) throws { try exchange { try commands.forEach(send) } }

    func countChanges(_ sql: SQL) throws -> Int { try result(of: sql).changeCount }

    func values(_ sql: SQL, as kinds: [ValueKind]) throws -> [[Value]] {
        let result = try result(of: sql)
        return try (0..<result.rowCount).map { row in try kinds.enumerated().map { try result.value(row, $0, as: $1) } }
    }

    func integers(_ sql: SQL) throws -> [Int64] {
        let result = try result(of: sql)
        return try (0..<result.rowCount).flatMap { row in
            try (0..<result.columnCount).map { try result.integer(row, $0) }
        }
    }

    func keys(_ sql: SQL, decoder: KeyDecoder) throws -> [ObjectKey] {
        let result = try result(of: sql)
        return try (0..<result.rowCount).map { try result.key(at: $0, decoder: decoder) }
    }

    func rows(_ sql: SQL, plan: RowPlan) throws -> (rows: [Row], extras: [Int64]) {
        try rows(in: result(of: sql), plan: plan)
    }

    /// Pages grow, so that a search which ends early reads little, and a long one takes few round trips.
    func forEachPage(of sql: SQL, plan: RowPlan, expecting count: Int?, _ body: ([Row]) throws -> Bool) throws {
        try execute("DECLARE candidates NO SCROLL CURSOR FOR \(sql)")
        defer { _ = try? keepingHold { try execute(commands: ["CLOSE candidates"]) } }
        var size = min(max(count ?? .max, 1), Self.largestPage)
        while true {
            // Not prepared, since its columns are those of whichever cursor is open.
            let result = try keepingHold { try exchange { try send("FETCH \(size) FROM candidates") }[0] }
            guard try body(rows(in: result, plan: plan).rows), result.rowCount == size else { return }
            size = min(size * 2, Self.largestPage)
        }
    }

    private func rows(in result: PostgresResult, plan: RowPlan) throws -> (rows: [Row], extras: [Int64]) {
        defer { withExtendedLifetime(result) {} }
        var found: [RowCell] = []
        var extras: [Int64] = []
        let rows = try (0..<result.rowCount).map { index in
            for column in plan.columnCount..<result.columnCount { extras.append(try result.integer(index, column)) }
            return try result.row(at: index, plan: plan, using: &found)
        }
        return (rows, extras)
    }

    @discardableResult func execute(_ batch: IntegerBatch) throws -> [Int] {
        try misses(of: batch.text, count: batch.integers.count / batch.width) { tuple in
            for integer in batch.integers[(tuple * batch.width)...].prefix(batch.width) {
                try parameters.append(.integer(integer))
            }
        }
    }

    @discardableResult func execute(_ plan: RowStatement, rows: ArraySlice<Row>, keys: KeyAssignment) throws -> [Int] {
        try misses(of: plan.text, count: rows.count / plan.rowCount) { run in
            for row in rows[(rows.startIndex + run * plan.rowCount)...].prefix(plan.rowCount) {
                for parameter in plan.parameters { try append(parameter, of: row, plan: plan, keys: keys) }
            }
        }.map { rows.startIndex + $0 * plan.rowCount }
    }

    // No value is kept in a file.
    func releaseExternalData(named names: [String]) {}

    /// Runs a statement many times, and returns the indexes of the runs that changed no row.
    private func misses(of text: String, count: Int, fill: (Int) throws -> Void) throws -> [Int] {
        guard count > 0 else { return [] }
        let statement = try prepare(text)
        return try stride(from: 0, to: count, by: Self.pipelineDepth).flatMap { start in
            let turns = start..<min(start + Self.pipelineDepth, count)
            let results = try exchange {
                for turn in turns {
                    parameters.restart(for: statement.types)
                    try fill(turn)
                    try send(statement)
                }
            }
            return zip(turns, results).filter { $1.changeCount == 0 }.map(\.0)
        }
    }

    private func append(_ parameter: RowStatement.Parameter, of row: Row, plan: RowStatement, keys: KeyAssignment)
        throws
    {
        switch parameter {
        case .primaryKey: try parameters.append(.integer(keys.permanent(row.key).number))
        case .version: try parameters.append(.integer(row.version))
        case .entityNumber(let slot):
            try parameters.append(row.object(at: slot).map { .integer(plan.entityNumbers[$0.entity]) } ?? .null)
        case .cell(let slot), .externalCell(let slot):
            let kind = row.kind(at: slot)
            switch kind {
            case .text, .bytes: try row.withBytes(at: slot) { try parameters.append($0, isText: kind == .text) }
            case .external:
                throw address.error(.save, "A value is in a file of another store, and was not read from it.")
            default:
                try parameters.append(row.object(at: slot).map { .integer(try keys.permanent($0).number) } ?? row[slot])
            }
        }
    }
}

extension PostgresResult {
    fileprivate func key(at row: Int, decoder: KeyDecoder) throws -> ObjectKey {
        try decoder.key(entityNumber: decoder.needsEntityNumber ? integer(row, 1) : 0, primaryKey: integer(row, 0))
    }

    /// - Parameter found: Room for the cells.
    fileprivate func row(at index: Int, plan: RowPlan, using found: inout [RowCell]) throws -> Row {
        let key = try key(at: index, decoder: plan.keys)
        let cells = plan.cells(of: key.entity)
        if found.count < cells.count { found = Array(repeating: .null, count: cells.count) }
        var others: [Int] = []
        for slot in cells.indices {
            guard let target = cells[slot].target else {
                let cell = cell(index, cells[slot].column, as: cells[slot].kind)
                if cell == nil { others.append(slot) }
                found[slot] = cell ?? .null
                continue
            }
            let primaryKey = try integer(index, cells[slot].column)
            let number = cells[slot].entityColumn < 0 ? 0 : try integer(index, cells[slot].entityColumn)
            found[slot] =
                primaryKey == 0 ? .null : RowCell(try target.key(entityNumber: number, primaryKey: primaryKey))
        }
        let version = cell(index, 2, as: .integer).map { $0.isNull } == true ? 1 : try integer(index, 2)
        var row = found[..<cells.count].withUnsafeBufferPointer { Row(key: key, version: version, cells: $0) }
        for slot in others { row[slot] = try value(index, cells[slot].column, as: cells[slot].kind) }
        return row
    }
}
