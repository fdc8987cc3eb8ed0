/// An ordered set of objects. Appending, finding and removing take O(1), and working with indexes O(log n).
///
/// Objects sit in slots, in the order in which they were added. A removal leaves a hole, and the holes are closed when
/// they are half of the slots. The two tables that make it fast are built on first need, so a list that is only
/// filled and read is a plain array. That is why some questions are `mutating`.
struct MemberList {
    /// Below this size a scan is faster than hashing.
    private static let scanLimit: Int = 16

    private var slots: [NSManagedObject?]
    private var holes: Int = 0
    /// The slot of each object.
    private var positions: PositionTable?
    /// The order of the slots. Without it, they are in order.
    private var tree: OrderTree?

    /// The objects must be distinct.
    init(_ objects: [NSManagedObject] = []) { slots = objects.map(Optional.some) }

    var count: Int { slots.count - holes }

    var isEmpty: Bool { count == 0 }

    var elements: [NSManagedObject] {
        guard !isEmpty else { return [] }
        if let tree { return tree.slots.compactMap { slots[$0] } }
        var elements: [NSManagedObject] = []
        elements.reserveCapacity(count)
        for case let member? in slots { elements.append(member) }
        return elements
    }

    mutating func contains(_ object: NSManagedObject) -> Bool { slot(of: ObjectIdentifier(object)) != nil }

    mutating func member(identifiedBy identifier: ObjectIdentifier) -> NSManagedObject? {
        slot(of: identifier).flatMap { slots[$0] }
    }

    /// False when it was a member already.
    @discardableResult
    mutating func append(_ object: NSManagedObject) -> Bool {
        guard !contains(object) else { return false }
        tree?.insertSlot(at: slots.count - holes)
        fillNextSlot(with: object)
        return true
    }

    /// False when it was no member.
    @discardableResult
    mutating func remove(_ object: NSManagedObject) -> Bool {
        guard let slot = slot(of: ObjectIdentifier(object)) else { return false }
        slots[slot] = nil
        tree?.remove(slot)
        holes += 1
        if holes > slots.count / 2 { self = MemberList(elements) }
        return true
    }

    // MARK: Indexes

    mutating func index(of object: NSManagedObject) -> Int? {
        guard let slot = slot(of: ObjectIdentifier(object)) else { return nil }
        prepareForIndexing()
        return tree?.index(of: slot) ?? slot
    }

    mutating func member(at index: Int) -> NSManagedObject {
        prepareForIndexing()
        guard (0..<count).contains(index), let member = slots[tree?.slot(at: index) ?? index] else {
            fatalError("The index \(index) is beyond the \(count) members of the relationship.")
        }
        return member
    }

    /// Puts the object at an index, whether or not it was a member. An index beyond the end means the end.
    mutating func move(_ object: NSManagedObject, to index: Int) {
        remove(object)
        guard index < count else {
            append(object)
            return
        }
        buildTree()
        tree?.insertSlot(at: index)
        fillNextSlot(with: object)
    }

    /// Call it before making a copy that will be asked for indexes, or each copy builds the tree again.
    mutating func prepareForIndexing() {
        if holes > 0 { buildTree() }
    }

    private mutating func buildTree() {
        if tree == nil { tree = OrderTree(presence: slots.map { $0 != nil }) }
    }

    private mutating func fillNextSlot(with object: NSManagedObject) {
        positions?.set(slots.count, for: ObjectIdentifier(object))
        slots.append(object)
    }

    private mutating func slot(of identifier: ObjectIdentifier) -> Int? {
        if positions == nil {
            guard slots.count > Self.scanLimit else {
                return slots.firstIndex { $0.map(ObjectIdentifier.init) == identifier }
            }
            var built = PositionTable(capacity: slots.count)
            for slot in slots.indices {
                if let member = slots[slot].map(ObjectIdentifier.init) { built.set(slot, for: member) }
            }
            positions = built
        }
        // A hole is never filled, so it shows that the object at this address was removed.
        return positions?.position(of: identifier).flatMap { slots[$0] == nil ? nil : $0 }
    }
}
