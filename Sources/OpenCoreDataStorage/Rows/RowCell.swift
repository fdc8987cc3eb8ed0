import OpenCoreDataSchema

/// What a driver found for one cell. Its bytes are borrowed, and must stay in place until the row is made.
@frozen @usableFromInline package struct RowCell {
    @usableFromInline let kind: Row.Kind
    /// The value, or the number of bytes.
    @usableFromInline let word: Int64
    @usableFromInline let start: UnsafeRawPointer?

    @inlinable init(kind: Row.Kind, word: Int64, start: UnsafeRawPointer? = nil) {
        (self.kind, self.word, self.start) = (kind, word, start)
    }

    @inlinable package static var null: RowCell { RowCell(kind: .null, word: 0) }

    @inlinable package var isNull: Bool { kind == .null }

    @inlinable package init(_ integer: Int64) { self.init(kind: .integer, word: integer) }

    @inlinable package init(_ real: Double) { self.init(kind: .real, word: Int64(bitPattern: real.bitPattern)) }

    @inlinable package init(_ key: ObjectKey) { self.init(kind: .object, word: key.bits) }

    @inlinable package init(_ bytes: UnsafeRawBufferPointer, kind: Row.Kind) {
        self.init(kind: kind, word: Int64(bytes.count), start: bytes.baseAddress)
    }
}

extension Row {
    /// Makes the whole row with one allocation, of just the size that it needs.
    @inlinable package init(key: ObjectKey, version: Int64, cells: UnsafeBufferPointer<RowCell>) {
        var byteCount = 0
        for cell in cells where cell.kind.isVariable { byteCount += Int(cell.word) }
        self.init(key: key, version: version, cellCount: cells.count, byteCapacity: byteCount)
        for (slot, cell) in cells.enumerated() {
            if cell.kind.isVariable {
                storage.append(
                    UnsafeRawBufferPointer(start: cell.start, count: Int(cell.word)), kind: cell.kind, at: slot)
            } else {
                storage.set(cell.kind, word: cell.word, at: slot)
            }
        }
    }
}
