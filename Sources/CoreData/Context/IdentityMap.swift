import OpenCoreDataSchema

/// The one instance of each object in a context, held weakly.
///
/// An open-addressed table on integers, because `Dictionary`'s hashing would cost as much as the rest of a fetch.
/// Objects may die on any thread, so they never remove themselves: dead entries are dropped when the table fills.
struct IdentityMap {
    /// A primary key within its hierarchy, whatever concrete entity a key claims.
    struct Identity: Equatable {
        fileprivate let bits: Int64

        init(_ key: ObjectKey, root: Int) { bits = ObjectKey(entity: root, number: key.number).bits }
    }

    private struct Entry {
        /// 0 marks a free entry; no object has the number 0.
        var bits: Int64 = 0
        weak var object: NSManagedObject?
    }

    private var entries: [Entry] = Array(repeating: Entry(), count: 16)
    private var occupied: Int = 0

    /// An object that is also known by an older or a reserved key is listed once.
    var objects: [NSManagedObject] {
        entries.compactMap { entry in
            entry.object.flatMap { $0.identity.bits == entry.bits && !$0.flags.contains(.gone) ? $0 : nil }
        }
    }

    subscript(identity: Identity) -> NSManagedObject? {
        get {
            let index = index(of: identity.bits)
            return entries[index].bits == 0
                ? nil : entries[index].object.flatMap { $0.flags.contains(.gone) ? nil : $0 }
        }
        set {
            if newValue != nil { reserve(1) }
            let index = index(of: identity.bits)
            if entries[index].bits == 0 {
                guard newValue != nil else { return }
                entries[index].bits = identity.bits
                occupied += 1
            }
            entries[index].object = newValue
        }
    }

    mutating func reserve(_ additional: Int) {
        if (occupied + additional) * 4 > entries.count * 3 { compact(leavingRoomFor: additional) }
    }

    /// Drops the dead entries, and fits the table to the rest.
    mutating func compact(leavingRoomFor additional: Int = 0) {
        let live = entries.indices.filter {
            entries[$0].bits != 0 && entries[$0].object?.flags.contains(.gone) == false
        }
        var capacity = 16
        while capacity < (live.count + additional) * 2 { capacity *= 2 }
        var old = exchange(&entries, with: Array(repeating: Entry(), count: capacity))
        occupied = live.count
        // Copying a weak reference counts it, which moving it need not.
        for position in live {
            let target = index(of: old[position].bits)
            swap(&entries[target], &old[position])
        }
    }

    /// The entry that holds these bits, or the free one where they belong.
    private func index(of bits: Int64) -> Int {
        let mask = entries.count - 1
        var index = UInt64(bitPattern: bits).scattered(within: mask)
        while entries[index].bits != 0, entries[index].bits != bits { index = (index + 1) & mask }
        return index
    }
}

extension NSManagedObject {
    final var identity: IdentityMap.Identity { IdentityMap.Identity(key, root: runtime.entity.root) }
}
