import CoreData
import OpenCoreDataTestSupport

/// Two random versions of a model, described by numbers that stay the same whatever the names become.
struct Evolution {
    struct Version {
        /// By entity, for those that exist.
        var names: [Int: String] = [:]
        var parents: [Int: Int] = [:]
        var attributes: [Int: (entity: Int, name: String)] = [:]
        /// The two ends of each relationship.
        var pairs: [Int: [End]] = [:]

        func entity(_ entity: Int, isKindOf ancestor: Int) -> Bool {
            names[entity] != nil && sequence(first: entity) { parents[$0] }.contains(ancestor)
        }
    }

    struct End {
        var entity: Int
        /// The relationship that leads from this end to the other, if there is one.
        var name: String?
        var shape: ModelBuilder.Shape
    }

    var old: Version = Version()
    var new: Version = Version()

    init(using random: inout SeededGenerator) {
        for entity in 0..<5 {
            old.names[entity] = "\(random.pick(["A", "M", "Z"]))\(entity)"
            if entity > 0, random.chance(0.5) { old.parents[entity] = random.below(entity) }
        }
        evolveEntities(using: &random)
        for attribute in 0..<5 {
            let entity = random.below(5)
            if random.chance(0.9) { old.attributes[attribute] = (entity, "a\(attribute)") }
            let owner = random.chance(0.3) ? random.below(6) : entity
            guard random.chance(0.9), new.names[owner] != nil else { continue }
            new.attributes[attribute] = (owner, "\(random.pick(["a", "a", "b"]))\(attribute)")
        }
        for pair in 0..<4 { evolvePair(pair, using: &random) }
    }

    func model(of version: Version) -> ModelBuilder {
        var builder = ModelBuilder()
        for (entity, name) in version.names.sorted(by: { $0.key < $1.key }) {
            builder = builder.renamed(name, from: old.names[entity] ?? name)
        }
        for (entity, parent) in version.parents.sorted(by: { $0.key < $1.key }) {
            builder = builder.entity(version.names[entity] ?? "", parent: version.names[parent] ?? "")
        }
        for (number, attribute) in version.attributes {
            builder = builder.attribute(version.names[attribute.entity] ?? "", attribute.name, .string) {
                $0.renamingIdentifier = "a\(number)"
            }
        }
        for (pair, ends) in version.pairs {
            let sides = ends.enumerated().map { position, end in
                end.name.map { name in
                    ModelBuilder.Side(version.names[end.entity] ?? "", name, end.shape) {
                        $0.renamingIdentifier = "r\(pair)e\(position)"
                    }
                }
            }
            if let first = sides[0], let second = sides[1] {
                builder = builder.link(first, second)
            } else if let position = sides.firstIndex(where: { $0 != nil }), let side = sides[position] {
                builder = builder.link(side, to: version.names[ends[1 - position].entity] ?? "")
            }
        }
        return builder
    }

    /// Entities are renamed, removed, and moved within or out of their hierarchies. One is new.
    private mutating func evolveEntities(using random: inout SeededGenerator) {
        func root(_ entity: Int) -> Int { old.parents[entity].map(root) ?? entity }
        for entity in 0..<5 where random.chance(0.88) {
            new.names[entity] = random.chance(0.25) ? "\(random.pick(["B", "Y"]))\(entity)" : old.names[entity]
            let relatives = (0..<entity).filter { new.names[$0] != nil && root($0) == root(entity) }
            let parent = random.chance(0.75) ? old.parents[entity] : random.pick([nil] + relatives)
            new.parents[entity] = parent.flatMap { relatives.contains($0) ? $0 : nil }
        }
        guard random.chance(0.5), let other = new.names.keys.sorted().randomElement(using: &random) else { return }
        new.names[5] = random.pick(["Aa", "Zz"])
        if random.chance(0.5) {
            (new.parents[5], new.parents[other]) = (new.parents[other], 5)
        } else if random.chance(0.5) {
            new.parents[5] = other
        }
    }

    private mutating func evolvePair(_ pair: Int, using random: inout SeededGenerator) {
        let shapes: [ModelBuilder.Shape] = [.one, .many, .ordered]
        let ends = (0..<2).map {
            End(entity: random.below(5), name: random.chance(0.8) ? "r\(pair)e\($0)" : nil, shape: random.pick(shapes))
        }
        old.pairs[pair] = ends
        guard ends.allSatisfy({ new.names[$0.entity] != nil }) else { return }
        new.pairs[pair] = ends.enumerated().map { position, end in
            var end = end
            if random.chance(0.15) { end.entity = new.parents[end.entity] ?? end.entity }
            if random.chance(0.25) { end.name = random.pick([nil, "r\(pair)e\(position)", "s\(pair)e\(position)"]) }
            if random.chance(0.25) { end.shape = random.pick(shapes) }
            return end
        }
    }
}
