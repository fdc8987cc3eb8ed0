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
    /// Whether an edit has come between two reads. Foundation can edit only a mutable set, so the next one is.
    private var wasEdited: Bool = false

    static func copy(of members: [NSManagedObject], isOrdered: Bool) -> NSObject {
        isOrdered ? NSOrderedSet(array: members) : NSSet(array: members)
    }

    /// An `NSSet` or an `NSOrderedSet`.
    mutating func foundationValue(of members: inout MemberList, isOrdered: Bool) -> NSObject {
        if let foundation { return foundation }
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

    /// Comes before the list is edited, which would otherwise be copied for the snapshot that shares it.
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
