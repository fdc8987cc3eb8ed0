import OpenCoreDataSchema
import OpenCoreDataStorage

/// A long list of keys of one hierarchy, in chunks, so that finding, adding or removing one does not touch the rest.
final class KeyList {
    private final class Chunk {
        var keys: [ObjectKey]
        var start: Int = 0

        init(_ keys: ArraySlice<ObjectKey>) { self.keys = Array(keys) }
    }

    private static let chunkSize: Int = 512

    private(set) var count: Int = 0
    private var chunks: [Chunk]
    /// By primary key. Built by the first look-up, which a list that is only read never needs.
    private var homes: KeyMap<Chunk>?

    init(_ keys: [ObjectKey] = []) {
        chunks = Self.split(keys)
        renumber()
    }

    var all: [ObjectKey] { chunks.flatMap(\.keys) }

    subscript(index: Int) -> ObjectKey {
        let chunk = chunk(at: index)
        return chunk.keys[index - chunk.start]
    }

    func index(of key: ObjectKey) -> Int? {
        if homes == nil {
            homes = KeyMap()
            homes?.reserve(count)
            for chunk in chunks { file(chunk) }
        }
        guard let chunk = homes?[key.number] else { return nil }
        return chunk.keys.firstIndex { $0.number == key.number }.map { chunk.start + $0 }
    }

    func replace(_ old: ObjectKey, with new: ObjectKey) {
        guard let index = index(of: old) else { return }
        let chunk = chunk(at: index)
        chunk.keys[index - chunk.start] = new
        homes?[old.number] = nil
        homes?[new.number] = chunk
    }

    /// Both lists ascend. Removals count in the list as it was, and insertions in the list as it will be.
    func apply(removing removed: [PlacedKey], inserting inserted: [PlacedKey]) {
        var hasMisfits = chunks.isEmpty
        for (index, key) in removed.reversed() {
            let chunk = chunk(at: index)
            chunk.keys.remove(at: index - chunk.start)
            hasMisfits = hasMisfits || chunk.keys.isEmpty
            homes?[key.number] = nil
        }
        if chunks.isEmpty { chunks = [Chunk([])] }
        var (position, start) = (0, 0)
        for (index, key) in inserted {
            while index > start + chunks[position].keys.count {
                start += chunks[position].keys.count
                position += 1
            }
            chunks[position].keys.insert(key, at: index - start)
            homes?[key.number] = chunks[position]
            hasMisfits = hasMisfits || chunks[position].keys.count > 2 * Self.chunkSize
        }
        if hasMisfits { refit() }
        renumber()
    }

    /// Drops the empty chunks, and splits the overgrown ones.
    private func refit() {
        chunks = chunks.flatMap { chunk -> [Chunk] in
            guard chunk.keys.count > 2 * Self.chunkSize else { return chunk.keys.isEmpty ? [] : [chunk] }
            let parts = Self.split(chunk.keys)
            for part in parts { file(part) }
            return parts
        }
    }

    private static func split(_ keys: [ObjectKey]) -> [Chunk] {
        stride(from: 0, to: keys.count, by: chunkSize).map { Chunk(keys[$0...].prefix(chunkSize)) }
    }

    private func chunk(at index: Int) -> Chunk {
        chunks[chunks.indices.firstIndex(passing: { chunks[$0].start > index }) - 1]
    }

    private func file(_ chunk: Chunk) {
        guard homes != nil else { return }
        for key in chunk.keys { homes?[key.number] = chunk }
    }

    private func renumber() {
        count = 0
        for chunk in chunks {
            chunk.start = count
            count += chunk.keys.count
        }
    }
}

typealias PlacedKey = (index: Int, key: ObjectKey)

extension Range<Int> {
    /// Binary search for a test that fails up to some index and passes from there on. The end when it never passes.
    func firstIndex(passing test: (Int) throws -> Bool) rethrows -> Int {
        var (low, high) = (lowerBound, upperBound)
        while low < high {
            let middle = low + (high - low) / 2
            if try test(middle) { high = middle } else { low = middle + 1 }
        }
        return low
    }
}
