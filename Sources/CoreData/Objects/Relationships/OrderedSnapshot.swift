import Foundation

/// The value of an ordered relationship: its members at one moment.
///
/// It shares the relationship's list until that is edited, so making one takes constant time. Unlike Foundation's own
/// ordered set, it finds the index of a member without a search.
final class OrderedSnapshot: NSOrderedSet {
    private final class Members: OrderedMembers {
        private var list: MemberList

        init(_ list: MemberList) { self.list = list }

        var count: Int { list.count }

        var elements: [NSManagedObject] { list.elements }

        func member(at index: Int) -> NSManagedObject { list.member(at: index) }

        func index(of member: NSManagedObject) -> Int? { list.index(of: member) }
    }

    private let members: Members

    init(_ list: MemberList) {
        members = Members(list)
        super.init(objects: nil, count: 0)
        MemberArray(members).install(in: self)
    }

    required init(arrayLiteral elements: Any...) { preconditionFailure("Only a relationship makes a snapshot.") }

    required init?(coder: NSCoder) { nil }

    override var count: Int { members.count }

    override func contains(_ object: Any) -> Bool { index(of: object) != NSNotFound }

    override func copy(with zone: NSZone? = nil) -> Any { self }
}
