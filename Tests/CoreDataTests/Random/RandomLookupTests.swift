import CoreData
import OpenCoreDataTestSupport
import Testing

/// With many unsaved changes, a fetch by a related object's attribute narrows them down before it tests them.
@Suite struct RandomLookupTests {
    @Test(arguments: StoreKind.everyWay) func fetchesThroughAToOneSeeEveryEdit(kind: StoreKind) throws {
        var random = SeededGenerator(seed: 1)
        try kind.run(ModelBuilder.owners().entity("Partner", parent: "Owner")) { scene in
            let context = scene.context
            func name() -> String { "n\(random.below(12))" }
            func add(_ entity: String) -> NSManagedObject { context.add(entity, name()) }
            for number in 0..<30 { add("Item")["owner"] = add(number.isMultiple(of: 2) ? "Owner" : "Partner") }
            try context.save()
            var (items, owners) = (try context.all("Item"), try context.all("Owner"))
            for step in 0..<120 {
                let (item, owner) = (random.pick(items), random.pick(owners))
                switch random.below(7) {
                case 0: items.append(context.add("Item", name(), ["owner": owner]))
                case 1: owners.append(add("Partner"))
                case 2: item["owner"] = owner
                case 3: item["name"] = name()
                case 4, 5: owner["name"] = name()
                default:
                    if step.isMultiple(of: 2) {
                        context.delete(owner)
                    } else {
                        try context.obtainPermanentIDs(for: [owner])
                    }
                }
                owners.removeAll(where: \.isDeleted)
                let format = random.pick(["owner.name == %@", "owner.name IN[c] {'N0', %@} AND name != 'n1'"])
                let wanted = name()
                let found = try context.all("Item", where: format, wanted)
                #expect(Set(found) == Set(items.filter(NSPredicate(format: format, wanted).evaluate)), "Step \(step)")
            }
        }
    }
}
