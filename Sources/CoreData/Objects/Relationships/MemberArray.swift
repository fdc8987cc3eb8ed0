import Foundation
@_spi(Reflection) import Swift

/// What an ordered set of members reads.
protocol OrderedMembers: AnyObject {
    var count: Int { get }
    var elements: [NSManagedObject] { get }

    func member(at index: Int) -> NSManagedObject
    func index(of member: NSManagedObject) -> Int?
}

/// Shows members to Foundation's `NSOrderedSet`, as the array in which that keeps its order.
///
/// On Linux a subclass of `NSOrderedSet` cannot override `firstObject`, `array` or iteration, which read that array. A
/// copy of the members in it would cost O(n) an edit, and a loop over it would crash on a removal.
final class MemberArray: NSArray {
    /// Where an ordered set has its array. The property is private, so it is found by its type.
    private static let offset: Int = {
        var offsets: [Int] = []
        // This is `.classType`, which Swift 6 mode refuses because it is a variable.
        let classOption = _EachFieldOptions(rawValue: 1)
        _forEachField(of: NSOrderedSet.self, options: classOption) { _, offset, type, _ in
            if type == NSArray.self { offsets.append(offset) }
            return true
        }
        precondition(offsets.count == 1, "This Foundation's NSOrderedSet is not one that OpenCoreData knows.")
        return offsets[0]
    }()

    private let members: any OrderedMembers

    init(_ members: any OrderedMembers) {
        self.members = members
        super.init(objects: nil, count: 0)
    }

    required init(objects: UnsafePointer<AnyObject>?, count: Int) { preconditionFailure("It only shows members.") }

    required init(arrayLiteral elements: Any...) { preconditionFailure("It only shows members.") }

    required init?(coder: NSCoder) { nil }

    /// Makes this the set's array. The set's class must override `count`, `contains` and every method that edits.
    func install(in set: NSOrderedSet) {
        withExtendedLifetime(set) {
            (Unmanaged.passUnretained(set).toOpaque() + Self.offset).assumingMemoryBound(to: NSArray.self).pointee =
                self
        }
    }

    override var count: Int { members.count }

    override func object(at index: Int) -> Any { members.member(at: index) }

    override func index(of object: Any) -> Int { (object as? NSManagedObject).flatMap(members.index) ?? NSNotFound }

    // A loop goes over the members as they were when it began, so it may edit them.

    override func objectEnumerator() -> NSEnumerator { plainCopy.objectEnumerator() }

    override func reverseObjectEnumerator() -> NSEnumerator { plainCopy.reverseObjectEnumerator() }

    override func enumerateObjects(
        at indexes: IndexSet, options: NSEnumerationOptions = [],
        using block: (Any, Int, UnsafeMutablePointer<ObjCBool>) -> Void
    ) {
        plainCopy.enumerateObjects(at: indexes, options: options, using: block)
    }

    private var plainCopy: NSArray { NSArray(array: members.elements) }
}
