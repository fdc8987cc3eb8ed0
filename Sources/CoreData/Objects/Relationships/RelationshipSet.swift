import Foundation
import OpenCoreDataSchema

/// What `mutableSetValue(forKey:)` returns. Foundation builds the other set operations on these overrides.
final class RelationshipSet: NSMutableSet {
    private let owner: NSManagedObject
    private let relationship: Property

    init(owner: NSManagedObject, relationship: Property) {
        self.owner = owner
        self.relationship = relationship
        super.init(capacity: 0)
    }

    required init(capacity: Int) { fatalError("Get a relationship's set from mutableSetValue(forKey:).") }

    required init?(coder: NSCoder) { nil }

    override var count: Int { owner.destinationCount(of: relationship) }

    override var allObjects: [Any] { owner.destinations(of: relationship) }

    override func anyObject() -> Any? { count > 0 ? owner.loadedToMany(for: relationship).member(at: 0) : nil }

    override var description: String { NSSet(array: allObjects).description }

    override func description(withLocale locale: Locale?) -> String { description }

    /// Foundation would take another relationship's set for empty.
    override func isEqual(_ value: Any?) -> Bool {
        guard let other = value as? RelationshipSet else { return super.isEqual(value) }
        return super.isEqual(NSSet(array: other.allObjects))
    }

    override func objectEnumerator() -> NSEnumerator { NSArray(array: allObjects).objectEnumerator() }

    override func member(_ object: Any) -> Any? {
        (object as? NSManagedObject).flatMap { owner.hasMember($0, in: relationship) ? $0 : nil }
    }

    override func add(_ object: Any) {
        owner.addMember(owner.member(object, of: relationship), to: relationship)
        owner.didFinishChange()
    }

    override func remove(_ object: Any) {
        if let member = object as? NSManagedObject { owner.removeMember(member, from: relationship) }
        owner.didFinishChange()
    }

    override func removeAllObjects() { owner.setValue(nil, of: relationship, isTracked: true) }

    override func setSet(_ otherSet: Set<AnyHashable>) { owner.setValue(otherSet, of: relationship, isTracked: true) }
}
