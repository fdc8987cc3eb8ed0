/// An ordered set of objects, with constant-time appending, look-up and removal.
///
/// A removal leaves a hole. The holes are closed when they are half of the list.
struct MemberList {
    /// Below this size a scan is faster than hashing.
    private static let scanLimit: Int = 16

    private var slots: [NSManagedObject?]
    private var holes: Int = 0
    /// Built on the first look-up in a long list.
    private var positions: [ObjectIdentifier: Int]?

    /// The objects must be distinct.
    init(_ objects: [NSManagedObject] = []) { slots = objects }

    var count: Int { slots.count - holes }

    var isEmpty: Bool { count == 0 }

    var elements: [NSManagedObject] { slots.compactMap { $0 } }

    mutating func contains(_ object: NSManagedObject) -> Bool { slot(of: object) != nil }

    /// False when it was a member already.
    @discardableResult
    mutating func append(_ object: NSManagedObject) -> Bool {
        guard slot(of: object) == nil else { return false }
        positions?[ObjectIdentifier(object)] = slots.count
        slots.append(object)
        return true
    }

    /// False when it was no member.
    @discardableResult
    mutating func remove(_ object: NSManagedObject) -> Bool {
        guard let slot = slot(of: object) else { return false }
        slots[slot] = nil
        positions?[ObjectIdentifier(object)] = nil
        holes += 1
        if holes > slots.count / 2 { self = MemberList(elements) }
        return true
    }

    private mutating func slot(of object: NSManagedObject) -> Int? {
        if positions == nil {
            guard slots.count > Self.scanLimit else { return slots.firstIndex { $0 === object } }
            var built = [ObjectIdentifier: Int](minimumCapacity: slots.count)
            for case (let slot, let member?) in slots.enumerated() { built[ObjectIdentifier(member)] = slot }
            positions = built
        }
        return positions?[ObjectIdentifier(object)]
    }

}
