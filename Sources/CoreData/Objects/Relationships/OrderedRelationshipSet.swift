import Foundation
import OpenCoreDataSchema

/// What `mutableOrderedSetValue(forKey:)` returns.
///
/// Foundation's ordered set reads its own storage in members that cannot be overridden, such as `array`. So this set
/// holds a copy of the members: its `ToMany` keeps the copy current, and each edit is passed on to the relationship.
final class OrderedRelationshipSet: NSMutableOrderedSet {
    // The `ToMany` holds this set, so the way back is weak, and an owner that was released is looked up again.
    private weak var owner: NSManagedObject?
    private weak var context: NSManagedObjectContext?
    private let ownerID: NSManagedObjectID
    private let relationship: Property
    /// While true, the overrides only change the copy.
    private var isCopying: Bool = false

    private init(owner: NSManagedObject, relationship: Property) {
        self.owner = owner
        context = owner.context
        ownerID = owner.objectID
        self.relationship = relationship
        super.init(capacity: 0)
    }

    required init(arrayLiteral elements: Any...) {
        fatalError("Get a relationship's ordered set from mutableOrderedSetValue(forKey:).")
    }

    required init?(coder: NSCoder) { nil }

    /// Filling the copy takes a pass over the members, so the relationship's last set is used again.
    static func of(_ owner: NSManagedObject, _ relationship: Property) -> OrderedRelationshipSet {
        owner.fireFault()
        owner.willRead(relationship)
        let set =
            owner.loadedToMany(for: relationship).mirror
            ?? OrderedRelationshipSet(owner: owner, relationship: relationship)
        set.attach()
        return set
    }

    // MARK: Following the relationship

    func relationshipDidAppend(_ member: NSManagedObject) { copying { super.add(member) } }

    func relationshipDidRemove(_ member: NSManagedObject) { copying { super.remove(member) } }

    func relationshipDidChange(to members: [NSManagedObject]) {
        copying {
            super.removeAllObjects()
            super.addObjects(from: members)
        }
    }

    /// Does nothing inside an edit, whose result is in the copy already.
    private func copying(_ change: () -> Void) {
        guard !isCopying else { return }
        isCopying = true
        change()
        isCopying = false
    }

    /// Catches up after a refresh, which drops the `ToMany` that this set followed.
    @discardableResult
    func attach() -> NSManagedObject {
        guard let owner = owner ?? context?.object(with: ownerID) else {
            fatalError("The ordered set of \"\(relationship.name)\" was used after its object's context was released.")
        }
        self.owner = owner
        owner.fireFault()
        let toMany = owner.loadedToMany(for: relationship)
        if toMany.mirror !== self {
            toMany.mirror = self
            relationshipDidChange(to: toMany.elements)
        }
        return owner
    }

    // MARK: Editing

    private func edit(_ change: () -> Void) {
        guard !isCopying else { return change() }
        let owner = attach()
        copying {
            change()
            owner.setMembers(array.map { owner.member($0, of: relationship) }, of: relationship)
        }
        owner.didFinishChange()
    }

    /// For edits that Foundation makes one member at a time, which loses members or reverses them.
    private func rearrange(_ change: (inout [Any]) -> Void) {
        edit {
            var members = array
            change(&members)
            super.removeAllObjects()
            super.addObjects(from: members)
        }
    }

    override func add(_ object: Any) {
        guard !isCopying else { return super.add(object) }
        let owner = attach()
        owner.addMember(owner.member(object, of: relationship), to: relationship)
        owner.didFinishChange()
    }

    override func addObjects(from array: [Any]) {
        for object in array { add(object) }
    }

    override func remove(_ object: Any) {
        guard !isCopying else { return super.remove(object) }
        guard let member = object as? NSManagedObject else { return }
        let owner = attach()
        owner.removeMember(member, from: relationship)
        owner.didFinishChange()
    }

    override func insert(_ object: Any, at index: Int) {
        if !isCopying, attach().destinationCount(of: relationship) == index { return add(object) }
        edit { super.insert(object, at: index) }
    }

    override subscript(index: Int) -> Any {
        get { object(at: index) }
        set { setObject(newValue, at: index) }
    }

    override func add(_ objects: UnsafePointer<AnyObject>?, count: Int) { edit { super.add(objects, count: count) } }

    override func insert(_ objects: [Any], at indexes: IndexSet) { edit { super.insert(objects, at: indexes) } }

    override func setObject(_ object: Any, at index: Int) { edit { super.setObject(object, at: index) } }

    override func replaceObject(at index: Int, with object: Any) {
        edit { super.replaceObject(at: index, with: object) }
    }

    override func replaceObjects(in range: NSRange, with objects: UnsafePointer<AnyObject>!, count: Int) {
        rearrange { $0.replaceSubrange(range.lowerBound..<range.upperBound, with: (0..<count).map { objects[$0] }) }
    }

    override func replaceObjects(at indexes: IndexSet, with objects: [Any]) {
        precondition(indexes.count == objects.count, "Each index needs one object.")
        rearrange { for (index, object) in zip(indexes, objects) { $0[index] = object } }
    }

    override func exchangeObject(at first: Int, withObjectAt second: Int) {
        rearrange { $0.swapAt(first, second) }
    }

    override func moveObjects(at indexes: IndexSet, to index: Int) {
        edit { super.moveObjects(at: indexes, to: index) }
    }

    override func removeObject(at index: Int) { edit { super.removeObject(at: index) } }

    override func removeObjects(in range: NSRange) { edit { super.removeObjects(in: range) } }

    override func removeObjects(at indexes: IndexSet) { edit { super.removeObjects(at: indexes) } }

    override func removeObjects(in array: [Any]) { edit { super.removeObjects(in: array) } }

    override func removeAllObjects() { edit { super.removeAllObjects() } }

    override func intersect(_ other: NSOrderedSet) { edit { super.intersect(other) } }

    override func minus(_ other: NSOrderedSet) { edit { super.minus(other) } }

    override func union(_ other: NSOrderedSet) { addObjects(from: other.array) }

    override func intersectSet(_ other: Set<AnyHashable>) { edit { super.intersectSet(other) } }

    override func minusSet(_ other: Set<AnyHashable>) { edit { super.minusSet(other) } }

    override func unionSet(_ other: Set<AnyHashable>) { addObjects(from: other.map(\.base)) }

    override func sort(comparator: (Any, Any) -> ComparisonResult) { edit { super.sort(comparator: comparator) } }

    override func sort(options: NSSortOptions = [], usingComparator comparator: (Any, Any) -> ComparisonResult) {
        edit { super.sort(options: options, usingComparator: comparator) }
    }

    override func sortRange(
        _ range: NSRange, options: NSSortOptions = [], usingComparator comparator: (Any, Any) -> ComparisonResult
    ) {
        edit { super.sortRange(range, options: options, usingComparator: comparator) }
    }
}

extension NSManagedObject {
    /// Makes the object a fault, so that it reads the store again.
    ///
    /// An ordered set that the app holds is filled anew at once. Its indexes would otherwise be those of the old
    /// members, and `removeObject(at:)` would remove the wrong one.
    final func dropValues(keepingTransients: Bool) {
        let held = attachments.compactMap { attachment -> OrderedRelationshipSet? in
            guard case .toMany(let toMany)? = attachment else { return nil }
            return toMany.heldMirror
        }
        turnIntoFault(keepingTransients: keepingTransients)
        for set in held { set.attach() }
    }
}
