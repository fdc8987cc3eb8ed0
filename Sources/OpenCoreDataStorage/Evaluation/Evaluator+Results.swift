import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension Evaluator {
    /// Puts rows in the order that `Query.orderings` describes as they come, and keeps only the first few.
    package struct Ranking {
        private typealias Entry = (row: Row, rank: Int64, values: [Value])

        private let evaluator: Evaluator
        private let orderings: [Ordering]
        private let limit: Int
        private var entries: [Entry] = []
        /// The last of the first `limit` entries, once there have been that many. Most rows need no other comparison.
        private var bar: Entry?

        package init(by orderings: [Ordering], keeping limit: Int?, evaluator: Evaluator) {
            (self.evaluator, self.orderings, self.limit) = (evaluator, orderings, limit ?? .max)
        }

        package mutating func add(_ row: Row) throws {
            let values = try orderings.map { try evaluator.sortValue(of: $0.operand, for: row) }
            let entry: Entry = (row, evaluator.rank(of: row.key), values)
            if let bar, !precedes(entry, bar) { return }
            entries.append(entry)
            if entries.count / 2 > limit { trim() }
        }

        package consuming func rows() -> [Row] {
            trim()
            return entries.map(\.row)
        }

        private mutating func trim() {
            entries = Array(entries.sorted(by: precedes).prefix(limit))
            bar = entries.last
        }

        private func precedes(_ left: Entry, _ right: Entry) -> Bool {
            Evaluator.precedes(left.values, right.values, by: orderings) ?? (left.rank < right.rank)
        }
    }

    /// The rows in the order that `Query.orderings` describes.
    package func sorted(_ rows: [Row], by orderings: [Ordering]) throws -> [Row] {
        var ranking = Ranking(by: orderings, keeping: nil, evaluator: self)
        for row in rows { try ranking.add(row) }
        return ranking.rows()
    }

    /// The object's place among the primary keys, as they will be once it is saved.
    package func rank(of key: ObjectKey) -> Int64 { reservedKeys[key].rank }

    /// A value in which a new object has the place that it will have once it is saved.
    package func sortValue(of operand: Operand, for row: Row) throws -> Value {
        let value = try value(of: operand, for: row)
        guard case .object(let key) = value else { return value }
        return .object(reservedKeys[key])
    }

    /// The projection of rows that already passed the query's condition, before the offset and limit.
    package func project(_ rows: [Row], _ projection: Projection, orderings: [Ordering]) throws -> [[Value]] {
        guard projection.groups != nil || projection.isDistinct else {
            return try sorted(rows, by: orderings).map { row in
                try projection.columns.map { try value(of: $0, for: row) }
            }
        }
        var lines: [(columns: [Value], keys: [Value])] = []
        for group in try groups(of: rows, by: projection.groups) {
            try inGroup(group) {
                if let having = projection.having, try truth(having) != true { return }
                let columns = try projection.columns.map(value)
                lines.append((columns, try orderings.map { try value($0.operand) } + columns))
            }
        }
        let complete = orderings + projection.columns.map { Ordering($0) }
        lines.sort { Self.precedes($0.keys, $1.keys, by: complete) ?? false }
        var seen = Set<[Value]>()
        return lines.map(\.columns).filter { !projection.isDistinct || seen.insert($0).inserted }
    }

    private func groups(of rows: [Row], by operands: [Operand]?) throws -> [[Row]] {
        guard let operands else { return rows.map { [$0] } }
        guard !operands.isEmpty else { return [rows] }
        return Array(try Dictionary(grouping: rows) { row in try operands.map { try value(of: $0, for: row) } }.values)
    }

    /// Nil for a tie.
    private static func precedes(_ left: [Value], _ right: [Value], by orderings: [Ordering]) -> Bool? {
        for (index, ordering) in orderings.enumerated() {
            let order = left[index].compare(right[index], collation: ordering.collation)
            if order != .orderedSame { return ordering.isAscending == (order == .orderedAscending) }
        }
        return nil
    }
}
