import Foundation
import OpenCoreDataSchema

/// What `mutableOrderedSetValue(forKey:)` returns. It has no members of its own: it reads and edits the relationship.
final class OrderedRelationshipSet: NSMutableOrderedSet {
    private final class Members: OrderedMembers {
        let owner: NSManagedObject
        let relationship: Property

        init(of owner: NSManagedObject, in relationship: Property) {
            (self.owner, self.relationship) = (owner, relationship)
        }

        /// Asked for each time, since a refresh drops it.
        private var toMany: ToMany {
            owner.fireFault()
            return owner.loadedToMany(for: relationship)
        }

        var count: Int { toMany.count }

        var elements: [NSManagedObject] { toMany.elements }

        func member(at index: Int) -> NSManagedObject { toMany.member(at: index) }

        func index(of member: NSManagedObject) -> Int? { toMany.index(of: member) }
    }

    private let members: Members

    private var owner: NSManagedObject { members.owner }
    private var relationship: Property { members.relationship }

    init(owner: NSManagedObject, relationship: Property) {
        members = Members(of: owner, in: relationship)
        super.init(capacity: 0)
        MemberArray(members).install(in: self)
    }

    required init(arrayLiteral elements: Any...) {
        fatalError("Get a relationship's ordered set from mutableOrderedSetValue(forKey:).")
    }

    required init?(coder: NSCoder) { nil }

    override var count: Int { members.count }

    override func contains(_ object: Any) -> Bool { index(of: object) != NSNotFound }

    // MARK: Adding

    override func add(_ object: Any) { addObjects(from: [object]) }

    override func add(_ objects: UnsafePointer<AnyObject>?, count: Int) {
        addObjects(from: Array(UnsafeBufferPointer(start: objects, count: count)))
    }

    override func addObjects(from array: [Any]) {
        edit { for member in checked(array) { owner.addMember(member, to: relationship) } }
    }

    override func union(_ other: NSOrderedSet) { addObjects(from: other.array) }

    override func unionSet(_ other: Set<AnyHashable>) { addObjects(from: other.map(\.base)) }

    override func insert(_ object: Any, at index: Int) { insert([object], at: IndexSet(integer: index)) }

    /// As in any ordered set, an object that is a member already stays where it is.
    override func insert(_ objects: [Any], at indexes: IndexSet) {
        precondition(indexes.count == objects.count, "Each index needs one object.")
        edit {
            for (member, index) in zip(checked(objects), indexes) where !contains(member) { place(member, at: index) }
        }
    }

    // MARK: Removing

    override func remove(_ object: Any) { removeObjects(in: [object]) }

    override func removeObjects(in array: [Any]) {
        edit { for case let member as NSManagedObject in array { owner.removeMember(member, from: relationship) } }
    }

    override func removeObject(at index: Int) { remove(members.member(at: index)) }

    override func removeObjects(at indexes: IndexSet) { removeObjects(in: indexes.map(members.member)) }

    override func removeObjects(in range: NSRange) { removeObjects(at: IndexSet(range.lowerBound..<range.upperBound)) }

    override func removeAllObjects() { removeObjects(in: members.elements) }

    override func minus(_ other: NSOrderedSet) { removeObjects(in: other.array) }

    override func minusSet(_ other: Set<AnyHashable>) { removeObjects(in: other.map(\.base)) }

    override func intersect(_ other: NSOrderedSet) {
        removeObjects(in: members.elements.filter { !other.contains($0) })
    }

    override func intersectSet(_ other: Set<AnyHashable>) {
        removeObjects(in: members.elements.filter { !other.contains($0) })
    }

    // MARK: Replacing

    override subscript(index: Int) -> Any {
        get { object(at: index) }
        set { setObject(newValue, at: index) }
    }

    override func setObject(_ object: Any, at index: Int) {
        if index == count { insert(object, at: index) } else { replaceObject(at: index, with: object) }
    }

    override func replaceObject(at index: Int, with object: Any) {
        replaceObjects(at: IndexSet(integer: index), with: [object])
    }

    override func replaceObjects(at indexes: IndexSet, with objects: [Any]) {
        precondition(indexes.count == objects.count, "Each index needs one object.")
        let (old, new) = (indexes.map(members.member), checked(objects))
        // A replacement that is a member already would be there twice, and keeps the first of its two places.
        guard !new.contains(where: contains), Set(new).count == new.count else {
            return rearrange { for (index, member) in zip(indexes, new) { $0[index] = member } }
        }
        edit {
            for (index, (old, new)) in zip(indexes, zip(old, new)) {
                owner.removeMember(old, from: relationship)
                place(new, at: index)
            }
        }
    }

    override func replaceObjects(in range: NSRange, with objects: UnsafePointer<AnyObject>!, count: Int) {
        let new = checked(Array(UnsafeBufferPointer(start: objects, count: count)))
        rearrange { $0.replaceSubrange(range.lowerBound..<range.upperBound, with: new) }
    }

    // MARK: Moving

    override func exchangeObject(at first: Int, withObjectAt second: Int) {
        let (low, high) = (Swift.min(first, second), Swift.max(first, second))
        let (earlier, later) = (members.member(at: low), members.member(at: high))
        edit {
            owner.moveMember(later, to: low, in: relationship)
            owner.moveMember(earlier, to: high, in: relationship)
        }
    }

    override func moveObjects(at indexes: IndexSet, to index: Int) {
        let moved = indexes.map(members.member)
        precondition((0...count - moved.count).contains(index), "The index \(index) is beyond the other members.")
        edit {
            // They first get out of the way, since the index counts among the others.
            for member in moved where moved.count > 1 { owner.moveMember(member, to: .max, in: relationship) }
            for (offset, member) in moved.enumerated() {
                owner.moveMember(member, to: index + offset, in: relationship)
            }
        }
    }

    override func sortRange(
        _ range: NSRange, options: NSSortOptions = [], usingComparator comparator: (Any, Any) -> ComparisonResult
    ) {
        rearrange { $0[range.lowerBound..<range.upperBound].sort { comparator($0, $1) == .orderedAscending } }
    }

    // MARK: Steps

    private func checked(_ objects: [Any]) -> [NSManagedObject] { objects.map { owner.member($0, of: relationship) } }

    private func place(_ member: NSManagedObject, at index: Int) {
        precondition((0...count).contains(index), "The index \(index) is beyond the relationship's \(count) members.")
        owner.addMember(member, to: relationship)
        owner.moveMember(member, to: index, in: relationship)
    }

    private func rearrange(_ change: (inout [NSManagedObject]) -> Void) {
        var elements = members.elements
        change(&elements)
        edit { owner.setMembers(elements, of: relationship) }
    }

    private func edit(_ change: () -> Void) {
        change()
        owner.didFinishChange()
    }
}
