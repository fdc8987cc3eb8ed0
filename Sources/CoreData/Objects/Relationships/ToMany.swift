import Foundation

/// One side of a to-many relationship: its members if they are loaded, and how they differ from the saved ones.
///
/// Additions and removals are recorded without loading the other members. An object is in at most one of the two
/// lists, so an edit and its opposite cancel out. Nothing here touches the inverse.
final class ToMany {
    let isOrdered: Bool
    /// Nil until loaded.
    private(set) var members: MemberList?
    private var added: MemberList = MemberList()
    private var removed: MemberList = MemberList()
    /// The way back to the saved members. While it is empty, undoing `added` and `removed` is enough to get them.
    private var log: OrderLog = OrderLog()
    /// False while the order is certain to be the saved one, with the additions last.
    private var mayBeReordered: Bool = false
    private var collections: MemberCollections = MemberCollections()
    /// The count of the graph's `DepartureLog` when the members were last cleared of objects that are gone.
    private var departureCount: Int = 0

    init(isOrdered: Bool) { self.isOrdered = isOrdered }

    // MARK: The members

    var isLoaded: Bool { members != nil }

    var count: Int { members?.count ?? 0 }

    var elements: [NSManagedObject] { members?.elements ?? [] }

    /// Nil until the members are loaded.
    func contains(_ object: NSManagedObject) -> Bool? { members?.contains(object) }

    func index(of object: NSManagedObject) -> Int? { members?.index(of: object) }

    func member(at index: Int) -> NSManagedObject { withMembers { $0.member(at: index) } }

    func place(of object: NSManagedObject) -> OrderLog.Place? {
        index(of: object).map { OrderLog.Place(index: $0, predecessor: $0 > 0 ? member(at: $0 - 1) : nil) }
    }

    func formerPlaces(undoing log: OrderLog) -> [(member: NSManagedObject, index: Int)] {
        collections.willReorder()
        return withMembers(log.formerPlaces)
    }

    /// The members for key-value coding, in a collection that later edits leave as it is.
    var publicValue: NSObject { withMembers { collections.foundationValue(of: &$0, isOrdered: isOrdered) } }

    func typedSet<Member: NSManagedObject>(_ cast: (NSManagedObject) -> Member) -> Set<Member> {
        collections.set(of: members ?? MemberList(), cast)
    }

    // MARK: The unsaved edits

    var isChanged: Bool { !added.isEmpty || !removed.isEmpty || newOrder != nil }

    /// Unlike `isChanged` it takes constant time, but it is also true of moves that cancel out.
    var mayBeChanged: Bool { !added.isEmpty || !removed.isEmpty || mayBeReordered }

    /// In the order that they have among the members.
    var additions: [NSManagedObject] {
        mayBeReordered && isLoaded && added.count > 1 ? elements.filter { added.contains($0) } : added.elements
    }

    var removals: [NSManagedObject] { removed.elements }

    /// The whole order, when the saved one with `additions` at its end does not give it. A change of order among new
    /// members alone does not count, so that it need not overrule another writer's order of the saved ones.
    var newOrder: [NSManagedObject]? {
        guard mayBeReordered, let current = members?.elements else { return nil }
        let expected = applyingEdits(to: committedMembers)
        return expected.withoutGone.elementsEqual(current.withoutGone, by: ===) ? nil : current
    }

    var committedMembers: [NSManagedObject] {
        guard log.isEmpty else { return log.formerOrder(of: members ?? MemberList()).withoutGone }
        return (elements.filter { !added.contains($0) } + removals).withoutGone
    }

    /// Whether the object's addition or removal is waiting to be saved.
    func hasEdit(of object: NSManagedObject) -> Bool { added.contains(object) || removed.contains(object) }

    func commit() { (added, removed, log, mayBeReordered) = (MemberList(), MemberList(), OrderLog(), false) }

    func rollBack() {
        if isLoaded { replace(with: committedMembers) }
        commit()
    }

    // MARK: Loading

    func load(_ stored: [NSManagedObject]) {
        guard !added.isEmpty || !removed.isEmpty else { return replace(with: stored) }
        log = OrderLog(wholeOrder: stored)
        replace(with: applyingEdits(to: stored))
    }

    /// Drops the record of an addition or a removal. Members that are loaded must be unloaded with it.
    func forgetEdit(of object: NSManagedObject) {
        added.remove(object)
        removed.remove(object)
    }

    /// Forgets the loaded members. An unsaved order cannot wait for the next read, so for that `reload` is called, and
    /// the order is put on the new members.
    func unload(forgettingEditOf object: NSManagedObject? = nil, reload: () -> Void) {
        let order = newOrder
        added = MemberList(additions)
        object.map(forgetEdit)
        (members, collections, log, mayBeReordered) = (nil, MemberCollections(), OrderLog(), false)
        guard let order else { return }
        reload()
        var merged = MemberList(order.filter { contains($0) != false })
        for member in elements { merged.append(member) }
        reorder(merged.elements)
    }

    /// Drops the members whose deletion was saved, and which no inverse has removed.
    func dropGoneMembers(listedIn departures: DepartureLog) {
        guard departureCount != departures.count, isLoaded else { return }
        let suspects =
            departures.departures(since: departureCount)?.compactMap { members?.member(identifiedBy: $0) } ?? elements
        departureCount = departures.count
        guard suspects.contains(where: \.state.isGone) else { return }
        if !log.isEmpty { keepWholeOrder() }
        replace(with: elements.withoutGone)
    }

    // MARK: Editing

    /// The change is recorded even when the members have it already, since they may be older than the other side.
    func add(_ object: NSManagedObject) {
        collections.willSet(object, isMember: true)
        let (isAppended, isReturning) = (members?.append(object), removed.remove(object))
        if !isReturning { added.append(object) }
        guard isOrdered, let isAppended else { return }
        if isAppended { log.note(object, from: nil) }
        // A member that comes back is at the end now, which need not be where it was saved.
        if isReturning || !isAppended { mayBeReordered = true }
    }

    /// Recorded like an addition. An ordered relationship must be loaded.
    func remove(_ object: NSManagedObject) {
        collections.willSet(object, isMember: false)
        if isOrdered, let place = place(of: object) { log.note(object, from: place) }
        members?.remove(object)
        if !added.remove(object) { removed.append(object) }
    }

    func move(_ member: NSManagedObject, to index: Int) {
        collections.willReorder()
        guard let place = place(of: member) else { return }
        log.note(member, from: place)
        members?.move(member, to: index)
        mayBeReordered = true
    }

    /// The order must hold exactly the loaded members.
    func reorder(_ order: [NSManagedObject]) {
        keepWholeOrder()
        replace(with: order)
        mayBeReordered = true
    }

    /// Puts the members back in their saved order, with the additions last.
    func restoreOrder() {
        if newOrder != nil { reorder(applyingEdits(to: committedMembers).withoutGone) }
    }

    private func keepWholeOrder() { log = OrderLog(wholeOrder: committedMembers) }

    private func applyingEdits(to saved: [NSManagedObject]) -> [NSManagedObject] {
        saved.filter { !hasEdit(of: $0) } + additions
    }

    private func replace(with objects: [NSManagedObject]) {
        (members, collections) = (MemberList(objects), MemberCollections())
    }

    /// Members that could not be loaded count as none.
    private func withMembers<Result>(_ body: (inout MemberList) -> Result) -> Result {
        let wasLoaded = isLoaded
        var list = members.take() ?? MemberList()
        defer { if wasLoaded { members = list } }
        return body(&list)
    }
}

extension [NSManagedObject] {
    fileprivate var withoutGone: [NSManagedObject] { filter { !$0.state.isGone } }
}
