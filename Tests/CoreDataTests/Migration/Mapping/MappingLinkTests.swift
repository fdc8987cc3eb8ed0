import OpenCoreDataTestSupport
import Testing

@testable import CoreData

@Suite struct MappingLinkTests {
    private typealias Side = ModelBuilder.Side

    /// Every shape of relationship, with a derived count.
    private static var model: NSManagedObjectModel {
        let friends = Side("Item", "friends", .ordered)
        return ModelBuilder.owners(.ordered).entity("Special", parent: "Item")
            .link(Side("Owner", "liked", .ordered), Side("Item", "fans", .ordered))
            .link(Side("Owner", "seen", .many), Side("Item", "viewers", .many))
            .link(Side("Owner", "best", .one), Side("Item", "bestOf", .one))
            .link(Side("Item", "children", .many), Side("Item", "parent", .one))
            .link(friends, friends).link(Side("Item", "maker", .one), to: "Owner")
            .link(Side("Owner", "spares", .ordered), to: "Item")
            .derived("Owner", "total", .integer64, from: "items.@count")
            .derived("Owner", "seenCount", .integer64, from: "seen.@count")
            .derived("Item", "ownerName", .string, from: "owner.name").build()
    }

    private func graph(_ context: NSManagedObjectContext) throws -> [String] {
        try (context.all("Owner") + context.all("Item")).flatMap { object in
            object.entity.propertiesByName.keys.sorted().map { key in
                let isLink = object.entity.relationshipsByName[key] != nil
                return
                    "\(object.entity.name ?? "") \(object.label).\(key) \(isLink ? object.labels(key) : object[key] ?? "")"
            }
        }
    }

    @Test(arguments: [false, true], [[], ["Owner"], ["Item", "Special"], ["Owner", "Item", "Special"]])
    func everyLinkAndOrderSurvives(ownersFirst: Bool, withPolicies: [String]) throws {
        var random = SeededGenerator(seed: 6)
        let scene = try MappingScene(from: Self.model, to: Self.model) { context in
            let owners = (0..<5).map { context.add("Owner", "o\($0)") }
            let items = (0..<20).map { context.add($0 % 3 == 0 ? "Special" : "Item", "i\($0)") }
            for (index, item) in items.shuffled(using: &random).enumerated() {
                for key in ["owner", "maker", "bestOf"] { item[key] = owners.randomElement(using: &random) }
                item["parent"] = items.randomElement(using: &random)
                item["friends"] = NSOrderedSet(array: Array(items.shuffled(using: &random).prefix(3)))
                for key in ["fans", "viewers"] { item[key] = Array(owners.shuffled(using: &random).prefix(3)) }
                owners[index % 4].mutableOrderedSetValue(forKey: "spares").add(item)
            }
        }
        let expected = try graph(MappingScene.open(scene.source, model: Self.model))
        let names = ownersFirst ? ["Owner", "Item", "Special"] : ["Special", "Item", "Owner"]
        let context = try scene.migrate(
            .of(names.map { .map($0, policy: withPolicies.contains($0) ? PlainPolicy.self : nil) }))
        #expect(Set(try graph(context)).symmetricDifference(expected).sorted() == [])
        #expect(try context.all("Item").count == 20)
    }

    @Test(arguments: [false, true])
    func anEntityCanBeSplitByFilters(ownersFirst: Bool) throws {
        let new = ModelBuilder.owners(.ordered).entity("Low", parent: "Item").entity("High", parent: "Item")
        let scene = try MappingScene(from: .owners(.ordered), to: new) { context in
            context.add("Owner", "o")["items"] = [9, 1, 5, 8].map { context.add("Item", "i\($0)", ["rank": $0]) }
        }
        let items: [NSEntityMapping] = [
            .map("Item", to: "Low", where: "rank < 5"), .map("Item", to: "High", where: "rank > 5"),
        ]
        // This names one of the two mappings, and must not undo the links of the other.
        let owner = NSEntityMapping.map("Owner", ["items": NSEntityMapping.lookUp("$source.items", in: "High")])
        let context = try scene.migrate(.of(ownersFirst ? [owner] + items : items + [owner]))
        #expect(try context.one("Owner", "o").labels("items") == ["i9", "i8", "i1"])
        #expect(try context.all("Low").labels == ["i1"])
    }

    @Test func aRequestThatIncludesSubentitiesMapsEachObjectOnce() throws {
        func model() -> ModelBuilder { ModelBuilder.items.entity("Special", parent: "Item") }
        let scene = try MappingScene(from: model(), to: model()) { context in
            context.add("Item", "a")
            context.add("Special", "b")
        }
        let items = NSEntityMapping.map("Item")
        items.sourceExpression = NSFetchRequestExpression.expression(
            forFetch: NSExpression(forConstantValue: NSFetchRequest<NSManagedObject>(entityName: "Item")),
            context: NSExpression(format: "$manager.sourceContext"), countOnly: false)
        let context = try scene.migrate(items, .map("Special"))
        #expect(try context.all("Item").map(\.entity.name) == ["Item", "Special"])
    }

    @Test func wrongDestinationsAreErrors() throws {
        let new = ModelBuilder.items.link(Side("Owner", "first", .one), to: "Item")
        let scene = try MappingScene(from: .owners(), to: new) { context in
            context.add("Owner", "o")["items"] = [context.add("Item", "a"), context.add("Item", "b")]
        }
        for (format, cause) in [
            (NSEntityMapping.lookUp("$source.items", in: "Item"), "gave 2 objects"), ("$source.name", "a string"),
            (NSEntityMapping.lookUp("$source", in: "Owner"), "an object of Owner"),
            (NSEntityMapping.lookUp("$source.items", in: "Itme"), "no entity mapping named \"Itme\""),
        ] {
            let message = try scene.failure(.map("Item"), .map("Owner", ["first": format])).localizedDescription
            #expect(message.contains("Owner.first") && message.contains(cause))
        }
    }

    @Test func countsAreValidatedAtTheEnd() throws {
        let new = ModelBuilder.items.link(
            Side("Owner", "items", .many) { ($0.isOptional, $0.minCount, $0.maxCount) = (false, 1, 2) },
            Side("Item", "owner", .one))
        let scene = try MappingScene(from: .owners(), to: new) { context in
            for count in [0, 2, 3] { context.add("Owner")["items"] = (0..<count).map { _ in context.add("Item") } }
        }
        let error = try scene.failure(.map("Item"), .map("Owner"))
        #expect((error.userInfo[NSUnderlyingErrorKey] as? NSError)?.failures == ["items 1580", "items 1590"])
    }

    @Test(arguments: [false, true])
    func liveObjectsStayBounded(ownersFirst: Bool) throws {
        // An attribute with external storage makes the batches small.
        func model() -> ModelBuilder {
            ModelBuilder.owners(.ordered).attribute("Item", "data", .binaryData) {
                $0.allowsExternalBinaryDataStorage = true
            }
        }
        let names = (0..<1100).map { "i\($0)" }
        let scene = try MappingScene(from: model(), to: model()) { context in
            context.add("Owner", "o")["items"] = names.map { context.add("Item", $0) }.reversed().map(\.self)
        }
        var peak = 0
        let script = ScriptedPolicy.Script(for: scene.manager)
        script.create = { _, _, manager, usual in
            try usual()
            // Asking for `registeredObjects` would load them all.
            peak = max(
                peak, manager.sourceContext.graph.identityMap.count, manager.destinationContext.graph.identityMap.count)
        }
        script.link = script.create
        let mappings: [NSEntityMapping] = ["Owner", "Item"].map { .map($0, policy: ScriptedPolicy.self) }
        let context = try scene.migrate(.of(ownersFirst ? mappings : mappings.reversed()))
        #expect(peak <= 20)
        #expect(try context.one("Owner", "o").labels("items") == names.reversed())
    }
}
