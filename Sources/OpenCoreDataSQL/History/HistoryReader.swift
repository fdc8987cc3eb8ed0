import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Reads history inside a transaction that its caller holds.
struct HistoryReader {
    private typealias Table = HistoryTables.Table

    let layout: Layout
    let tables: HistoryTables
    let connection: any SQLConnection

    static func damage(_ cause: String) -> NSError {
        ErrorCode.fileReadCorrupt.error("The store's history is damaged: \(cause).")
    }

    func transactions(in span: HistorySpan, includingChanges: Bool) throws -> [HistoryTransaction] {
        if case .afterNumber(let number) = span { try requireEverything(after: number) }
        let test = Self.test(for: span)
        let labels: [SQL] = HistoryTables.labelColumns.map { tables.label($0, of: "t") }
        var transactions = try connection.values(
            "SELECT t.Z_PK, t.ZTIMESTAMP, \(labels) FROM \(Table.transaction.sql) t WHERE \(test) ORDER BY t.Z_PK",
            as: [.integer, .real] + labels.map { _ in .text }
        ).map { row in
            HistoryTransaction(
                number: row[0].integerOrZero, timestamp: Date(timeIntervalSinceReferenceDate: row[1].double ?? 0),
                author: Author(name: row[2].label, contextName: row[4].label), bundleID: row[3].label ?? "",
                processID: row[5].label ?? "")
        }
        guard transactions.allSatisfy({ (1...ObjectKey.numberLimit).contains($0.number) }) else {
            throw Self.damage("its numbers are out of range")
        }
        guard includingChanges, !transactions.isEmpty else { return transactions }
        let changes = try changes(inTransactionsWhere: test)
        for index in transactions.indices { transactions[index].changes = changes[transactions[index].number] ?? [] }
        return transactions
    }

    private static func test(for span: HistorySpan) -> SQL {
        switch span {
        case .all: "1 = 1"
        case .afterNumber(let number): "t.Z_PK > \(bind: .integer(number))"
        case .beforeNumber(let number): "t.Z_PK < \(bind: .integer(number))"
        case .betweenNumbers(let low, let high): "t.Z_PK > \(bind: .integer(low)) AND t.Z_PK < \(bind: .integer(high))"
        case .afterDate(let date): "t.ZTIMESTAMP > \(bind: .real(date.timeIntervalSinceReferenceDate))"
        case .beforeDate(let date):
            """
            t.Z_PK < COALESCE((SELECT MIN(n.Z_PK) FROM \(Table.transaction.sql) n \
            WHERE n.ZTIMESTAMP >= \(bind: .real(date.timeIntervalSinceReferenceDate))), \(literal: Int64.max))
            """
        }
    }

    private func requireEverything(after number: Int64) throws {
        let last = try Table.transaction.lastKey(on: connection)
        guard number <= last else {
            throw ErrorCode.historyTokenExpired.error(
                "The history token is newer than the store, which may have been restored from a backup. "
                    + "Read the objects afresh, and take a new token.")
        }
        let oldest = try connection.integers("SELECT MIN(Z_PK) FROM \(Table.transaction.sql)").first ?? 0
        guard number >= (oldest > 0 ? oldest - 1 : last) else {
            throw ErrorCode.historyTokenExpired.error(
                "The history token has expired: transactions after it were deleted. "
                    + "Read the objects afresh, and take a new token.")
        }
    }

    /// By transaction. An object of an entity that the model lacks cannot be named, and is left out.
    private func changes(inTransactionsWhere test: SQL) throws -> [Int64: [HistoryChange]] {
        let source: SQL = "\(Table.change.sql) c JOIN \(Table.transaction.sql) t ON t.Z_PK = c.ZTRANSACTIONID"
        // A store that is only read is not upgraded.
        let isInFormat1: SQL = try connection.metadata().format == 1 ? tables.isOurs : .truth(false)
        let rows = try connection.values(
            """
            SELECT c.Z_PK, t.Z_PK, c.ZCHANGETYPE, c.ZENTITY, c.ZENTITYPK, c.ZCOLUMNS, \(isInFormat1) FROM \(source) \
            WHERE \(test) ORDER BY t.Z_PK, c.Z_PK
            """, as: [.integer, .integer, .integer, .integer, .integer, .bytes, .integer])
        let entities = Dictionary(zip(layout.numbers, 0...).filter { $0.0 != 0 }) { first, _ in first }
        var (formats, oldFormats) = (ChangeFormats(layout), ChangeFormats(inFormat1: layout))
        var changes: [Int64: [HistoryChange]] = [:]
        for row in rows {
            guard let entity = entities[row[3].integerOrZero] else { continue }
            guard let kind = HistoryChange.Kind(rawValue: row[2].integerOrZero),
                (1...ObjectKey.numberLimit).contains(row[4].integerOrZero)
            else { throw Self.damage("change \(row[0].integerOrZero) has an unknown type or no object") }
            var change = HistoryChange(kind, ObjectKey(entity: entity, number: row[4].integerOrZero))
            change.number = row[0].integerOrZero
            if kind == .update, case .bytes(let bitmap) = row[5] {
                let format = row[6].integerOrZero == 0 ? formats.format(of: entity) : oldFormats.format(of: entity)
                change.properties = format.properties(in: bitmap)
            } else if kind == .delete {
                change.tombstone = try tombstone(ofChange: row[0], preserving: formats.format(of: entity).preserved)
            }
            changes[row[1].integerOrZero, default: []].append(change)
        }
        return changes
    }

    /// A statement of its own, because what a column holds depends on the entity.
    private func tombstone(ofChange number: Value, preserving attributes: [Property]) throws -> [Property: Value] {
        let attributes = attributes.prefix(tables.tombstoneColumns.count)
        guard !attributes.isEmpty else { return [:] }
        let columns: [SQL] = tables.tombstoneColumns.prefix(attributes.count).map { "c.\($0)" }
        let values = try connection.values(
            "SELECT \(columns) FROM \(Table.change.sql) c WHERE c.Z_PK = \(bind: number)",
            as: attributes.map { ValueKind($0.type) })
        return Dictionary(uniqueKeysWithValues: zip(attributes, values.joined()).filter { !$1.isNull })
    }
}

extension Value {
    fileprivate var label: String? { if case .text(let text) = self { text } else { nil } }

    fileprivate var integerOrZero: Int64 { if case .integer(let integer) = self { integer } else { 0 } }
}
