import OpenCoreDataSchema

@usableFromInline struct RowHeader {
    @usableFromInline var key: ObjectKey
    @usableFromInline var version: Int64
    @usableFromInline let cellCount: Int
    /// The end of the used bytes, and of the buffer, as offsets from the first cell.
    @usableFromInline var used: Int32
    @usableFromInline let size: Int32

    @inlinable init(key: ObjectKey, version: Int64, cellCount: Int, used: Int32, size: Int32) {
        self.key = key
        self.version = version
        self.cellCount = cellCount
        self.used = used
        self.size = size
    }
}

/// The memory of a `Row`: a word per cell, then a kind byte per cell, then the variable-length values.
///
/// The word of a variable-length cell holds its offset and length. Overwritten bytes are reclaimed by the next copy.
@usableFromInline final class RowStorage: ManagedBuffer<RowHeader, Int64> {
    @inlinable static func make(key: ObjectKey, version: Int64, cellCount: Int, byteCapacity: Int) -> RowStorage {
        let fixed = cellCount * 9
        let words = (fixed + byteCapacity + 7) / 8
        precondition(words <= Int32.max / 8, "The values of one object cannot exceed 2 GB.")
        let buffer = create(minimumCapacity: words) { _ in
            RowHeader(key: key, version: version, cellCount: cellCount, used: Int32(fixed), size: Int32(words * 8))
        }
        buffer.withUnsafeMutablePointerToElements { $0.initialize(repeating: 0, count: (fixed + 7) / 8) }
        return unsafeDowncast(buffer, to: RowStorage.self)
    }

    @inlinable var spareBytes: Int { Int(header.size - header.used) }

    @inlinable func withCell<Result>(
        at slot: Int, _ body: (UnsafeMutablePointer<Int64>, _ kind: UnsafeMutableRawPointer) -> Result
    ) -> Result {
        withUnsafeMutablePointers { header, words in
            let count = header.pointee.cellCount
            precondition(slot >= 0 && slot < count, "The slot is outside the row.")
            return body(words + slot, UnsafeMutableRawPointer(words + count) + slot)
        }
    }

    @inlinable func kind(at slot: Int) -> Row.Kind { withCell(at: slot) { $1.load(as: Row.Kind.self) } }

    @inlinable func word(at slot: Int) -> Int64 { withCell(at: slot) { word, _ in word.pointee } }

    @inlinable func set(_ kind: Row.Kind, word: Int64, at slot: Int) {
        withCell(at: slot) {
            $0.pointee = word
            $1.storeBytes(of: kind, as: Row.Kind.self)
        }
    }

    @inlinable func withBytes<Result>(
        at slot: Int, _ body: (UnsafeRawBufferPointer) throws -> Result
    ) rethrows -> Result {
        precondition(kind(at: slot).isVariable, "The cell holds no bytes.")
        let word = word(at: slot)
        return try withUnsafeMutablePointerToElements {
            try body(
                UnsafeRawBufferPointer(start: UnsafeRawPointer($0) + Int(word >> 32), count: Int(word & 0xFFFF_FFFF)))
        }
    }

    @inlinable @inline(__always) func append(_ bytes: UnsafeRawBufferPointer, kind: Row.Kind, at slot: Int) {
        precondition(kind.isVariable && bytes.count <= spareBytes, "The row has no room for these bytes.")
        let offset = Int(header.used)
        if let source = bytes.baseAddress {
            withUnsafeMutablePointerToElements {
                (UnsafeMutableRawPointer($0) + offset).copyMemory(from: source, byteCount: bytes.count)
            }
        }
        header.used += Int32(bytes.count)
        set(kind, word: Int64(offset) << 32 | Int64(bytes.count), at: slot)
    }

    /// A compacted copy with room for `byteCount` more bytes.
    @usableFromInline func copy(adding byteCount: Int) -> RowStorage {
        let count = header.cellCount
        var live = 0
        for slot in 0..<count where kind(at: slot).isVariable { live += Int(word(at: slot) & 0xFFFF_FFFF) }
        // A row being filled keeps the room it was given; one that has to grow gets some more.
        let slack = byteCount > spareBytes ? min(live + byteCount, 256) : spareBytes - byteCount
        let copy = RowStorage.make(
            key: header.key, version: header.version, cellCount: count, byteCapacity: live + byteCount + slack)
        for slot in 0..<count {
            let kind = kind(at: slot)
            if kind.isVariable {
                withBytes(at: slot) { copy.append($0, kind: kind, at: slot) }
            } else {
                copy.set(kind, word: word(at: slot), at: slot)
            }
        }
        return copy
    }
}
