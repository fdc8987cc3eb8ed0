import CoreData
import Testing

extension Behaviour {
    @Suite struct BatchUpdates {
        @Test(arguments: StoreKind.allCases) func constantsAndExpressionsAreWritten(kind: StoreKind) throws {
            try kind.run(.items.attribute("Item", "price", .decimal).attribute("Item", "day", .date)) { scene in
                try scene.addItems()
                let day = Date(timeIntervalSinceReferenceDate: 5)
                let price = try #require(scene.coordinator.managedObjectModel.entities[0].attributesByName["price"])
                #expect(try scene.context.batchUpdate([price: 1.5, "day": day], where: "rank > 1").count == 2)
                try scene.context.batchUpdate(["name": NSExpression(forConstantValue: "it's")], where: "rank == 3")
                try scene.context.batchUpdate([
                    "rank": NSExpression(format: "rank * 10"), "price": NSExpression(format: "price + rank"),
                    "day": NSExpression(format: "day + 60"),
                ])
                #expect(try scene.stored() == ["a 10", "b 20", "it's 30"])
                #expect(try scene.stored("price") == ["a nil", "b 3.5", "it's 4.5"])
                #expect(scene.context.registeredObjects.isEmpty)
                #expect(try scene.context.one("Item", "b")["day"] as? Date == day + 60)
            }
        }

        @Test(arguments: StoreKind.allCases, [false, true])
        func aStaleEditConflicts(kind: StoreKind, isComputed: Bool) throws {
            try kind.run(.items) { scene in
                let item = scene.context.add("Item", "a", ["rank": 1])
                try scene.context.save()
                let value: Any = isComputed ? NSExpression(format: "rank + 1") : 2
                #expect(try scene.context.batchUpdate(["rank": value]) == [item.objectID])
                #expect(item["rank"] as? Int == 1)
                item["name"] = "b"
                #expect(try scene.context.failedSave().code == 133020)
            }
        }

        @Test(arguments: StoreKind.allCases) func subentitiesCanBeLeftOut(kind: StoreKind) throws {
            try kind.run(.items.entity("Part", parent: "Item")) { scene in
                for entity in ["Item", "Part"] { scene.context.add(entity, entity) }
                try scene.context.save()
                let request = NSBatchUpdateRequest(entityName: "Item")
                (request.propertiesToUpdate, request.includesSubentities) = (["rank": 1], false)
                request.resultType = .updatedObjectsCountResultType
                #expect((try scene.context.execute(request) as? NSBatchUpdateResult)?.result as? Int == 1)
                #expect(try scene.stored() == ["Item 1", "Part nil"] && request.entity.name == "Item")
            }
        }

        @Test(arguments: StoreKind.allCases) func aRefusedUpdateWritesNothing(kind: StoreKind) throws {
            let model = ModelBuilder.owners().attribute("Item", "small", .integer16)
                .entity("Item") { $0.uniquenessConstraints = [["name"]] }
            try kind.run(model) { scene in
                try scene.addItems()
                let refusals: [(String, Any, Int)] = [
                    ("owner", NSNull(), 134060), ("smal", 1, 134060), ("small", "text", 134060),
                    ("small", 40000, 1610), ("small", -40000, 1620), ("name", "same", 133021),
                    ("small", NSExpression(format: "rank * 15000"), 1610),
                    ("small", NSExpression(forKeyPath: "name"), 134060),
                    ("small", NSExpression(format: "rank * 9223372036854775807"), 134060),
                ]
                for (key, value, code) in refusals {
                    #expect(try cocoaError { try scene.context.batchUpdate(["rank": 0, key: value]) }.code == code)
                }
                #expect(try cocoaError { try scene.context.batchUpdate([:]) }.code == 134060)
                #expect(try scene.stored() == ["a 1", "b 2", "c 3"])
            }
        }

        @Test(arguments: StoreKind.allCases) func concurrentIncrementsAllCount(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                try scene.context.batchInsert([["name": "a", "rank": 0]])
                let coordinator = scene.coordinator
                DispatchQueue.concurrentPerform(iterations: 40) { _ in
                    let context = NSManagedObjectContext(.privateQueue)
                    context.persistentStoreCoordinator = coordinator
                    #expect(throws: Never.self) {
                        try context.performAndWait {
                            try context.batchUpdate(["rank": NSExpression(format: "rank + 1")]).count
                        }
                    }
                }
                #expect(try scene.stored() == ["a 40"])
            }
        }
    }
}
