import Foundation

/// One side of a to-many relationship. It records additions and removals without loading the other members.
final class ToMany {
    let isOrdered: Bool
    /// Nil until loaded.
    var members: MemberList?
    /// The difference from the saved members.
    private(set) var added: MemberList = MemberList()
    private(set) var removed: MemberList = MemberList()
    /// The saved order, kept from the first change that is more than an addition at the end.
    private var committedOrder: [NSManagedObject]?
    /// The members as the collection that was last asked for.
    private var cachedValue: Any?
    /// The ordered set that was handed out for editing.
    var mirror: OrderedRelationshipSet?
    /// The context's `deletionCount` when the members were last cleared of objects that are gone.
    private var deletionCount: Int = 0

    init(isOrdered: Bool) { self.isOrdered = isOrdered }

    var isChanged: Bool { !added.isEmpty || !removed.isEmpty || newOrder != nil }

    var elements: [NSManagedObject] { members?.elements ?? [] }

    /// The whole order, when the saved one with `added` at its end does not give it.
    var newOrder: [NSManagedObject]? {
        guard let committedOrder, let current = members?.elements else { return nil }
        let expected = committedOrder.filter { !removed.contains($0) } + added.elements
        return expected.elementsEqual(current, by: ===) ? nil : current
    }

    var committedMembers: [NSManagedObject] {
        committedOrder ?? elements.filter { !added.contains($0) } + removed.elements
    }

    /// An immutable copy for key-value coding, shared until the next change.
    var publicValue: NSObject {
        let value =
            cachedValue.flatMap { type(of: $0) is AnyClass ? $0 as? NSObject : nil }
            ?? Self.publicValue(of: elements, isOrdered: isOrdered)
        cachedValue = value
        return value
    }

    /// The members as a Swift set, shared until the next change.
    func typedSet<Member: NSManagedObject>(_ cast: (NSManagedObject) -> Member) -> Set<Member> {
        if let cachedValue, type(of: cachedValue) == Set<Member>.self, let set = cachedValue as? Set<Member> {
            return set
        }
        let set = elements.distinctSet(of: Member.self) ?? Set(elements.map(cast))
        cachedValue = set
        return set
    }

    static func publicValue(of members: [NSManagedObject], isOrdered: Bool) -> NSObject {
        isOrdered ? NSOrderedSet(array: members) : NSSet(array: members)
    }

    func load(_ stored: [NSManagedObject]) {
        guard !added.isEmpty || !removed.isEmpty else { return replace(with: stored) }
        if isOrdered, !removed.isEmpty { committedOrder = stored }
        replace(with: stored.filter { !removed.contains($0) && !added.contains($0) } + added.elements)
    }

    /// Forgets the loaded members. An unsaved order cannot wait, so `reload` is called to put it on the new ones.
    func unload(reload: () -> Void) {
        let order = newOrder
        (members, cachedValue, committedOrder) = (nil, nil, nil)
        guard let order else { return }
        reload()
        var merged = MemberList(order.filter { members?.contains($0) != false })
        for member in elements { merged.append(member) }
        reorder(merged.elements)
    }

    /// The change is recorded even when the members have it already, since they may be older than the other side.
    func add(_ object: NSManagedObject) {
        members?.append(object)
        cachedValue = nil
        mirror?.relationshipDidAppend(object)
        if !removed.remove(object) { added.append(object) }
    }

    /// Recorded like an addition. An ordered relationship must be loaded.
    func remove(_ object: NSManagedObject) {
        keepOrder()
        members?.remove(object)
        cachedValue = nil
        // Removing from the copy takes a scan, which is wasted when nobody else holds it.
        if isKnownUniquelyReferenced(&mirror) { mirror = nil }
        mirror?.relationshipDidRemove(object)
        if !added.remove(object) { removed.append(object) }
    }

    /// The order must hold exactly the loaded members.
    func reorder(_ order: [NSManagedObject]) {
        keepOrder()
        replace(with: order)
    }

    /// Drops the members whose deletion was saved, which no inverse has removed.
    func dropGoneMembers(deletionCount current: Int) {
        guard deletionCount != current, members != nil else { return }
        deletionCount = current
        let kept = elements.filter { !$0.flags.contains(.gone) }
        if kept.count != members?.count { replace(with: kept) }
    }

    func commit() {
        (added, removed, committedOrder) = (MemberList(), MemberList(), nil)
    }

    func rollBack() {
        if members != nil { replace(with: committedMembers) }
        commit()
    }

    private func keepOrder() {
        if isOrdered, committedOrder == nil { committedOrder = committedMembers }
    }

    private func replace(with objects: [NSManagedObject]) {
        members = MemberList(objects)
        cachedValue = nil
        mirror?.relationshipDidChange(to: objects)
    }
}
