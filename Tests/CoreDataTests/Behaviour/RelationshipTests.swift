import CoreData
import OpenCoreDataTestSupport
import Testing

extension Behaviour {
    @Suite struct Relationships {
        /// The shapes of `links` and of its inverse, between objects of one entity.
        enum Pairing: CaseIterable {
            case oneToOne, oneToMany, orderedToOne, manyToMany, orderedToMany, orderedToOrdered
            case ownInverseToOne, ownInverseToMany, toOneWithoutInverse

            var inverseKey: String? {
                switch self {
                case .ownInverseToOne, .ownInverseToMany: "links"
                case .toOneWithoutInverse: nil
                default: "backlinks"
                }
            }

            var model: ModelBuilder {
                let (forward, backward): (ModelBuilder.Shape, ModelBuilder.Shape) =
                    switch self {
                    case .oneToOne, .ownInverseToOne, .toOneWithoutInverse: (.one, .one)
                    case .oneToMany: (.one, .many)
                    case .orderedToOne: (.ordered, .one)
                    case .manyToMany, .ownInverseToMany: (.many, .many)
                    case .orderedToMany: (.ordered, .many)
                    case .orderedToOrdered: (.ordered, .ordered)
                    }
                let side = ModelBuilder.Side("Node", "links", forward)
                guard let inverseKey else { return ModelBuilder().link(side, to: "Node") }
                return ModelBuilder().link(side, inverseKey == "links" ? side : .init("Node", inverseKey, backward))
            }
        }

        @Test(arguments: StoreKind.sample, Pairing.allCases)
        func randomEditsKeepBothSidesAndAreSaved(kind: StoreKind, pairing: Pairing) throws {
            var random = SeededGenerator(seed: 1)
            let keys = ["links", pairing.inverseKey ?? "links"]
            try kind.run(pairing.model) { scene in
                let context = scene.context
                func graph(_ context: NSManagedObjectContext) throws -> [String] {
                    try context.all("Node").map { node in "\(node.label) \(keys.map(node.labels))" }
                }
                var saved = try graph(context)
                for step in 0..<120 {
                    for _ in 0...random.below(4) {
                        if try context.all("Node").count < 5 {
                            context.add("Node", "\(step)-\(random.below(1_000_000))")
                        }
                        let nodes = try context.all("Node")
                        edit(random.pick(nodes), random.pick(keys), among: nodes, &random)
                        if pairing.inverseKey != nil, random.chance(0.1) { context.delete(random.pick(nodes)) }
                    }
                    if random.chance(0.25) {
                        context.rollback()
                        #expect(try graph(context) == saved, "step \(step)")
                        continue
                    }
                    saved = try graph(context)
                    if let inverseKey = pairing.inverseKey {
                        let nodes = try context.all("Node")
                        let forward = nodes.flatMap { node in node.labels("links").map { [node.label, $0] } }
                        let backward = nodes.flatMap { node in node.labels(inverseKey).map { [$0, node.label] } }
                        try #require(Set(forward) == Set(backward), "step \(step)")
                    }
                    try context.save()
                    try #require(try scene.elsewhere(graph) == saved, "step \(step)")
                    if random.chance(0.5) { context.refreshAllObjects() }
                }
            }
        }

        @Test(arguments: StoreKind.everyWay, DataState.allCases)
        func takingAPartnerFreesBothFormerOnes(kind: StoreKind, state: DataState) throws {
            try kind.run(ModelBuilder().link(.init("Owner", "item", .one), .init("Item", "owner", .one))) { scene in
                for name in ["a", "b"] { scene.context.add("Owner", name, ["item": scene.context.add("Item", name)]) }
                try scene.bring(to: state)
                try scene.context.one("Owner", "a")["item"] = scene.context.one("Item", "b")
                #expect(try scene.context.all("Item").map { $0.labels("owner") } == [[], ["a"]])
                try scene.reopen()
                #expect(try scene.context.all("Owner").map { $0.labels("item") } == [["b"], []])
            }
        }

        @Test(arguments: StoreKind.everyWay, DataState.allCases)
        func aToManyWithoutInverseLosesDeletedMembers(kind: StoreKind, state: DataState) throws {
            try kind.run(ModelBuilder().link(.init("Owner", "items", .many), to: "Item")) { scene in
                scene.context.add("Owner", "o", ["items": Set(["a", "b"].map { scene.context.add("Item", $0) })])
                try scene.bring(to: state)
                let owner = try scene.context.one("Owner", "o")
                #expect(owner.labels("items") == ["a", "b"])
                scene.context.delete(try scene.context.one("Item", "a"))
                try scene.context.save()
                #expect(owner.labels("items") == ["b"])
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == ["b"])
            }
        }

        @Test(
            "Order and inverse are kept from either side", arguments: StoreKind.everyWay,
            DataState.allCases)
        func order(kind: StoreKind, state: DataState) throws {
            try kind.run(.owners(.ordered)) { scene in
                let items = ["c", "a"].map { scene.context.add("Item", $0) }
                scene.context.add("Owner", "o", ["items": NSOrderedSet(array: items)])
                try scene.bring(to: state)
                let owner = try scene.context.one("Owner", "o")
                scene.context.add("Item", "d", ["owner": owner])
                let list = owner.mutableOrderedSetValue(forKey: "items")
                list.insert(scene.context.add("Item", "b"), at: 1)
                list.moveObjects(at: [3], to: 0)
                try scene.context.one("Item", "c")["owner"] = nil
                #expect(list.array.labels == ["d", "b", "a"])
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == ["d", "b", "a"])
                #expect(try scene.context.all("Item").map { $0.labels("owner") } == [["o"], ["o"], [], ["o"]])
            }
        }

        @Test(arguments: StoreKind.everyWay, DataState.allCases)
        func theFourDeleteRules(kind: StoreKind, state: DataState) throws {
            let outcomes: [NSDeleteRule: [[String]]] = [
                .nullifyDeleteRule: [[]], .cascadeDeleteRule: [], .noActionDeleteRule: [["o"]],
                .denyDeleteRule: [["o"]],
            ]
            for (rule, owners) in outcomes {
                try kind.run(.owners(rule: rule)) { scene in
                    scene.context.add("Item", "a", ["owner": scene.context.add("Owner", "o")])
                    try scene.bring(to: state)
                    scene.context.delete(try scene.context.one("Owner", "o"))
                    #expect(try scene.context.all("Item").map { $0.labels("owner") } == owners)
                    if rule == .denyDeleteRule {
                        // An unsaved link to the deleted owner is a failure of its own.
                        let isNew = state == .unsaved && kind.way != .grandchild
                        let failures = isNew ? ["items 1600", "owner 1550"] : ["items 1600"]
                        #expect(try scene.context.failedSave().failures == failures)
                        scene.context.delete(try scene.context.one("Item", "a"))
                    } else if rule == .noActionDeleteRule, state == .unsaved {
                        #expect(try scene.context.failedSave().failures == ["owner 1550"])
                        try scene.context.one("Item", "a")["owner"] = nil
                    }
                    try scene.reopen()
                    #expect(try scene.context.all("Owner").isEmpty)
                    #expect(try scene.context.all("Item").count == (rule == .denyDeleteRule ? 0 : owners.count))
                }
            }
        }

        @Test(arguments: StoreKind.everyWay) func deleteRulesCanWaitForTheSave(kind: StoreKind) throws {
            try kind.run(.owners(rule: .cascadeDeleteRule)) { scene in
                let owner = scene.context.add("Owner")
                let item = scene.context.add("Item", "a", ["owner": owner])
                scene.context.propagatesDeletesAtEndOfEvent = false
                scene.context.delete(owner)
                scene.context.processPendingChanges()
                #expect(!item.isDeleted)
                try scene.reopen()
                #expect(try scene.context.all("Item").isEmpty)
            }
        }

        @Test(arguments: StoreKind.everyWay) func keyPathsReadAndWrite(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let owner = scene.context.add("Owner", "o")
                let items = [1, 2].map { scene.context.add("Item", "\($0)", ["rank": $0, "owner": owner]) }
                items[0].setValue("p", forKeyPath: "owner.name")
                #expect(items[1].value(forKeyPath: "owner.name") as? String == "p")
                #expect(owner.value(forKeyPath: "items.@sum.rank") as? Int == 3)
                #expect(owner["items"] as? Set<NSManagedObject> == Set(items))
                items[0].mutableSetValue(forKeyPath: "owner.items").remove(items[1])
                #expect(owner.value(forKeyPath: "items.@count") as? Int == 1)
                #expect(items[1].value(forKeyPath: "owner.name") == nil)
                #expect(items[1].dictionaryWithValues(forKeys: ["owner"])["owner"] is NSNull)
            }
        }

        private func edit(
            _ node: NSManagedObject, _ key: String, among nodes: [NSManagedObject], _ random: inout SeededGenerator
        ) {
            guard node.entity.relationshipsByName[key]?.isToMany == true else {
                node[key] = random.chance(0.2) ? nil : random.pick(nodes)
                return
            }
            switch random.below(4) {
            case 0: node[key] = NSOrderedSet(array: Array(nodes.shuffled(using: &random).prefix(3)))
            case 1: node.mutableSetValue(forKey: key).remove(random.pick(nodes))
            default: node.mutableSetValue(forKey: key).add(random.pick(nodes))
            }
        }
    }
}
