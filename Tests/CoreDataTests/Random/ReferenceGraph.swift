import Foundation

enum ReferenceValue: Hashable {
    case null
    case integer(Int)
    case real(Double)
    case text(String)
    case bytes([UInt8])
    /// By its place in the order of primary keys.
    case object(Int)

    var number: Double? {
        switch self {
        case .integer(let integer): Double(integer)
        case .real(let real): real
        default: nil
        }
    }

    /// Nil comes first.
    func precedes(_ other: ReferenceValue) -> Bool {
        switch (self, other) {
        case (_, .null): false
        case (.null, _): true
        case (.integer(let left), .integer(let right)), (.object(let left), .object(let right)): left < right
        case (.text(let left), .text(let right)): left.utf8.lexicographicallyPrecedes(right.utf8)
        case (.bytes(let left), .bytes(let right)): left.lexicographicallyPrecedes(right)
        default: number ?? 0 < other.number ?? 0
        }
    }
}

/// What a context should hold, as plain values. Objects are named by their serial numbers.
struct ReferenceGraph {
    struct Node {
        let entity: String
        var values: [String: ReferenceValue] = [:]
        var links: [String: [Int]] = [:]
        /// Rises as primary keys do. Nil until the object is saved or given a permanent ID.
        var key: Int?
    }

    var nodes: [Int: Node] = [:]

    func serials(of entity: String) -> [Int] {
        nodes.filter { GraphModel.isKind($0.value.entity, of: entity) }.keys.sorted()
    }

    func links(_ serial: Int, _ name: String) -> [Int] { nodes[serial]?.links[name] ?? [] }

    func identity(_ serial: Int) -> ReferenceValue { .object(nodes[serial]?.key ?? 1_000_000 + serial) }

    mutating func link(_ serial: Int, _ relationship: GraphModel.Relationship, _ other: Int) {
        guard !links(serial, relationship.name).contains(other) else { return }
        let sides = [(serial, relationship, other)] + (relationship.inverse.map { [(other, $0, serial)] } ?? [])
        for (owner, side, _) in sides where side.shape == .one {
            for old in links(owner, side.name) { unlink(owner, side, old) }
        }
        for (owner, side, member) in sides where !links(owner, side.name).contains(member) {
            nodes[owner]?.links[side.name, default: []].append(member)
        }
    }

    mutating func unlink(_ serial: Int, _ relationship: GraphModel.Relationship, _ other: Int) {
        nodes[serial]?.links[relationship.name]?.removeAll { $0 == other }
        if let inverse = relationship.inverseName { nodes[other]?.links[inverse]?.removeAll { $0 == serial } }
    }

    mutating func setLinks(_ serial: Int, _ relationship: GraphModel.Relationship, _ others: [Int]) {
        for old in links(serial, relationship.name) where !others.contains(old) { unlink(serial, relationship, old) }
        for new in others { link(serial, relationship, new) }
        nodes[serial]?.links[relationship.name] = others
    }

    /// The object and all that its deletion takes along.
    func cascade(from serial: Int) -> Set<Int> {
        var (found, waiting) = (Set<Int>(), [serial])
        while let next = waiting.popLast() {
            guard let node = nodes[next], found.insert(next).inserted else { continue }
            waiting += GraphModel.relationships(of: node.entity).filter(\.cascades).flatMap { links(next, $0.name) }
        }
        return found
    }

    mutating func remove(_ serials: Set<Int>) {
        nodes = nodes.filter { !serials.contains($0.key) }.mapValues { node in
            var node = node
            node.links = node.links.mapValues { $0.filter { !serials.contains($0) } }
            return node
        }
    }
}
