import Foundation

/// How a list is cut into named sections.
struct SectionRuns {
    private(set) var names: [String] = []
    /// One more than there are sections: the last is the length of the list.
    private var starts: [Int] = [0]

    /// The one section of a list that is not cut, which is there even when the list is empty.
    static func whole(count: Int) -> SectionRuns { SectionRuns(names: [""], starts: [0, count]) }

    var count: Int { names.count }

    var rowCount: Int { starts[count] }

    /// The first section whose name an earlier one has.
    var firstRepeat: Int? {
        var seen = Set<String>()
        return names.firstIndex { !seen.insert($0).inserted }
    }

    func range(of section: Int) -> Range<Int> { starts[section]..<starts[section + 1] }

    func section(at index: Int) -> Int { names.indices.firstIndex(passing: { starts[$0 + 1] > index }) }

    func name(at index: Int) -> String { names[section(at: index)] }

    func indexPath(at index: Int) -> IndexPath {
        let section = section(at: index)
        return IndexPath(indexes: [section, index - starts[section]])
    }

    mutating func append(_ name: String, count: Int = 1) {
        guard count > 0 else { return }
        if names.last != name {
            names.append(name)
            starts.append(starts[starts.count - 1])
        }
        starts[starts.count - 1] += count
    }

    /// How many rows of each section are not at these indexes.
    func counts(without indexes: some Sequence<Int>) -> [Int] {
        var counts = names.indices.map { range(of: $0).count }
        for index in indexes { counts[section(at: index)] -= 1 }
        return counts
    }

    /// The sections after removals at old indexes, and insertions at new, ascending ones.
    func applying(removals: [Int], insertions: [(index: Int, name: String)]) -> SectionRuns {
        var result = SectionRuns()
        var waiting = insertions[...]
        for (name, count) in zip(names, counts(without: removals)) {
            var left = count
            while let next = waiting.first, next.index - result.rowCount <= left {
                let before = next.index - result.rowCount
                result.append(name, count: before)
                result.append(next.name)
                left -= before
                waiting.removeFirst()
            }
            result.append(name, count: left)
        }
        for next in waiting { result.append(next.name) }
        return result
    }
}
