import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

// SQLite reads a page that is sound in itself, but in the wrong place, without an error. A search then misses the rows
// that belong there, and they look deleted. These checks tell the two apart, and run no statement while nothing is missing.
extension SQLReader {
    /// Confirms that rows which a search by primary key has not found are not hidden by damage.
    ///
    /// In a sound table, the rows before and after any key are neighbours. A misplaced page gives a row from elsewhere,
    /// which has another neighbour. One statement reads all four, so a save by another writer cannot confuse it.
    ///
    /// - Complexity: Four searches for each run of absent keys.
    func confirmAbsence(of numbers: some Sequence<Int64>, in entity: Entity) throws {
        guard dialect.canMissRows else { return }
        let table = layout.table(of: entity.index)
        func last(_ test: SQL) -> SQL {
            "COALESCE((SELECT MAX(\(.primaryKey)) FROM \(table) WHERE \(.primaryKey) \(test)), \(literal: -Int64.max))"
        }
        func first(_ test: SQL) -> SQL {
            "COALESCE((SELECT MIN(\(.primaryKey)) FROM \(table) WHERE \(.primaryKey) \(test)), \(literal: Int64.max))"
        }
        var checkedBelow: Int64 = 1
        for number in numbers.sorted() where number >= checkedBelow {
            let key: SQL = "\(bind: .integer(number))"
            // The limit keeps SQLite from repeating the inner searches at each mention.
            let found = try connection.integers(
                """
                SELECT low, high, \(last("< high")), \(first("> low")) \
                FROM (SELECT \(last("<= \(key)")) AS low, \(first("> \(key)")) AS high LIMIT 1) gap
                """)
            let (low, high) = (found[0], found[1])
            guard low <= number, number < high, found[2] == low, found[3] == high else { throw damage(in: entity) }
            checkedBelow = high
        }
    }

    /// Checks the results of a query, in their final order.
    @inline(__always) func check<Result>(_ results: [Result], of query: Query, number: (Result) -> Int64) throws {
        guard dialect.canMissRows else { return }
        // A page that was written over another shows its rows twice.
        let numbers = results.map(number)
        let isSound =
            query.orderings.isEmpty
            ? numbers.indices.dropFirst().allSatisfy { numbers[$0 - 1] < numbers[$0] } : numbers.areDistinct
        guard isSound else { throw damage(in: query.entity) }
        try checkSearches(of: query, found: numbers)
    }

    /// Checks the primary keys that a query searches for, as in `SELF IN %@` or the next page's `SELF > %@`.
    func checkSearches(of query: Query, found: some Sequence<Int64> = EmptyCollection()) throws {
        guard dialect.canMissRows, let searched = query.condition?.searchedNumbers, !searched.isEmpty else { return }
        var missing = Set(searched).subtracting(found)
        if missing.count > 1 {
            // Most of these rows exist and only failed another part of the condition, so rule them out with one
            // look-up.
            let compiler = QueryCompiler(for: query.entity, layout: layout, dialect: dialect)
            let lookup = compiler.select(compiler.subject.primaryKey, primaryKeys: missing.map(Value.integer))
            missing.subtract(try connection.integers(lookup))
        }
        try confirmAbsence(of: missing, in: query.entity)
    }

    private func damage(in entity: Entity) -> NSError {
        ErrorCode.fileReadCorrupt.error(
            "The store is damaged: the objects of \(entity.name) are out of order in its file, so some cannot be found. "
                + "Restore a backup. \"coredata verify\" lists the damage.")
    }
}

extension Condition {
    /// The primary keys with which it compares the fetched object itself.
    fileprivate var searchedNumbers: [Int64] {
        switch self {
        case .and(let parts), .or(let parts): parts.flatMap(\.searchedNumbers)
        case .isTrue(let inner): inner.searchedNumbers
        case .compare(.object(Path()), let relation, .constant(.object(let key), _), _) where relation != .notEqual:
            [key.number]
        case .member(.object(Path()), let values, _):
            values.compactMap { if case .object(let key) = $0 { key.number } else { nil } }
        default: []
        }
    }
}

extension [Int64] {
    /// Primary keys are mostly dense, and then a table of flags is much faster than a set.
    fileprivate var areDistinct: Bool {
        guard count > 1, let least = self.min(), let greatest = self.max() else { return true }
        guard greatest - least < 64 * Int64(count) else { return Set(self).count == count }
        var isSeen = [Bool](repeating: false, count: Int(greatest - least) + 1)
        for number in self {
            if isSeen[Int(number - least)] { return false }
            isSeen[Int(number - least)] = true
        }
        return true
    }
}
