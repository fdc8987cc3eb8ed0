import CoreData
import Testing

extension Behaviour {
    @Suite struct PredicateReuse {
        @Test(arguments: StoreKind.allCases) func aListOfObjectsStillMatchesOnceTheyAreSaved(kind: StoreKind) throws {
            try kind.run(ModelBuilder.items) { scene in
                let items = ["a", "b", "c"].map { (name: String) in scene.context.add("Item", name) }
                let predicate = NSPredicate(format: "SELF IN %@", Array(items.prefix(2)))
                #expect(items.map(predicate.evaluate) == [true, true, false])
                try scene.context.save()
                #expect(items.map(predicate.evaluate) == [true, true, false])
                #expect(items.map(\.objectID).map(predicate.evaluate) == [true, true, false])
            }
        }
    }
}
