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

        /// The second predicate reads the fetched object too, so its subquery's result must not be shared.
        @Test(arguments: StoreKind.allCases, DataState.allCases)
        func objectsWithOneOwnerShareOnlyWhatDependsOnIt(kind: StoreKind, state: DataState) throws {
            try kind.run(.owners()) { scene in
                for names in ["abc", "d"] {
                    let owner = scene.context.add("Owner")
                    for (rank, name) in names.enumerated() {
                        scene.context.add("Item", "\(name)", ["owner": owner, "rank": rank])
                    }
                }
                scene.context.add("Item", "e")
                try scene.bring(to: state)
                for (format, names) in [
                    ("owner.items.@count > 1", "abc"), ("SUBQUERY(owner.items, $i, $i.rank > rank).@count == 1", "b"),
                    ("owner.items.@count == 3 AND owner.items.@max.rank == 2", "abc"),
                    ("ANY owner.items.rank == 1", "abc"),
                ] {
                    #expect(try scene.context.all("Item", where: format).labels.joined() == names, "\(format)")
                }
            }
        }
    }
}
