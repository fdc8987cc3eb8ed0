import OpenCoreDataSchema

/// The step from one state of a results list to the next, in the terms of a table view's batch update.
struct Rearrangement {
    /// At their old indexes, ascending. A key that is also inserted has moved.
    var removed: [PlacedKey] = []
    /// At their new indexes, ascending.
    var inserted: [PlacedKey] = []
    /// The rows that keep their place among the others but have changed, at their old indexes.
    var updated: [PlacedKey] = []
    let before: SectionRuns
    var after: SectionRuns

    init(from sections: SectionRuns) { (before, after) = (sections, sections) }

    var isEmpty: Bool { removed.isEmpty && inserted.isEmpty && updated.isEmpty }

    /// Where a row that was not removed ends up.
    func newIndex(ofKept index: Int) -> Int { inserted.index(ofOtherRanked: removed.others(before: index)) }

    func oldIndex(ofKept index: Int) -> Int { removed.index(ofOtherRanked: inserted.others(before: index)) }

    /// Sections that have none of their rows left are deleted, and inserted again if they come back elsewhere.
    var sectionChanges: (deleted: [Int], inserted: [Int]) {
        func emptied(_ runs: SectionRuns, _ rows: [PlacedKey]) -> [(index: Int, key: String)] {
            runs.counts(without: rows.map(\.index)).enumerated().filter { $1 == 0 }.map { ($0.0, runs.names[$0.0]) }
        }
        let (old, new) = (emptied(before, removed), emptied(after, inserted))
        let kept = Self.unmoved(removed: old, inserted: new) { _, _, _ in true }
        return (old.filter { !kept.contains($0.key) }.map(\.index), new.filter { !kept.contains($0.key) }.map(\.index))
    }

    /// Takes out the moves that lead nowhere, among those that `mayStay` allows, and gives back their rows.
    mutating func dropIdleMoves(where mayStay: (ObjectKey) -> Bool) -> [PlacedKey] {
        let (before, after) = (before, after)
        let kept = Self.unmoved(removed: removed, inserted: inserted) { key, old, new in
            mayStay(key) && before.name(at: old) == after.name(at: new)
        }
        defer {
            removed.removeAll { kept.contains($0.key) }
            inserted.removeAll { kept.contains($0.key) }
        }
        return removed.filter { kept.contains($0.key) }
    }

    /// The elements that come back between the same two others, and in their old order.
    private static func unmoved<Key: Hashable>(
        removed: [(index: Int, key: Key)], inserted: [(index: Int, key: Key)], mayStay: (Key, Int, Int) -> Bool
    ) -> Set<Key> {
        let positions = Dictionary(removed.enumerated().map { ($1.key, $0) }) { first, _ in first }
        var (kept, last) = (Set<Key>(), -1)
        for (position, new) in inserted.enumerated() {
            guard let old = positions[new.key], old > last, removed[old].index - old == new.index - position,
                mayStay(new.key, removed[old].index, new.index)
            else { continue }
            kept.insert(new.key)
            last = old
        }
        return kept
    }
}

extension Rearrangement {
    /// Compares two whole lists, and moves as few rows as it can beyond those that `mustMove`.
    init(
        from old: [ObjectKey], _ before: SectionRuns, to new: [ObjectKey], _ after: SectionRuns,
        mustMove: (ObjectKey) -> Bool, isUpdated: (ObjectKey) -> Bool
    ) {
        self.init(from: before)
        self.after = after
        let oldIndexes = Dictionary(old.enumerated().map { ($1.number, $0) }) { first, _ in first }
        let common = new.enumerated().compactMap { index, key in
            oldIndexes[key.number].flatMap { before.name(at: $0) == after.name(at: index) && !mustMove(key) ? $0 : nil }
        }
        let kept = Self.longestAscendingRun(in: common)
        let numbers = Set(kept.map { old[$0].number })
        removed = old.enumerated().filter { !numbers.contains($1.number) }.map { ($0, $1) }
        inserted = new.enumerated().filter { !numbers.contains($1.number) }.map { ($0, $1) }
        updated = kept.map { ($0, old[$0]) }.filter { isUpdated($1) }
    }

    /// Patience sorting. The run need not be contiguous.
    private static func longestAscendingRun(in values: [Int]) -> [Int] {
        var ends: [Int] = []
        var previous = [Int?](repeating: nil, count: values.count)
        for (position, value) in values.enumerated() {
            let isLongest = ends.last.map { values[$0] < value } ?? true
            let length = isLongest ? ends.count : ends.indices.firstIndex(passing: { values[ends[$0]] > value })
            if length > 0 { previous[position] = ends[length - 1] }
            if isLongest { ends.append(position) } else { ends[length] = position }
        }
        return ends.last.map { sequence(first: $0) { previous[$0] }.map { values[$0] }.reversed() } ?? []
    }
}

extension [PlacedKey] {
    /// How many rows before the index are not in this ascending list.
    func others(before index: Int) -> Int { index - indices.firstIndex(passing: { self[$0].index >= index }) }
    /// The index of the row that has this rank among the rows which are not in this ascending list.
    func index(ofOtherRanked rank: Int) -> Int {
        rank + indices.firstIndex(passing: { self[$0].index - $0 > rank })
    }
}
