/// Passes over many objects or rows that leave their reference counts alone.
///
/// `for` and `filter` retain and release each element. Those atomic operations also keep the processor from loading the
/// next elements meanwhile, and a save makes a dozen passes.
extension Array {
    /// Use it only on an array that no other thread is reading, or the thread sanitizer reports a write.
    @inlinable @inline(__always) package func forEachBorrowed(_ body: (Element) throws -> Void) rethrows {
        // Nothing is written. But only of an `inout` element does the compiler know that it outlives the call.
        func lend(_ element: inout Element) throws { try body(element) }
        try withUnsafeBufferPointer { buffer in
            let elements = UnsafeMutableBufferPointer(mutating: buffer)
            for index in elements.indices { try lend(&elements[index]) }
        }
    }

    @inlinable @inline(__always) package func mapBorrowed<Result>(_ transform: (Element) -> Result) -> [Result] {
        var results: [Result] = []
        results.reserveCapacity(count)
        forEachBorrowed { results.append(transform($0)) }
        return results
    }

    /// Sorts the elements into numbered groups, in order. A group that gets them all shares this array's storage.
    @inlinable @inline(__always)
    package func grouped(into groupCount: Int, by number: (Element) -> Int) -> [[Element]] {
        var groups = [[Element]](repeating: [], count: groupCount)
        let numbers = mapBorrowed { Int32(number($0)) }
        if let first = numbers.first, numbers.allSatisfy({ $0 == first }) {
            groups[Int(first)] = self
        } else {
            for index in indices { groups[Int(numbers[index])].append(self[index]) }
        }
        return groups
    }

    /// Like `filter`, but shares this array's storage if it keeps every element.
    @inlinable @inline(__always) package func keeping(_ isKept: (Element) -> Bool) -> [Element] {
        let answers = mapBorrowed(isKept)
        return answers.contains(false) ? indices.compactMap { answers[$0] ? self[$0] : nil } : self
    }
}
