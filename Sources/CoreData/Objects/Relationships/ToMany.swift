import Foundation

/// One side of a to-many relationship. It records additions and removals without loading the other members.
final class ToMany {
    let isOrdered: Bool
    /// Nil until loaded.
    var members: MemberList?
    /// The difference from the saved members.
    private(set) var added: MemberList = MemberList()
    private(set) var removed: MemberList = MemberList()
    /// The saved members in their order. Nil while undoing `added` and `removed` is enough to get them.
    private var committed: [NSManagedObject]?
    /// The members as the collection that was last asked for.
    private var cachedValue: Any?
    /// The ordered set that was handed out for editing.
    var mirror: OrderedRelationshipSet?
    /// The context's `deletionCount` when the members were last cleared of objects that are gone.
    private var deletionCount: Int = 0

    init(isOrdered: Bool) { self.isOrdered = isOrdered }

    var isChanged: Bool { !added.isEmpty || !removed.isEmpty || newOrder != nil }

    /// `mirror`, if the app still has it.
    var heldMirror: OrderedRelationshipSet? { isKnownUniquelyReferenced(&mirror) ? nil : mirror }

    var elements: [NSManagedObject] { members?.elements ?? [] }

    /// The whole order, when the saved one with `added` at its end does not give it.
    var newOrder: [NSManagedObject]? {
        guard isOrdered, let committed, let current = members?.elements else { return nil }
        return applyingEdits(to: committed).withoutGone.elementsEqual(current.withoutGone, by: ===) ? nil : current
    }

    var committedMembers: [NSManagedObject] {
        (committed ?? elements.filter { !added.contains($0) } + removed.elements).withoutGone
    }

    /// Whether the object's addition or removal is waiting to be saved.
    func hasEdit(of object: NSManagedObject) -> Bool { added.contains(object) || removed.contains(object) }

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
        committed = stored
        replace(with: applyingEdits(to: stored))
    }

    /// Drops the record of an addition or a removal. Members that are loaded must be unloaded with it.
    func forgetEdit(of object: NSManagedObject) {
        added.remove(object)
        removed.remove(object)
    }

    /// Forgets the loaded members. An unsaved order and an ordered set that the app holds cannot wait for the next
    /// read, so for those `reload` is called.
    func unload(forgettingEditOf object: NSManagedObject? = nil, reload: () -> Void) {
        let order = newOrder
        object.map(forgetEdit)
        (members, cachedValue, committed) = (nil, nil, nil)
        if order != nil || heldMirror != nil { reload() }
        guard let order else { return }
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
        // A change of order among new members alone need not overrule another writer's order of the saved ones.
        if !added.isEmpty { added = MemberList(order.filter { added.contains($0) }) }
        replace(with: order)
    }

    /// Puts the members back in their saved order, with the additions last.
    func restoreOrder() {
        if let committed, newOrder != nil { replace(with: applyingEdits(to: committed).withoutGone) }
    }

    /// Drops the members whose deletion was saved, which no inverse has removed.
    func dropGoneMembers(deletionCount current: Int) {
        guard deletionCount != current, members != nil else { return }
        deletionCount = current
        let kept = elements.withoutGone
        if kept.count != members?.count { replace(with: kept) }
    }

    func commit() {
        (added, removed, committed) = (MemberList(), MemberList(), nil)
    }

    func rollBack() {
        if members != nil { replace(with: committedMembers) }
        commit()
    }

    private func keepOrder() {
        if isOrdered, committed == nil { committed = committedMembers }
    }

    private func applyingEdits(to saved: [NSManagedObject]) -> [NSManagedObject] {
        saved.filter { !hasEdit(of: $0) } + added.elements
    }

    private func replace(with objects: [NSManagedObject]) {
        members = MemberList(objects)
        cachedValue = nil
        mirror?.relationshipDidChange(to: objects)
    }
}

extension [NSManagedObject] {
    fileprivate var withoutGone: [NSManagedObject] { filter { !$0.flags.contains(.gone) } }
}
