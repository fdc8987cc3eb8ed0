import CoreData
import Testing

extension Behaviour {
    @Suite struct Staleness {
        @Test(arguments: StoreKind.everyWay, [(-1.0, 0), (3600, 0), (0, 1)])
        func aFaultUsesFetchedValuesOnlyWithinTheInterval(kind: StoreKind, expected: (Double, Int)) throws {
            try kind.run(.items) { scene in
                try scene.elsewhere { for name in ["fault", "read"] { $0.add("Item", name, ["rank": 0]) } }
                scene.context.stalenessInterval = expected.0
                let items = try scene.context.all("Item")
                #expect(items[1]["rank"] as? Int == 0)
                try scene.elsewhere { for item in try $0.all("Item") { item["rank"] = 1 } }
                #expect(items.map { $0["rank"] as? Int } == [expected.1, 0])
            }
        }

        @Test(arguments: StoreKind.everyWay) func aWatchedObjectConflictsThoughUnchanged(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let context = scene.context
                try scene.elsewhere { $0.add("Item", "rate", ["rank": 0]) }
                let rate = try context.one("Item", "rate")
                for name in ["first", "second"] {
                    context.detectConflicts(for: rate)
                    context.add("Item", name)
                    try context.save()
                }
                context.detectConflicts(for: rate)
                context.add("Item", "third")
                try scene.elsewhere { try $0.one("Item", "rate")["rank"] = 1 }
                #expect(try context.failedSave().code == NSManagedObjectMergeError)
                #expect(try scene.elsewhere { try $0.all("Item").count } == 3)
                scene.atEveryLevel { $0.mergePolicy = NSMergePolicy.overwrite }
                try context.save()
                #expect(try scene.elsewhere { try $0.all("Item").compactMap { $0["rank"] as? Int } } == [1])
                #expect(try scene.elsewhere { try $0.all("Item").count } == 4)
            }
        }
    }
}
