import OpenCoreDataSchema

/// A dictionary of object keys for work that runs once per row, where `Dictionary`'s hashing would cost as much as the
/// rest together.
///
/// Open-addressed. Consecutive keys start at consecutive entries, so a run of rows walks through memory in order; keys
/// that collide part at once, by steps of different lengths.
@frozen @usableFromInline package struct KeyMap<Value> {
    @frozen @usableFromInline struct Entry {
        /// No key has these bits.
        @inlinable static var free: Int64 { .min }

        @usableFromInline var bits: Int64
        /// A removal leaves the bits, so that searches go on past them.
        @usableFromInline var value: Value?

        @inlinable init(bits: Int64 = free, value: Value? = nil) { (self.bits, self.value) = (bits, value) }
    }

    @usableFromInline var entries: [Entry] = []
    /// The entries that are not free.
    @usableFromInline var occupied: Int = 0
    @usableFromInline package var count: Int = 0

    @inlinable package init() {}

    @inlinable package var isEmpty: Bool { count == 0 }

    @inlinable package subscript(key: ObjectKey) -> Value? {
        get { isEmpty ? nil : entries[index(of: key.bits)].value }
        set {
            if let newValue { insert(newValue, forKey: key, replacing: true) } else { removeValue(forKey: key) }
        }
    }

    /// Looks up by primary key alone. Use it only where all keys are of one entity hierarchy.
    @inlinable package subscript(number: Int64) -> Value? {
        get { self[ObjectKey(entity: 0, number: number)] }
        set { self[ObjectKey(entity: 0, number: number)] = newValue }
    }

    /// False when the key had a value already, which stays unless it is to be replaced.
    @inlinable @discardableResult
    package mutating func insert(_ value: Value, forKey key: ObjectKey, replacing: Bool = false) -> Bool {
        reserve(1)
        let index = index(of: key.bits)
        let (isNew, isFree) = (entries[index].value == nil, entries[index].bits == Entry.free)
        if isNew || replacing { entries[index] = Entry(bits: key.bits, value: value) }
        if isFree { occupied += 1 }
        if isNew { count += 1 }
        return isNew
    }

    @inlinable @discardableResult
    package mutating func removeValue(forKey key: ObjectKey, if test: (Value) -> Bool = { _ in true }) -> Value? {
        guard !isEmpty else { return nil }
        let index = index(of: key.bits)
        guard let value = entries[index].value, test(value) else { return nil }
        entries[index].value = nil
        count -= 1
        return value
    }

    /// In no order.
    @inlinable package func compactMap<Result>(_ transform: (ObjectKey, Value) -> Result?) -> [Result] {
        guard !isEmpty else { return [] }
        return entries.compactMap { entry in entry.value.flatMap { transform(ObjectKey(bits: entry.bits), $0) } }
    }

    @inlinable package mutating func reserve(_ additional: Int) {
        if (occupied + additional) * 4 > entries.count * 3 { compact(leavingRoomFor: additional) }
    }

    /// Rebuilds the table without the tombstones that removals have left, at a size that fits the remaining entries.
    @inlinable package mutating func compact(leavingRoomFor additional: Int = 0) {
        var capacity = 8
        while capacity * 5 < (count + additional) * 8 { capacity *= 2 }
        let old = exchange(&entries, with: Array(repeating: Entry(), count: capacity))
        occupied = count
        guard !isEmpty else { return }
        for entry in old where entry.value != nil { entries[index(of: entry.bits)] = entry }
    }

    /// The entry that holds these bits, or the free one where they belong.
    @inlinable @inline(__always) func index(of bits: Int64) -> Int {
        let mask = entries.count - 1
        let family = ObjectKey(bits: bits).family
        var index = (Int(truncatingIfNeeded: bits &>> 16) &+ family.scattered(within: mask)) & mask
        while entries[index].bits != bits, entries[index].bits != Entry.free {
            index = (index &+ (UInt64(bitPattern: bits).scattered(within: mask) | 1)) & mask
        }
        return index
    }
}

extension KeyMap.Entry: Sendable where Value: Sendable {}
extension KeyMap: Sendable where Value: Sendable {}

extension ObjectKey {
    /// The bits that tell its entity and its store, or that it is temporary.
    @inlinable var family: UInt64 { UInt64(bitPattern: bits) & 0xFF00_0000_0000_FFFF }

    /// Whether both are of one entity and one store.
    @inlinable package func isLike(_ other: ObjectKey) -> Bool { family == other.family }
}

extension UInt64 {
    /// A place in a table whose size is a power of two, and `mask + 1`. Neighbouring numbers land far apart.
    @inlinable package func scattered(within mask: Int) -> Int {
        Int(truncatingIfNeeded: (self &* 0x9E37_79B9_7F4A_7C15) &>> UInt64(mask.leadingZeroBitCount))
    }
}
