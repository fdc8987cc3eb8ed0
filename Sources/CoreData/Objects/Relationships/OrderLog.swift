/// The way back from a list's present order to an earlier one.
///
/// It notes where each member came from, so an edit costs the same however long the list is. Only an edit of the whole
/// list, such as a sort, makes it keep the whole earlier order instead.
struct OrderLog {
    /// Where a member was. It goes back after `predecessor`, since a merge may have shifted the indexes. `index` is
    /// used only if it had no predecessor, or that has left the list.
    struct Place {
        let index: Int
        let predecessor: NSManagedObject?
    }

    /// Each edit, oldest first, with the member's place before it. The place is nil if the edit added the member.
    private var moves: [(member: NSManagedObject, place: Place?)] = []
    private var wholeOrder: [NSManagedObject]?

    init(wholeOrder: [NSManagedObject]? = nil) { self.wholeOrder = wholeOrder }

    var isEmpty: Bool { wholeOrder == nil && moves.isEmpty }

    /// Whether more has happened than additions at the end.
    var hasMoves: Bool { wholeOrder != nil || moves.contains { $0.place != nil } }

    mutating func note(_ member: NSManagedObject, from place: Place?) {
        if wholeOrder == nil { moves.append((member, place)) }
    }

    /// Comes before a change that will not be noted move by move.
    mutating func keepWholeOrder(of current: MemberList) {
        if wholeOrder == nil { (wholeOrder, moves) = (formerOrder(of: current), []) }
    }

    func formerOrder(of current: MemberList) -> [NSManagedObject] {
        if let wholeOrder { return wholeOrder }
        var list = current
        _ = rewind(&list)
        return list.elements
    }

    /// The former indexes of the members that have moved or left, ascending.
    ///
    /// It rewinds the list in place and then puts it back, since a copy would cost as much as the list is long.
    func formerPlaces(in list: inout MemberList) -> [(member: NSManagedObject, index: Int)] {
        if let wholeOrder { return wholeOrder.enumerated().map { ($1, $0) } }
        let wayBack = rewind(&list)
        var seen = MemberList()
        let places = moves.filter { seen.append($0.member) }.compactMap { move in
            list.index(of: move.member).map { (member: move.member, index: $0) }
        }
        for (member, index) in wayBack.reversed() {
            if let index { list.move(member, to: index) } else { list.remove(member) }
        }
        return places.sorted { $0.index < $1.index }
    }

    /// Returns the index that each member had before it was put back.
    private func rewind(_ list: inout MemberList) -> [(member: NSManagedObject, index: Int?)] {
        moves.reversed().map { member, place in
            let index = list.index(of: member)
            list.remove(member)
            if let place {
                list.move(member, to: place.predecessor.flatMap { list.index(of: $0) }.map { $0 + 1 } ?? place.index)
            }
            return (member, index)
        }
    }
}
