import CoreData
import Testing

extension Behaviour {
    @Suite struct BatchDeletes {
        @Test(arguments: StoreKind.allCases) func theFetchRequestPicksSavedRows(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                try scene.addItems()
                scene.context.add("Item", "unsaved", ["rank": 9])
                let fetch = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
                fetch.sortDescriptors = [NSSortDescriptor(key: "rank", ascending: false)]
                fetch.fetchLimit = 1
                let request = NSBatchDeleteRequest(fetchRequest: fetch)
                #expect((try scene.context.execute(request) as? NSBatchDeleteResult)?.result as? Bool == true)
                request.resultType = .resultTypeCount
                #expect((try scene.context.execute(request) as? NSBatchDeleteResult)?.result as? Int == 1)
                #expect(try scene.stored() == ["a 1"] && scene.context.registeredObjects.count == 1)
                #expect(try scene.context.batchInsert([[:]]).map { $0.uriRepresentation().lastPathComponent } == ["p4"])
                fetch.predicate = NSPredicate { _, _ in true }
                let refusal = try cocoaError { try scene.context.execute(NSBatchDeleteRequest(fetchRequest: fetch)) }
                #expect(try scene.stored().count == 2 && refusal.code == 134060)
            }
        }

        @Test(arguments: StoreKind.allCases) func objectIDsMayBeOfAnyEntity(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let objects = [scene.context.add("Owner"), scene.context.add("Item"), scene.context.add("Item", "b")]
                try scene.context.save()
                try scene.context.execute(NSBatchDeleteRequest(objectIDs: []))
                let ids = objects.prefix(2).map(\.objectID) + [scene.context.add("Item").objectID]
                try scene.context.execute(NSBatchDeleteRequest(objectIDs: ids))
                #expect(try scene.stored() == ["b nil"])
                #expect(try scene.elsewhere { try $0.all("Owner").isEmpty })
            }
        }

        @Test(arguments: StoreKind.allCases, [ModelBuilder.Shape.one, .many, .ordered])
        func nullifyClearsBothSides(kind: StoreKind, shape: ModelBuilder.Shape) throws {
            try kind.run(.owners(shape)) { scene in
                for name in ["a", "b"] { scene.context.add("Item", name, ["owner": scene.context.add("Owner", name)]) }
                try scene.reopen()
                #expect(try scene.context.batchDelete("Owner", where: "name == 'a'").count == 1)
                try scene.context.batchDelete("Item", where: "name == 'b'")
                #expect(try scene.context.all("Item", where: "owner == nil").labels == ["a"])
                #expect(try scene.context.one("Owner", "b").labels("items").isEmpty)
            }
        }

        @Test(arguments: StoreKind.allCases) func manyToManyLinksGo(kind: StoreKind) throws {
            try kind.run(ModelBuilder.items.link(.init("Tag", "items", .many), .init("Item", "tags", .many))) { scene in
                let tags = NSSet(array: ["x", "y"].map { scene.context.add("Tag", $0) })
                for name in ["a", "b"] { scene.context.add("Item", name, ["tags": tags]) }
                try scene.reopen()
                try scene.context.batchDelete("Tag", where: "name == 'x'")
                try scene.context.batchDelete("Item", where: "name == 'a'")
                #expect(try scene.context.one("Tag", "y").labels("items") == ["b"])
                #expect(try scene.context.all("Item", where: "tags.@count == 1").labels == ["b"])
            }
        }

        @Test(arguments: StoreKind.allCases, [1, 2, 3000]) func aCascadeFollowsARing(kind: StoreKind, size: Int) throws
        {
            let model = ModelBuilder.items.link(
                .init("Item", "next", .one, .cascadeDeleteRule), .init("Item", "previous", .one))
            try kind.run(model) { scene in
                let ring = (0..<size).map { scene.context.add("Item", "\($0)") }
                for index in ring.indices { ring[index]["next"] = ring[(index + 1) % size] }
                scene.context.add("Item", "apart")
                try scene.context.save()
                let deleted = try scene.context.batchDelete("Item", where: "name == '0'")
                #expect(deleted.count == size && Set(deleted) == Set(ring.map(\.objectID)))
                #expect(try scene.stored() == ["apart nil"])
            }
        }

        @Test(arguments: StoreKind.allCases) func denyRefusesTheWholeBatch(kind: StoreKind) throws {
            try kind.run(.owners(rule: .denyDeleteRule)) { scene in
                let (owner, _) = (scene.context.add("Owner", "full"), scene.context.add("Owner", "empty"))
                let item = scene.context.add("Item", "a", ["owner": owner])
                try scene.context.save()
                #expect(try cocoaError { try scene.context.batchDelete("Owner") }.code == 1600)
                try scene.context.execute(NSBatchDeleteRequest(objectIDs: [owner.objectID, item.objectID]))
                #expect(try scene.elsewhere { try $0.all("Owner").labels } == ["empty"])
            }
        }

        @Test(arguments: StoreKind.allCases) func contextsAreStaleUntilTheMerge(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let (context, owner) = (scene.context, scene.context.add("Owner", "o"))
                let items = ["a", "b"].map { context.add("Item", $0, ["owner": owner]) }
                try context.save()
                let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: context)
                let ids = try context.batchDelete("Item", where: "name == 'a'")
                #expect(owner.labels("items") == ["a", "b"] && !items[0].isDeleted && log.take().isEmpty)
                NSManagedObjectContext.mergeChanges(fromRemoteContextSave: [NSDeletedObjectsKey: ids], into: [context])
                let reported = log.notifications.first?.userInfo?[NSDeletedObjectsKey] as? Set<NSManagedObject>
                #expect(reported == [items[0]])
                #expect(owner.labels("items") == ["b"])
                owner["name"] = "p"
                try context.save()
                #expect(try scene.elsewhere { try $0.one("Owner", "p").labels("items") } == ["b"])
            }
        }

        @Test(arguments: StoreKind.allCases, [false, true])
        func aNullifiedObjectSavesAfterTheMerge(kind: StoreKind, loadsOwner: Bool) throws {
            try kind.run(.owners()) { scene in
                let context = scene.context
                context.add("Item", "a", ["owner": context.add("Owner", "o")])
                try scene.reopen()
                let item = try context.one("Item", "a")
                #expect(loadsOwner ? item.labels("owner") == ["o"] : item.label == "a")
                let ids = try context.batchDelete("Owner")
                NSManagedObjectContext.mergeChanges(fromRemoteContextSave: [NSDeletedObjectsKey: ids], into: [context])
                item["rank"] = 2
                try context.save()
                #expect(try scene.stored() == ["a 2"] && item["owner"] == nil)
            }
        }

        @Test func externalFilesGoWithTheirValues() throws {
            let model = ModelBuilder.items.attribute("Item", "data", .binaryData) {
                $0.allowsExternalBinaryDataStorage = true
            }
            try StoreKind.sqlite.run(model) { scene in
                func fileCount() throws -> Int {
                    try FileManager.default.subpathsOfDirectory(atPath: scene.url.deletingLastPathComponent().path)
                        .count { $0.contains("_EXTERNAL_DATA/") }
                }
                try scene.context.batchInsert(["a", "b"].map { ["name": $0, "data": Data(count: 2_000_000)] })
                #expect(try fileCount() == 2)
                try scene.context.batchUpdate(["data": NSNull()], where: "name == 'a'")
                #expect(try fileCount() == 1)
                try scene.context.batchDelete("Item")
                #expect(try fileCount() == 0)
            }
        }
    }
}
