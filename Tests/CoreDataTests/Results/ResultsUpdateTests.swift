import CoreData
import Testing

@Suite struct ResultsUpdateTests {
    private static let batchSizes: [Int] = [0, 2]

    /// Items with these names, saved, and ranked in this order.
    private func withItems(_ names: [String], _ kind: StoreKind, _ body: (NSManagedObjectContext) throws -> Void) throws
    {
        try kind.run(.listed) { scene in
            for (rank, name) in names.enumerated() { scene.context.add("Item", name, ["rank": rank, "kind": name]) }
            try scene.reopen()
            try body(scene.context)
        }
    }

    @Test("A change to an attribute that is not sorted by gives one update", arguments: StoreKind.everyWay, batchSizes)
    func update(kind: StoreKind, batchSize: Int) throws {
        try withItems(["A", "B", "C"], kind) { context in
            let controller = context.itemController(by: "name") { $0.fetchBatchSize = batchSize }
            let table = try TableReplica(controller)
            try context.one("Item", "B")["rank"] = 9
            try context.save()
            #expect(table.take() == ["update 0.1 0.1"])
            try context.mergeSaves { try $0.one("Item", "C")["rank"] = 9 }
            #expect(table.take() == ["update 0.2 0.2"] && controller.object(at: [0, 2])["rank"] as? Int == 9)
        }
    }

    @Test("A new sort value gives one move", arguments: StoreKind.everyWay, batchSizes)
    func move(kind: StoreKind, batchSize: Int) throws {
        try withItems(["A", "B", "C"], kind) { context in
            let controller = context.itemController(by: "name") { $0.fetchBatchSize = batchSize }
            let table = try TableReplica(controller)
            for (name, change) in [("D", "move 0.0 0.2"), ("Ba", "move 0.0 0.0")] {
                controller.object(at: [0, 0])["name"] = name
                context.processPendingChanges()
                #expect(table.take() == [change])
            }
            #expect(controller.fetchedObjects?.labels == ["Ba", "C", "D"])
        }
    }

    @Test("A sort order that splits a section is an error", arguments: StoreKind.allCases, batchSizes)
    func tornSection(kind: StoreKind, batchSize: Int) throws {
        try withItems(["y", "x", "y"], kind) { context in
            let controller = context.itemController(by: "rank", sections: "kind") { $0.fetchBatchSize = batchSize }
            let error = try cocoaError { try controller.performFetch() }
            #expect(
                error.code == 134060 && error.localizedDescription.contains("index 2") && controller.sections == nil)
            let last = try #require(try context.all("Item", by: "rank").last)
            last["kind"] = "x"
            let table = try TableReplica(controller)
            #expect(table.sections.map(\.name) == ["y", "x"])
            // While it tracks it cannot throw, so the row joins its section.
            last["kind"] = "y"
            context.processPendingChanges()
            #expect(table.take() == ["move 1.1 0.1"] && table.violations == [])
        }
    }

    @Test("A section goes before its last row", arguments: StoreKind.everyWay, batchSizes)
    func emptiedSection(kind: StoreKind, batchSize: Int) throws {
        try withItems(["a", "b", "c"], kind) { context in
            let controller = context.itemController(by: "kind", sections: "kind") { $0.fetchBatchSize = batchSize }
            let table = try TableReplica(controller)
            context.delete(controller.object(at: [1, 0]))
            context.processPendingChanges()
            #expect(table.take() == ["delete section 1 b", "delete 1.0"] && table.violations == [])
        }
    }

    @Test("A merge brings in an object that was not loaded", arguments: StoreKind.everyWay, batchSizes)
    func mergedMatch(kind: StoreKind, batchSize: Int) throws {
        try withItems(["A"], kind) { context in
            let controller = context.itemController(by: "name", where: "flag == YES") { $0.fetchBatchSize = batchSize }
            let table = try TableReplica(controller)
            #expect(context.registeredObjects.isEmpty)
            try context.mergeSaves { try $0.one("Item", "A")["flag"] = true }
            #expect(table.take() == ["insert 0.0"] && controller.fetchedObjects?.labels == ["A"])
        }
    }

    @Test("The fetch limit holds after changes", arguments: StoreKind.everyWay, batchSizes)
    func limit(kind: StoreKind, batchSize: Int) throws {
        try withItems(["B", "C", "D", "E", "F"], kind) { context in
            let controller = context.itemController(by: "name") { ($0.fetchLimit, $0.fetchBatchSize) = (5, batchSize) }
            let table = try TableReplica(controller)
            context.add("Item", "A")
            context.processPendingChanges()
            #expect(table.take() == ["delete 0.4", "insert 0.0"])
            #expect(controller.fetchedObjects?.labels == ["A", "B", "C", "D", "E"])
        }
    }

    @Test("A change to a related object counts", arguments: StoreKind.everyWay, batchSizes)
    func relatedChange(kind: StoreKind, batchSize: Int) throws {
        try withItems(["A", "B"], kind) { context in
            try context.mergeSaves { other in
                other.add("Owner", "o", ["active": false, "items": Set(try other.all("Item"))])
            }
            let controller = context.itemController(by: "name", where: "owner.active == YES") {
                $0.fetchBatchSize = batchSize
            }
            let table = try TableReplica(controller)
            try context.one("Owner", "o")["active"] = true
            try context.save()
            #expect(table.take() == ["insert 0.0", "insert 0.1"])
            try context.mergeSaves { try $0.one("Owner", "o")["active"] = false }
            #expect(table.take() == ["delete 0.0", "delete 0.1"])
        }
    }

    @Test("Saving through the parents shows no duplicate", arguments: StoreKind.allCases, batchSizes)
    func nestedInsertion(kind: StoreKind, batchSize: Int) throws {
        let scene = try Scene(kind, model: ModelBuilder.listed.build())
        let middle = scene.context.makeChild()
        let leaf = middle.makeChild()
        let shown = try leaf.levels.map { context in
            context.automaticallyMergesChangesFromParent = true
            let controller = context.itemController(by: "name") { $0.fetchBatchSize = batchSize }
            return (
                context: context, controller: controller,
                table: try context.performAndWait { try TableReplica(controller) }
            )
        }
        try leaf.performAndWait {
            leaf.add("Item", "A")
            try leaf.saveThrough()
        }
        for (context, controller, table) in shown.reversed() {
            try context.performAndWait {
                let item = try context.one("Item", "A")
                #expect(table.take().filter { !$0.hasPrefix("update") } == ["insert 0.0"] && table.violations == [])
                #expect(controller.fetchedObjects == [item] && controller.indexPath(forObject: item) == [0, 0])
            }
        }
    }

    @Test("A batch delete shows once it is merged", arguments: StoreKind.everyWay, batchSizes)
    func batchDelete(kind: StoreKind, batchSize: Int) throws {
        try withItems(["A", "B", "C"], kind) { context in
            let controller = context.itemController(by: "name") { $0.fetchBatchSize = batchSize }
            let table = try TableReplica(controller)
            let doomed = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
            doomed.predicate = NSPredicate(format: "name != 'B'")
            let request = NSBatchDeleteRequest(fetchRequest: doomed)
            request.resultType = .resultTypeObjectIDs
            let ids = try #require((try context.execute(request) as? NSBatchDeleteResult)?.result)
            context.processPendingChanges()
            #expect(table.take() == [] && controller.fetchedObjects?.count == 3)
            NSManagedObjectContext.mergeChanges(fromRemoteContextSave: [NSDeletedObjectsKey: ids], into: [context])
            #expect(table.take() == ["delete 0.0", "delete 0.2"] && table.violations == [])
            controller.object(at: [0, 0])["rank"] = 9
            try context.save()
        }
    }
}
