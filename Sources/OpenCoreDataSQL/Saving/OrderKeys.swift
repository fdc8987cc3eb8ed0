/// Chooses the sparse keys that put the members of an ordered relationship in order.
package enum OrderKeys {
    /// Core Data's own keys run 2048, 3072, 4096 and so on.
    private static let step: Int64 = 1024
    /// The spacing that members get at least when they are moved to make room.
    private static let minimumSpacing: Int64 = 32
    /// Larger keys are replaced, so that adding steps cannot overflow.
    private static let limit: Int64 = 1 << 60

    /// Rising keys for members that are listed in their new order with the keys they have, or 0 for none.
    ///
    /// It keeps the most keys that it can, and moves neighbours only when a gap is full.
    package static func assign(_ current: [Int64]) -> [Int64] {
        var keys = current
        let kept = longestRisingRun(in: current) + [current.count]
        var (start, next) = (0, 0)
        while start < keys.count {
            let floor = start == 0 ? 0 : keys[start - 1]
            var needed: Int64 = 1
            var spacing = step
            while kept[next] < keys.count {
                spacing = min(step, (keys[kept[next]] - floor) / Int64(kept[next] - start + 1))
                if spacing >= needed { break }
                (next, needed, spacing) = (next + 1, minimumSpacing, step)
            }
            let end = kept[next]
            // Members before the first key stay close to it, which leaves room for more at the front.
            let base = start > 0 ? floor : end == keys.count ? step : keys[end] - spacing * Int64(end + 1)
            for index in start..<end { keys[index] = base + spacing * Int64(index - start + 1) }
            (start, next) = (end + 1, next + 1)
        }
        return keys
    }

    /// Keys for members that follow the largest key in use, or 0 for none. Nil when that key has to be replaced.
    static func appending(_ count: Int, after last: Int64) -> [Int64]? {
        guard (0..<limit).contains(last) else { return nil }
        return (0..<Int64(count)).map { (last == 0 ? step : last) + step * ($0 + 1) }
    }

    /// The positions of a longest strictly rising subsequence of the usable keys.
    private static func longestRisingRun(in keys: [Int64]) -> [Int] {
        // For each length, the position that ends a run of it on the lowest key.
        var ends: [Int] = []
        var previous = [Int?](repeating: nil, count: keys.count)
        for (position, key) in keys.enumerated() where key > 0 && key < limit {
            var (low, high) = (0, ends.count)
            while low < high {
                let middle = (low + high) / 2
                if keys[ends[middle]] < key { low = middle + 1 } else { high = middle }
            }
            previous[position] = low > 0 ? ends[low - 1] : nil
            if low == ends.count { ends.append(position) } else { ends[low] = position }
        }
        return ends.last.map { sequence(first: $0) { previous[$0] }.reversed() } ?? []
    }
}
