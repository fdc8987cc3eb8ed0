import Foundation

/// The collections in which a to-many's members were last handed to the app.
///
/// The app sees each as a value that never changes. But once the app has let go of one, it is edited in place, so a
/// loop that adds a member and reads the relationship does not copy all members each time.
struct MemberCollections {
    /// Below this size, copying costs no more than editing.
    private static let editingThreshold: Int = 32

    private var foundation: NSObject?
    private var typed: (any TypedSet)?
    /// Whether an edit has invalidated a collection that was handed out. Later reads of a large unordered relationship
    /// then return an `NSMutableSet`, which further edits can update in place.
    private var wasEdited: Bool = false

    static func copy(of members: [NSManagedObject], isOrdered: Bool) -> NSObject {
        isOrdered ? NSOrderedSet(array: members) : NSSet(array: members)
    }

    /// An `NSSet` or an `NSOrderedSet`.
    mutating func foundationValue(of members: inout MemberList, isOrdered: Bool) -> NSObject {
        // If the counts differ, the app has cast the set to `NSMutableSet` and edited it. That is no edit of the members.
        if let foundation, (foundation as? NSSet)?.count ?? members.count == members.count { return foundation }
        let value: NSObject
        if isOrdered {
            members.prepareForIndexing()
            value = OrderedSnapshot(members)
        } else if wasEdited, members.count > Self.editingThreshold {
            value = NSMutableSet(array: members.elements)
        } else {
            value = NSSet(array: members.elements)
        }
        foundation = value
        return value
    }

    mutating func set<Member: NSManagedObject>(of members: MemberList, _ cast: (NSManagedObject) -> Member)
        -> Set<Member>
    {
        if let known = typed as? SetOf<Member> { return known.members }
        let elements = members.elements
        let set = elements.distinctSet(of: Member.self) ?? Set(elements.map(cast))
        typed = SetOf(set)
        return set
    }

    /// Updates or drops the cached collections. Call it before editing the member list: a cached `OrderedSnapshot`
    /// shares that list's storage, so an edit while it is held would copy the list.
    mutating func willSet(_ object: NSManagedObject, isMember: Bool) {
        if typed?.set(object, isMember: isMember) == false { typed = nil }
        guard foundation != nil else { return }
        guard isKnownUniquelyReferenced(&foundation), let set = foundation as? NSMutableSet else {
            return (foundation, wasEdited) = (nil, true)
        }
        if isMember { set.add(object) } else { set.remove(object) }
    }

    mutating func willReorder() { foundation = nil }
}

/// A Swift set of members, whatever their class.
private protocol TypedSet: AnyObject {
    /// False if the object is not of the set's class.
    func set(_ object: NSManagedObject, isMember: Bool) -> Bool
}

private final class SetOf<Member: NSManagedObject>: TypedSet {
    private(set) var members: Set<Member>

    init(_ members: Set<Member>) { self.members = members }

    func set(_ object: NSManagedObject, isMember: Bool) -> Bool {
        guard let member = object as? Member else { return false }
        if isMember { members.insert(member) } else { members.remove(member) }
        return true
    }
}
