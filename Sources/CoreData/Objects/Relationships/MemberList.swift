/// An ordered set of objects, with constant-time appending, look-up and removal.
///
/// A removal leaves a hole. The holes are closed when they are half of the list.
struct MemberList {
    /// Below this size a scan is faster than hashing.
    private static let scanLimit: Int = 16

    private var slots: [NSManagedObject?]
    private var holes: Int = 0
    /// Built on the first look-up in a long list.
    private var positions: PositionTable?

    /// The objects must be distinct.
    init(_ objects: [NSManagedObject] = []) { slots = objects.map(Optional.some) }

    var count: Int { slots.count - holes }

    var isEmpty: Bool { count == 0 }

    var elements: [NSManagedObject] {
        guard !isEmpty else { return [] }
        var elements: [NSManagedObject] = []
        elements.reserveCapacity(count)
        for case let member? in slots { elements.append(member) }
        return elements
    }

    /// Like `elements.compactMap`, without the copy.
    func compactMap<Result>(_ transform: (NSManagedObject) -> Result?) -> [Result] {
        slots.compactMap { $0.flatMap(transform) }
    }

    mutating func contains(_ object: NSManagedObject) -> Bool { slot(of: object) != nil }

    /// False when it was a member already.
    @discardableResult
    mutating func append(_ object: NSManagedObject) -> Bool {
        guard slot(of: object) == nil else { return false }
        positions?.set(slots.count, for: ObjectIdentifier(object))
        slots.append(object)
        return true
    }

    /// False when it was no member.
    @discardableResult
    mutating func remove(_ object: NSManagedObject) -> Bool {
        guard let slot = slot(of: object) else { return false }
        slots[slot] = nil
        holes += 1
        if holes > slots.count / 2 {
            slots.removeAll { $0 == nil }
            (holes, positions) = (0, nil)
        }
        return true
    }

    private mutating func slot(of object: NSManagedObject) -> Int? {
        if positions == nil {
            guard slots.count > Self.scanLimit else { return slots.firstIndex { $0 === object } }
            var built = PositionTable(capacity: slots.count)
            for slot in slots.indices {
                if let member = slots[slot].map(ObjectIdentifier.init) { built.set(slot, for: member) }
            }
            positions = built
        }
        // A hole is never filled, so it shows that the object at this address was removed.
        return positions?.position(of: ObjectIdentifier(object)).flatMap { slots[$0] == nil ? nil : $0 }
    }
}
