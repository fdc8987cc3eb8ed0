import OpenCoreDataStorage

/// Where objects are in an array, by their addresses. It does not hold them.
///
/// Open-addressed like `KeyMap`, and for the same reason. Nothing is ever removed, so an owner that takes objects
/// out of its array has to check each answer.
struct PositionTable {
    private struct Entry {
        /// 0 marks a free entry.
        var address: UInt = 0
        var position: Int = 0
    }

    private var entries: [Entry]
    private var count: Int = 0

    init(capacity: Int = 0) {
        var size = 16
        while size < capacity * 2 { size *= 2 }
        entries = Array(repeating: Entry(), count: size)
    }

    func position(of object: ObjectIdentifier) -> Int? {
        let entry = entries[index(of: UInt(bitPattern: object))]
        return entry.address == 0 ? nil : entry.position
    }

    mutating func set(_ position: Int, for object: ObjectIdentifier) {
        if count * 4 >= entries.count * 3 { grow() }
        let address = UInt(bitPattern: object)
        let index = index(of: address)
        if entries[index].address == 0 { count += 1 }
        entries[index] = Entry(address: address, position: position)
    }

    private mutating func grow() {
        let old = entries
        entries = Array(repeating: Entry(), count: old.count * 2)
        for entry in old where entry.address != 0 { entries[index(of: entry.address)] = entry }
    }

    /// The entry that holds this address, or the free one where it belongs.
    private func index(of address: UInt) -> Int {
        let mask = entries.count - 1
        var index = UInt64(address).scattered(within: mask)
        while entries[index].address != 0, entries[index].address != address { index = (index + 1) & mask }
        return index
    }
}
