/// An order of numbered slots, in which inserting, removing, and going between a slot and its index take O(log n).
///
/// It is a binary tree in an array, with the node of slot `i` at `i`. Each node counts the slots below it. A removed
/// slot stays as a node that does not count. A subtree that an insertion has made lopsided is built anew, as in a
/// scapegoat tree, so the bound holds on average.
struct OrderTree {
    private struct Node {
        var parent: Int = OrderTree.none
        var left: Int = OrderTree.none
        var right: Int = OrderTree.none
        /// The nodes in its subtree, and how many of them are not removed.
        var size: Int = 1
        var count: Int = 1
        var isPresent: Bool = true
    }

    private static var none: Int { -1 }

    private var nodes: [Node]
    private var root: Int = OrderTree.none

    /// The slots in the order of their numbers, with false for those that are removed.
    init(presence: [Bool]) {
        nodes = presence.map { Node(isPresent: $0) }
        root = build(Array(nodes.indices)[...], under: Self.none)
    }

    /// In their order, without the removed ones.
    var slots: [Int] { nodes(under: root).filter { nodes[$0].isPresent } }

    func index(of slot: Int) -> Int {
        var (index, node) = (count(nodes[slot].left), slot)
        while case let parent = nodes[node].parent, parent != Self.none {
            if nodes[parent].right == node { index += nodes[parent].count - nodes[node].count }
            node = parent
        }
        return index
    }

    func slot(at index: Int) -> Int {
        var (node, rest) = (root, index)
        while true {
            let before = count(nodes[node].left)
            if rest < before {
                node = nodes[node].left
            } else if rest == before, nodes[node].isPresent {
                return node
            } else {
                rest -= before + (nodes[node].isPresent ? 1 : 0)
                node = nodes[node].right
            }
        }
    }

    /// Adds the slot with the next number.
    mutating func insertSlot(at index: Int) {
        let slot = nodes.count
        var (parent, node, rest, goesLeft) = (Self.none, root, index, false)
        var lopsided: Int?
        while node != Self.none {
            let before = count(nodes[node].left)
            goesLeft = rest <= before
            if !goesLeft { rest -= before + (nodes[node].isPresent ? 1 : 0) }
            nodes[node].size += 1
            nodes[node].count += 1
            (parent, node) = (node, goesLeft ? nodes[node].left : nodes[node].right)
            if lopsided == nil, 4 * (size(node) + 1) > 3 * nodes[parent].size { lopsided = parent }
        }
        nodes.append(Node(parent: parent))
        attach(slot, to: parent, onLeft: goesLeft)
        guard let lopsided else { return }
        let above = nodes[lopsided].parent
        let isLeft = above != Self.none && nodes[above].left == lopsided
        attach(build(nodes(under: lopsided)[...], under: above), to: above, onLeft: isLeft)
    }

    mutating func remove(_ slot: Int) {
        nodes[slot].isPresent = false
        var node = slot
        while node != Self.none {
            nodes[node].count -= 1
            node = nodes[node].parent
        }
    }

    private func count(_ node: Int) -> Int { node == Self.none ? 0 : nodes[node].count }

    private func size(_ node: Int) -> Int { node == Self.none ? 0 : nodes[node].size }

    private mutating func attach(_ node: Int, to parent: Int, onLeft: Bool) {
        guard parent != Self.none else { return root = node }
        if onLeft { nodes[parent].left = node } else { nodes[parent].right = node }
    }

    /// In their order, with the removed ones.
    private func nodes(under top: Int) -> [Int] {
        var ordered: [Int] = []
        ordered.reserveCapacity(size(top))
        func visit(_ node: Int) {
            guard node != Self.none else { return }
            visit(nodes[node].left)
            ordered.append(node)
            visit(nodes[node].right)
        }
        visit(top)
        return ordered
    }

    /// Links these nodes into a balanced tree, and returns its top.
    private mutating func build(_ ordered: ArraySlice<Int>, under parent: Int) -> Int {
        guard !ordered.isEmpty else { return Self.none }
        let middle = ordered.startIndex + ordered.count / 2
        let node = ordered[middle]
        let (left, right) = (build(ordered[..<middle], under: node), build(ordered[(middle + 1)...], under: node))
        let isPresent = nodes[node].isPresent
        nodes[node] = Node(
            parent: parent, left: left, right: right, size: ordered.count,
            count: count(left) + count(right) + (isPresent ? 1 : 0), isPresent: isPresent)
        return node
    }
}
