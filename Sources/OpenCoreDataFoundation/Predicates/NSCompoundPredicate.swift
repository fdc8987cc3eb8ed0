import Foundation

/// A predicate that joins others with `AND` or `OR`, or negates one.
open class NSCompoundPredicate: NSPredicate {
    /// The ways to combine predicates.
    public enum LogicalType: UInt, Sendable {
        case not, and, or
    }

    /// Adding to a predicate in a loop nests it once per turn. Beyond this depth the levels are merged.
    private static let maximumNesting: Int = 32

    private let type: LogicalType
    private let parts: [PredicateTree]
    /// How many predicates of the same type lie within one another here.
    private let nesting: Int

    /// Combines predicates. `AND` of none is true and `OR` of none is false; `NOT` takes exactly one.
    public init(type: LogicalType, subpredicates: [NSPredicate]) {
        precondition(type != .not || subpredicates.count == 1, "A NOT predicate takes exactly one subpredicate.")
        let inner = subpredicates.lazy.compactMap { $0 as? NSCompoundPredicate }.filter { $0.type == type }
        let depth = 1 + (inner.map(\.nesting).max() ?? 0)
        let trees = subpredicates.map(\.tree)
        self.type = type
        (parts, nesting) = depth > Self.maximumNesting ? (Self.merge(trees, type), 1) : (trees, depth)
        super.init(tree: type == .and ? .and(parts) : type == .or ? .or(parts) : .not(parts[0]))
    }

    /// Creates a predicate that holds when all the subpredicates do.
    public convenience init(andPredicateWithSubpredicates subpredicates: [NSPredicate]) {
        self.init(type: .and, subpredicates: subpredicates)
    }

    /// Creates a predicate that holds when any subpredicate does.
    public convenience init(orPredicateWithSubpredicates subpredicates: [NSPredicate]) {
        self.init(type: .or, subpredicates: subpredicates)
    }

    /// Creates a predicate that holds when another does not.
    public convenience init(notPredicateWithSubpredicate predicate: NSPredicate) {
        self.init(type: .not, subpredicates: [predicate])
    }

    /// Creates an `AND` of no predicates.
    public override convenience init() { self.init(type: .and, subpredicates: []) }

    /// A tree that is not compound becomes an `AND` of one.
    override init(tree: PredicateTree) {
        nesting = 1
        switch tree {
        case .and(let parts): (type, self.parts) = (.and, parts)
        case .or(let parts): (type, self.parts) = (.or, parts)
        case .not(let part): (type, parts) = (.not, [part])
        case .constant, .comparison, .opaque: (type, parts) = (.and, [tree])
        }
        super.init(tree: type == .and ? .and(parts) : tree)
    }

    /// How the subpredicates are combined.
    open var compoundPredicateType: LogicalType { type }

    /// The predicates that are combined.
    open var subpredicates: [Any] { parts.map(NSPredicate.make) }

    private static func merge(_ trees: [PredicateTree], _ type: LogicalType) -> [PredicateTree] {
        trees.flatMap { tree in
            switch (tree, type) {
            case (.and(let parts), .and), (.or(let parts), .or): merge(parts, type)
            case (.not(.not(let part)), .not): merge([part], type)
            default: [tree]
            }
        }
    }
}
