import CoreData
import OpenCoreDataTestSupport
import Testing

/// Two contexts edit one graph without seeing each other. Whatever a policy decides, the store must stay consistent.
@Suite struct RandomConflictTests {
    /// Each relationship of `Node`, with its inverse.
    private static let pairs: [(name: String, inverse: String)] = [
        ("next", "previous"), ("previous", "next"), ("parent", "children"), ("children", "parent"),
        ("likes", "likedBy"), ("likedBy", "likes"),
    ]

    private static var model: ModelBuilder {
        typealias Side = ModelBuilder.Side
        return ModelBuilder().attribute("Node", "rank", .integer64)
            .link(Side("Node", "next", .one), Side("Node", "previous", .one))
            .link(Side("Node", "children", .ordered), Side("Node", "parent", .one))
            .link(Side("Node", "likes", .many), Side("Node", "likedBy", .many))
    }

    @Test(arguments: StoreKind.allCases, (0...4).compactMap(NSMergePolicyType.init))
    func inversesAgreeAfterEverySave(kind: StoreKind, policy: NSMergePolicyType) throws {
        for seed in GraphEditor.seeds(24) {
            var random = SeededGenerator(seed: seed)
            let scene = try Scene(kind, model: Self.model.build())
            try scene.elsewhere { context in for number in 0..<6 { context.add("Node", "n\(number)") } }
            let roots = (0..<2).map { _ in NSManagedObjectContext(.privateQueue) }
            for root in roots { root.persistentStoreCoordinator = scene.coordinator }
            // Two roots, a child of each, or two children of one.
            let contexts = [roots, roots.map { $0.makeChild() }, roots.map { _ in roots[0].makeChild() }][Int(seed % 3)]
            for context in roots + contexts {
                context.mergePolicy = NSMergePolicy(merge: policy)
                context.retainsRegisteredObjects = true
            }
            let observers = (roots + contexts).map { context in
                NotificationLog(.NSManagedObjectContextObjectsDidChange, .NSManagedObjectContextDidSave, from: context)
                {
                    for case let (key, objects as Set<NSManagedObject>) in $0.userInfo ?? [:] {
                        #expect(Set(objects.map(\.objectID)).count == objects.count, "\(key), seed \(seed)")
                    }
                }
            }
            defer { withExtendedLifetime(observers) {} }
            var log: [String] = []
            for step in 0..<60 {
                let side = random.below(2)
                let context = contexts[side]
                try context.performAndWait {
                    log.append("\(side): \(try edit(context, step: step, using: &random))")
                    guard random.chance(0.4) else { return }
                    log.append("\(side): save")
                    do {
                        try context.saveThrough()
                    } catch let error as NSError
                        where policy == .errorMergePolicyType && error.code == NSManagedObjectMergeError
                    {
                        // The context goes on with objects of mixed ages.
                        log.append("\(side): conflict")
                        for level in context.levels { level.performAndWait { level.rollback() } }
                        for object in error.userInfo[NSAffectedObjectsErrorKey] as? [NSManagedObject] ?? [] {
                            let owner = object.managedObjectContext
                            owner?.performAndWait { owner?.refresh(object, mergeChanges: false) }
                        }
                    }
                }
                let problems = try scene.elsewhere(problems)
                try #require(problems == [], "seed \(seed)\n\(log.joined(separator: "\n"))")
            }
        }
    }

    private func edit(_ context: NSManagedObjectContext, step: Int, using random: inout SeededGenerator) throws
        -> String
    {
        let nodes = try context.all("Node")
        guard nodes.count > 3, random.chance(0.9) else { return "add \(context.add("Node", "s\(step)").label)" }
        let (node, other, key) = (random.pick(nodes), random.pick(nodes), random.pick(Self.pairs).name)
        if random.chance(0.08) {
            context.delete(node)
            return "delete \(node.label)"
        }
        if random.chance(0.1) {
            node["rank"] = step
            return "rank \(node.label)"
        }
        let isLinking = random.chance(0.75)
        if node.entity.relationshipsByName[key]?.isToMany == false {
            node[key] = isLinking ? other : nil
        } else if isLinking {
            node.mutableSetValue(forKey: key).add(other)
        } else {
            node.mutableSetValue(forKey: key).remove(other)
        }
        return "\(node.label).\(key) \(isLinking ? "+" : "-") \(other.label)"
    }

    private func problems(in context: NSManagedObjectContext) throws -> [String] {
        let nodes = try context.all("Node")
        let byName = Dictionary(uniqueKeysWithValues: nodes.map { ($0.label, $0) })
        return nodes.flatMap { node in
            Self.pairs.flatMap { pair in
                node.labels(pair.name).filter { byName[$0]?.labels(pair.inverse).contains(node.label) != true }
                    .map { "\(node.label).\(pair.name) has \($0), which does not lead back" }
            }
        }
    }
}
