import CoreData
import OpenCoreDataTestSupport
import Testing

/// Compares stored derived values with what the objects' own values and links give.
@Suite struct RandomDerivationTests {
    private struct Form {
        let entity: String
        let name: String
        let format: String
        let isText: Bool
        let expected: (NSManagedObject) -> Any?

        init(_ entity: String, _ name: String, _ format: String, number: @escaping (NSManagedObject) -> Int?) {
            (self.entity, self.name, self.format, isText, expected) = (entity, name, format, false, { number($0) })
        }

        init(_ entity: String, _ name: String, _ format: String, text: @escaping (NSManagedObject) -> String?) {
            (self.entity, self.name, self.format, isText, expected) = (entity, name, format, true, { text($0) })
        }
    }

    private static let entities: [String] = ["Owner", "Item", "Special", "Tag"]

    private let forms: [Form] = [
        Form("Owner", "itemCount", "items.@count", number: { $0.reach("items").count }),
        Form("Owner", "itemSum", "items.rank.@sum", number: { $0.reach("items").rankSum }),
        Form("Owner", "pinCount", "pins.@count", number: { $0.reach("pins").count }),
        Form("Owner", "linkCount", "items.tagCount.@sum", number: { $0.reach("items", "tags").count }),
        Form("Owner", "bestRank", "best.rank", number: { $0.reach("best").first?["rank"] as? Int }),
        Form("Item", "tagCount", "tags.@count", number: { $0.reach("tags").count }),
        Form("Item", "partCount", "parts.@count", number: { $0.reach("parts").count }),
        Form("Item", "siblings", "owner.items.@count", number: { $0.reach("owner", "items").count }),
        Form("Item", "ownerName", "owner.name", text: { $0.reach("owner").first?.label }),
        Form(
            "Item", "wholeOwner", "uppercase:(whole.owner.name)",
            text: { $0.reach("whole", "owner").first?.label.uppercased() }),
        Form("Special", "wholeName", "whole.name", text: { $0.reach("whole").first?.label }),
        Form("Tag", "itemSum", "items.@sum.rank", number: { $0.reach("items").rankSum }),
        Form("Tag", "friendCount", "friends.@count", number: { $0.reach("friends").count }),
        Form("Tag", "lower", "lowercase:(name)", text: { $0.label.lowercased() }),
    ]

    private func model(rule: NSDeleteRule) -> ModelBuilder {
        let friends = ModelBuilder.Side("Tag", "friends", .many)
        let model = ModelBuilder.owners(.ordered, rule: rule).entity("Special", parent: "Item")
            .link(.init("Item", "tags", .many), .init("Tag", "items", .many))
            .link(.init("Item", "parts", .many), .init("Item", "whole", .one)).link(friends, friends)
            .link(.init("Owner", "best", .one), to: "Item").link(.init("Owner", "pins", .many), to: "Tag")
        return forms.reduce(model) { $0.derived($1.entity, $1.name, $1.isText ? .string : .integer64, from: $1.format) }
    }

    @Test(arguments: StoreKind.allCases, GraphEditor.seeds(8))
    func storedValuesEqualARecomputation(kind: StoreKind, seed: UInt64) throws {
        var random = SeededGenerator(seed: seed)
        try kind.run(model(rule: seed.isMultiple(of: 2) ? .nullifyDeleteRule : .cascadeDeleteRule)) { scene throws in
            for step in 0..<40 {
                try scene.elsewhere { context in
                    if step > 3, random.chance(0.3) { return try runBatch(in: context, &random) }
                    for _ in 0...random.below(8) { try edit(context, &random) }
                    // A saved link without an inverse may be left dangling, but a new one is not valid.
                    for owner in try context.all("Owner")
                    where (owner.changedValues()["best"] as? NSManagedObject)?.isDeleted == true { owner["best"] = nil }
                }
                try scene.elsewhere { context in
                    for form in forms {
                        let objects = try context.all(form.entity)
                        try #require(
                            objects.map { "\($0[form.name] ?? "nil")" }
                                == objects.map { "\(form.expected($0) ?? "nil")" },
                            "\(form.entity).\(form.name) after step \(step)")
                    }
                }
            }
        }
    }

    private func edit(_ context: NSManagedObjectContext, _ random: inout SeededGenerator) throws {
        let entity = random.pick(Self.entities)
        let objects = try context.all(entity)
        guard objects.count > random.below(5) else { return _ = context.add(entity, "N\(random.below(100))") }
        let object = random.pick(objects)
        switch random.below(12) {
        case 0: context.delete(object)
        case 1: object["name"] = "M\(random.below(100))"
        case 2..<5 where object.entity.attributesByName["rank"] != nil:
            object["rank"] = random.chance(0.2) ? nil : random.below(50)
        default:
            let relationship = random.pick(object.entity.relationshipsByName.values.sorted { $0.name < $1.name })
            let others = try context.all(#require(relationship.destinationEntity?.name))
            guard !others.isEmpty else { return }
            let other = random.pick(others)
            guard relationship.isToMany else { return object[relationship.name] = random.chance(0.2) ? nil : other }
            let members = object.mutableSetValue(forKey: relationship.name)
            guard !members.contains(other) else { return members.remove(other) }
            // A to-many without an inverse has room for one owner only.
            for owner in objects where relationship.inverseRelationship == nil {
                owner.mutableSetValue(forKey: relationship.name).remove(other)
            }
            members.add(other)
        }
        context.processPendingChanges()
    }

    private func runBatch(in context: NSManagedObjectContext, _ random: inout SeededGenerator) throws {
        let some = "name ENDSWITH '\(random.below(10))'"
        switch random.below(5) {
        case 0: try context.batchInsert([["name": "B\(random.below(100))", "rank": random.below(50)]])
        case 1: try context.batchUpdate(["rank": random.below(50), "name": "U\(random.below(100))"], where: some)
        case 2: try context.batchUpdate(["rank": NSExpression(format: "rank + tagCount + 1")])
        case 3:
            let request = NSBatchUpdateRequest(entityName: random.pick(Self.entities))
            request.propertiesToUpdate = ["name": "R\(random.below(100))"]
            request.predicate = NSPredicate(format: "name < 'N5'")
            try context.execute(request)
        default: try context.batchDelete(random.pick(Self.entities), where: some)
        }
    }
}

extension NSManagedObject {
    /// The objects that exist at the end of these relationships, once for each way to them.
    fileprivate func reach(_ keys: String...) -> [NSManagedObject] {
        keys.reduce([self]) { objects, key in
            objects.flatMap { $0.objectIDs(forRelationshipNamed: key) }
                .compactMap { try? managedObjectContext?.existingObject(with: $0) }
        }
    }
}

extension [NSManagedObject] {
    fileprivate var rankSum: Int { compactMap { $0["rank"] as? Int }.reduce(0, +) }
}
