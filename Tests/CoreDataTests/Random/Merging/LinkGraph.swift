import CoreData

/// Numbered nodes with a rank and every kind of to-many, as plain values.
struct LinkGraph {
    struct Relationship: Hashable, CustomStringConvertible {
        static let children = Relationship(name: "children", inverse: "parent", isOneToMany: true)
        static let items = Relationship(name: "items", inverse: "holder", isOneToMany: true, isOrdered: true)
        static let likes = Relationship(name: "likes", inverse: "likedBy")
        static let queue = Relationship(name: "queue", inverse: "queuedBy", isOrdered: true)
        static let friends = Relationship(name: "friends", inverse: "friends")
        static let all: [Relationship] = [children, items, likes, queue, friends]

        let name: String
        let inverse: String
        var isOneToMany: Bool = false
        /// A many-to-many is ordered at both ends.
        var isOrdered: Bool = false

        var description: String { name }

        var orderedKeys: [String] { !isOrdered ? [] : isOneToMany ? [name] : [name, inverse] }
    }

    /// One end of a relationship of one node.
    struct End: Hashable {
        let node: Int
        let key: String
    }

    /// What a graph or a context has under "node.key".
    typealias Contents = [String: [Int]]

    static let keys: Set<String> = Set(Relationship.all.flatMap { [$0.name, $0.inverse] })
    static let orderedKeys: Set<String> = Set(Relationship.all.flatMap(\.orderedKeys))

    /// Deleting a node cascades to its children, and nullifies every other link.
    static var model: ModelBuilder {
        Relationship.all.reduce(ModelBuilder().attribute("Node", "rank", .integer64)) { model, relationship in
            let shape: ModelBuilder.Shape = relationship.isOrdered ? .ordered : .many
            let side = ModelBuilder.Side(
                "Node", relationship.name, shape, relationship == .children ? .cascadeDeleteRule : .nullifyDeleteRule)
            let inverse = ModelBuilder.Side("Node", relationship.inverse, relationship.isOneToMany ? .one : shape)
            return model.link(side, relationship.inverse == relationship.name ? side : inverse)
        }
    }

    /// Has an entry for each node.
    var ranks: [Int: Int] = [:]
    private var links: [End: [Int]] = [:]

    var nodes: Set<Int> { Set(ranks.keys) }

    subscript(node: Int, key: String) -> [Int] {
        get { links[End(node: node, key: key)] ?? [] }
        set { links[End(node: node, key: key)] = newValue }
    }

    /// What the node's own row holds.
    func cells(of node: Int) -> [Int?] {
        [ranks[node]] + Relationship.all.filter(\.isOneToMany).map { self[node, $0.inverse].first }
    }

    mutating func link(_ owner: Int, _ relationship: Relationship, _ member: Int) {
        guard !self[owner, relationship.name].contains(member) else { return }
        if relationship.isOneToMany { setOwner(nil, relationship, of: member) }
        self[owner, relationship.name].append(member)
        if !self[member, relationship.inverse].contains(owner) { self[member, relationship.inverse].append(owner) }
    }

    mutating func unlink(_ owner: Int, _ relationship: Relationship, _ member: Int) {
        self[owner, relationship.name].removeAll { $0 == member }
        self[member, relationship.inverse].removeAll { $0 == owner }
    }

    mutating func setOwner(_ owner: Int?, _ relationship: Relationship, of member: Int) {
        if let owner { return link(owner, relationship, member) }
        for former in self[member, relationship.inverse] { unlink(former, relationship, member) }
    }

    /// Breaks all links of the nodes and of those that a cascade reaches, and returns both.
    mutating func cascade(from start: Set<Int>, stoppingAt excluded: Set<Int> = []) -> Set<Int> {
        var (reached, waiting) = (start, Array(start))
        while let node = waiting.popLast() {
            waiting += self[node, Relationship.children.name].filter {
                !excluded.contains($0) && reached.insert($0).inserted
            }
        }
        links = links.filter { !reached.contains($0.key.node) }.mapValues { $0.filter { !reached.contains($0) } }
        return reached
    }

    func contents(without hidden: Set<Int> = []) -> Contents {
        var contents = Contents()
        for (node, rank) in ranks where !hidden.contains(node) {
            contents["\(node).rank"] = [rank]
            for key in Self.keys {
                let members = self[node, key].filter { !hidden.contains($0) }
                if !members.isEmpty {
                    contents["\(node).\(key)"] = Self.orderedKeys.contains(key) ? members : members.sorted()
                }
            }
        }
        return contents
    }
}

extension LinkGraph {
    /// Reads every node of a context. Nodes that it has deleted are left out, unless it has no changes.
    init(reading context: NSManagedObjectContext) throws {
        for object in try context.all("Node") {
            let node = Int(object.label) ?? -1
            ranks[node] = object["rank"] as? Int
            for key in Self.keys {
                let value = object[key]
                let members = (value as? NSOrderedSet)?.array ?? (value as? NSSet)?.allObjects ?? [value as Any]
                self[node, key] = members.compactMap { $0 as? NSManagedObject }
                    .filter { !$0.isDeleted || !context.hasChanges }.map { Int($0.label) ?? -1 }
            }
        }
    }

    /// The links whose other end does not lead back.
    var oneSidedLinks: [String] {
        Relationship.all.flatMap { [($0.name, $0.inverse), ($0.inverse, $0.name)] }.flatMap { key, inverse in
            nodes.flatMap { node in
                self[node, key].filter { !self[$0, inverse].contains(node) }.map { "\(node).\(key) has \($0)" }
            }
        }
    }
}
