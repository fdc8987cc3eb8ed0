import CoreData
import Testing

extension Behaviour {
    @Suite struct BatchInserts {
        @Test(arguments: StoreKind.allCases) func defaultsApplyAndValidationDoesNot(kind: StoreKind) throws {
            let model = ModelBuilder().attribute("Item", "rank", .integer64) { $0.defaultValue = 7 }
                .attribute("Item", "required", .string) { $0.isOptional = false }
                .attribute("Item", "list", .transformable)
            try kind.run(model) { scene in
                let ids = try scene.context.batchInsert([["name": "b", "list": ["x"]], ["name": "a", "rank": NSNull()]])
                #expect(try scene.stored() == ["a nil", "b 7"] && scene.context.registeredObjects.isEmpty)
                #expect(try ids.map(scene.context.existingObject).labels == ["b", "a"])
                #expect(try scene.context.one("Item", "b")["list"] as? [String] == ["x"])
            }
        }

        @Test(arguments: StoreKind.allCases) func handlersRunUntilTheyReturnTrue(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                var next = 0
                let dictionaries = NSBatchInsertRequest(entityName: "Item") { (values: NSMutableDictionary) in
                    next += 1
                    (values["name"], values["rank"]) = ("d\(next)", next)
                    return next > 2
                }
                let objects = NSBatchInsertRequest(entityName: "Item") { (object: NSManagedObject) in
                    next += 1
                    (object["name"], object["rank"]) = ("o\(next)", next)
                    return next > 5
                }
                for request in [dictionaries, objects] {
                    request.resultType = .count
                    #expect((try scene.context.execute(request) as? NSBatchInsertResult)?.result as? Int == 2)
                }
                #expect(try scene.stored() == ["d1 1", "d2 2", "o4 4", "o5 5"] && !scene.context.hasChanges)
            }
        }

        @Test(arguments: StoreKind.allCases) func oneBadRecordWritesNothing(kind: StoreKind) throws {
            try kind.run(.owners().entity("Item") { $0.uniquenessConstraints = [["name"]] }) { scene in
                try scene.addItems()
                let refusals: [([String: Any], Int)] = [
                    (["name": "a"], 133021), (["name": "new"], 133021), (["rank": 1e30], 1610),
                    (["rank": "text"], 134060), (["owner": NSNull()], 134060), (["unknown": 1], 134060),
                ]
                for (record, code) in refusals {
                    #expect(try cocoaError { try scene.context.batchInsert([["name": "new"], record]) }.code == code)
                }
                let owner = NSManagedObject(entity: scene.coordinator.managedObjectModel.entities[1], insertInto: nil)
                let linking = NSBatchInsertRequest(entityName: "Item") { (object: NSManagedObject) in
                    object["owner"] = owner
                    return false
                }
                #expect(try cocoaError { try scene.context.execute(linking) }.code == 134060)
                #expect(try scene.stored() == ["a 1", "b 2", "c 3"])
            }
        }
    }
}
