import Foundation
import OpenCoreDataSchema

/// The stored values of one object, packed in one copy-on-write buffer. Text stays bytes until it is read.
///
/// Cells are addressed by `Property.slot`. Unchecked because shared storage is never written: a writer copies first.
@usableFromInline package struct Row: @unchecked Sendable {
    /// What a cell holds. It mirrors the cases of `Value`.
    @usableFromInline package enum Kind: UInt8, Sendable {
        case null, integer, real, object, text, bytes, decimal, external

        @inlinable package var isVariable: Bool { rawValue >= Kind.text.rawValue }
    }

    @usableFromInline var storage: RowStorage

    /// A row of nils, with room for `byteCapacity` bytes of text and data before it has to grow.
    @inlinable package init(key: ObjectKey, version: Int64 = 0, cellCount: Int, byteCapacity: Int = 0) {
        storage = RowStorage.make(key: key, version: version, cellCount: cellCount, byteCapacity: byteCapacity)
    }

    @inlinable package var key: ObjectKey {
        get { storage.header.key }
        set {
            prepareToWrite(byteCount: 0)
            storage.header.key = newValue
        }
    }

    /// Counts the saves of this object, for optimistic locking. 0 before the first.
    @inlinable package var version: Int64 {
        get { storage.header.version }
        set {
            prepareToWrite(byteCount: 0)
            storage.header.version = newValue
        }
    }

    @inlinable package var cellCount: Int { storage.header.cellCount }

    @inlinable package func kind(at slot: Int) -> Kind { storage.kind(at: slot) }

    /// The cell must be of kind `.integer`.
    @inlinable package func integer(at slot: Int) -> Int64 { storage.word(at: slot) }

    /// The cell must be of kind `.real`.
    @inlinable package func real(at slot: Int) -> Double {
        Double(bitPattern: UInt64(bitPattern: storage.word(at: slot)))
    }

    @inlinable package func object(at slot: Int) -> ObjectKey? {
        kind(at: slot) == .object ? ObjectKey(bits: storage.word(at: slot)) : nil
    }

    /// The cell must be of kind `.text` or `.external`.
    @inlinable package func text(at slot: Int) -> String { withBytes(at: slot) { String(decoding: $0, as: UTF8.self) } }

    /// Lends the bytes of a variable-length cell. They stay in place while this row, or a copy of it, is unchanged.
    @inlinable package func withBytes<Result>(
        at slot: Int, _ body: (UnsafeRawBufferPointer) throws -> Result
    ) rethrows -> Result {
        try storage.withBytes(at: slot, body)
    }

    @inlinable package mutating func setNull(at slot: Int) { set(.null, word: 0, at: slot) }

    @inlinable package mutating func setInteger(_ integer: Int64, at slot: Int) {
        set(.integer, word: integer, at: slot)
    }

    @inlinable package mutating func setReal(_ real: Double, at slot: Int) {
        set(.real, word: Int64(bitPattern: real.bitPattern), at: slot)
    }

    @inlinable package mutating func setObject(_ key: ObjectKey?, at slot: Int) {
        set(key == nil ? .null : .object, word: key?.bits ?? 0, at: slot)
    }

    @inlinable package mutating func setText(_ text: String, at slot: Int) {
        var text = text
        text.withUTF8 { setBytes(UnsafeRawBufferPointer($0), kind: .text, at: slot) }
    }

    @inlinable package mutating func setBytes(_ bytes: UnsafeRawBufferPointer, kind: Kind, at slot: Int) {
        prepareToWrite(byteCount: bytes.count)
        storage.append(bytes, kind: kind, at: slot)
    }

    @inlinable @inline(__always) mutating func set(_ kind: Kind, word: Int64, at slot: Int) {
        prepareToWrite(byteCount: 0)
        storage.set(kind, word: word, at: slot)
    }

    @inlinable @inline(__always) mutating func prepareToWrite(byteCount: Int) {
        if Self.alwaysCopies || !isKnownUniquelyReferenced(&storage) || storage.spareBytes < byteCount {
            storage = storage.copy(adding: byteCount)
        }
    }

    #if DEBUG
        /// True under the thread sanitizer. It cannot see reference counts, so it would report a race when a row is
        /// written in place after another context has read and dropped it.
        @usableFromInline static let alwaysCopies: Bool = dlsym(nil, "__tsan_init") != nil
    #else
        /// Release builds do not look for the sanitizer, since that would add a check to every write.
        @inlinable static var alwaysCopies: Bool { false }
    #endif
}

extension Row {
    /// The general way in and out, for code that does not run once per row.
    package subscript(slot: Int) -> Value {
        get {
            switch kind(at: slot) {
            case .null: .null
            case .integer: .integer(integer(at: slot))
            case .real: .real(real(at: slot))
            case .object: .object(ObjectKey(bits: storage.word(at: slot)))
            case .text: .text(text(at: slot))
            case .external: .external(text(at: slot))
            case .bytes: .bytes(withBytes(at: slot) { Data($0) })
            case .decimal: .decimal(withBytes(at: slot) { $0.loadUnaligned(as: Decimal.self) })
            }
        }
        set {
            switch newValue {
            case .null: setNull(at: slot)
            case .integer(let integer): setInteger(integer, at: slot)
            case .real(let real): setReal(real, at: slot)
            case .object(let key): setObject(key, at: slot)
            case .text(let text): setText(text, at: slot)
            case .bytes(let data): data.withUnsafeBytes { setBytes($0, kind: .bytes, at: slot) }
            case .decimal(let decimal): withUnsafeBytes(of: decimal) { setBytes($0, kind: .decimal, at: slot) }
            case .external(var name): name.withUTF8 { setBytes(UnsafeRawBufferPointer($0), kind: .external, at: slot) }
            }
        }
    }

    /// A value whose slot is negative is left out.
    package mutating func set(_ values: [Value], at slots: [Int]) {
        for index in 0..<min(values.count, slots.count) where slots[index] >= 0 {
            switch values[index] {
            case .integer(let integer): setInteger(integer, at: slots[index])
            case .real(let real): setReal(real, at: slots[index])
            case .text(let text): setText(text, at: slots[index])
            case let other: self[slots[index]] = other
            }
        }
    }

    package func hasSameCell(at slot: Int, as other: Row) -> Bool {
        let kind = kind(at: slot)
        guard kind == other.kind(at: slot) else { return false }
        if kind == .decimal { return self[slot] == other[slot] }
        guard kind.isVariable else { return storage.word(at: slot) == other.storage.word(at: slot) }
        return withBytes(at: slot) { own in
            other.withBytes(at: slot) { theirs in
                guard own.count == theirs.count else { return false }
                guard let left = own.baseAddress, let right = theirs.baseAddress else { return true }
                return memcmp(left, right, own.count) == 0
            }
        }
    }

    package func differs(from other: Row) -> Bool { (0..<cellCount).contains { !hasSameCell(at: $0, as: other) } }

    /// The slots whose cells differ from those of another row of the same entity, in order.
    package func changedSlots(since other: Row) -> [Int] {
        storage === other.storage ? [] : (0..<cellCount).filter { !hasSameCell(at: $0, as: other) }
    }
}
