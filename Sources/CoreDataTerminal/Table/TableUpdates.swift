import Foundation
import OpenCoreDataFoundation

/// One batch of changes to a table, under `UITableView`'s rules.
///
/// What is deleted, reloaded or moved away is named as it was before the batch, and what is inserted or moved in as it
/// is after. The order of the calls does not matter.
struct TableUpdates {
    var deletedSections: Set<Int> = []
    var insertedSections: Set<Int> = []
    var deletedRows: Set<IndexPath> = []
    var insertedRows: Set<IndexPath> = []
    var reloadedRows: Set<IndexPath> = []
    var moves: [(from: IndexPath, to: IndexPath)] = []

    private var departures: [IndexPath] { deletedRows + moves.map(\.from) }
    private var arrivals: [IndexPath] { insertedRows + moves.map(\.to) }

    /// Why the batch cannot lead from the first row counts to the second, or nil if it does.
    func inconsistency(before: [Int], after: [Int]) -> String? {
        let (departures, arrivals) = (departures, arrivals)
        let sides = [
            ("before", before, deletedSections, departures, departures + reloadedRows),
            ("after", after, insertedSections, arrivals, arrivals),
        ]
        for (time, counts, sections, changed, named) in sides {
            if let section = sections.filter({ !counts.indices.contains($0) }).min() {
                return "There is no section \(section) \(time) the update."
            }
            if let row = named.filter({ !$0.isRow(in: counts) }).min() {
                return "There is no \(row.rowDescription) \(time) the update."
            }
            var seen: Set<IndexPath> = []
            if let row = changed.first(where: { !seen.insert($0).inserted }) {
                return "A move and another change both name \(row.rowDescription), as it is \(time) the update."
            }
        }
        let oldSections = before.indices.filter { !deletedSections.contains($0) }
        let newSections = after.indices.filter { !insertedSections.contains($0) }
        guard oldSections.count == newSections.count else {
            return Self.mismatch(
                "The table", "sections", before.count, deletedSections.count, insertedSections.count, after.count)
        }
        let gone = Dictionary(grouping: departures, by: \.section).mapValues(\.count)
        let come = Dictionary(grouping: arrivals, by: \.section).mapValues(\.count)
        for (old, new) in zip(oldSections, newSections) {
            let (lost, gained) = (gone[old] ?? 0, come[new] ?? 0)
            guard before[old] - lost + gained != after[new] else { continue }
            return Self.mismatch("Section \(new)", "rows", before[old], lost, gained, after[new])
        }
        return nil
    }

    /// Where a row is after the batch. For a deleted one, it is the place that it left.
    func destination(of row: IndexPath) -> IndexPath { moves.first { $0.from == row }?.to ?? place(of: row) }

    /// The place among the rows that stay, which may be just past the end of a section or of the table.
    func place(of row: IndexPath) -> IndexPath {
        let section = Self.shift(row.section, removing: Array(deletedSections), adding: Array(insertedSections))
        guard !deletedSections.contains(row.section) else { return IndexPath(row: 0, section: section) }
        let removed = departures.filter { $0.section == row.section }.map(\.row)
        let added = arrivals.filter { $0.section == section }.map(\.row)
        return IndexPath(row: Self.shift(row.row, removing: removed, adding: added), section: section)
    }

    private static func shift(_ index: Int, removing removed: [Int], adding added: [Int]) -> Int {
        // What is put in the very place of something removed takes it over, instead of pushing it on.
        let reach = removed.contains(index) ? 0 : 1
        return added.sorted().reduce(index - removed.count { $0 < index }) { $1 < $0 + reach ? $0 + 1 : $0 }
    }

    private static func mismatch(
        _ subject: String, _ things: String, _ before: Int, _ lost: Int, _ gained: Int, _ after: Int
    ) -> String {
        "\(subject) had \(before) \(things), lost \(lost) and gained \(gained), but the data source now has \(after)."
    }
}
