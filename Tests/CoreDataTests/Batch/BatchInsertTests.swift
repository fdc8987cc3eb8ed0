import CoreData
import Testing

extension Behaviour {
    @Suite struct BatchInserts {
        @Test(arguments: StoreKind.allCases) func defaultsApplyAndValidationDoesNot(kind: StoreKind) throws {
            let model = ModelBuilder().attribute("Item", "rank", .integer64) { $0.defaultValue = 7 }
                .attribute("Item", "required", .string) { $0.isOptional = false }
                .attribute("Item", "list", .transformable)
            try kind.run(model) { scene in
                let ids = try scene.context.batchInsert([
                    ["name": "b", "list": ["x"]], ["name": "a", "rank": NSNull()],
                ])
                #expect(try scene.stored() == ["a nil", "b 7"] && scene.context.registeredObjects.isEmpty)
                #expect(try ids.map(scene.context.existingObject).labels == ["b", "a"])
                #expect(try scene.context.one("Item", "b")["list"] as? [String] == ["x"])
            }
        }

        @Test(arguments: StoreKind.allCases) func handlersRunUntilTheyReturnTrue(kind: StoreKind) throws {
            try kind.run(.items) { scene throws in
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

        @Test(arguments: StoreKind.allCases, 1...4) func theMergePolicyDecidesAClash(kind: StoreKind, type: UInt) throws
        {
            let model = ModelBuilder.items.attribute("Item", "code", .uuid)
                .entity("Item") { $0.uniquenessConstraints = [["name"], ["code"]] }
            try kind.run(model) { scene in
                let (context, code) = (scene.context, UUID())
                let old = try context.batchInsert([["name": "a", "rank": 1], ["name": "b", "rank": 2, "code": code]])
                context.mergePolicy = NSMergePolicy(merge: try #require(NSMergePolicyType(rawValue: type)))
                let ids = try context.batchInsert([
                    ["name": "a", "rank": 5], ["name": "c", "code": code], ["name": "d", "rank": 6],
                    ["name": "d", "rank": 7],
                ])
                if type == 2 || type == 3 {
                    #expect(try scene.stored() == ["a 5", "c 2", "d 7"])
                    #expect(ids.count == 3 && Set(ids).isSuperset(of: old))
                    #expect(try cocoaError { try context.batchInsert([["name": "a", "code": code]]) }.code == 133021)
                } else {
                    #expect(try scene.stored() == ["a 1", "b 2", "d 6"] && ids.count == 1)
                }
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
