import OpenCoreDataTestSupport
import Testing

@testable import CoreData

@Suite struct CascadeCostTests {
    private let trace: StatementTrace = StatementTrace()

    @Test func aCascadeReadsByLevelAndItsUndoReadsNothing() throws {
        try withTree { context, top in
            // The top's members, theirs, and those of the leaves.
            let deletion = trace.statements { context.deleteAndProcess(top) }
            #expect(deletion.count == 3 && context.deletedObjects.count == 1 + 7 + 7 * 17)
            let members = context.deletedObjects.subtracting([top])

            // The 127 changes go into the history 64, 32, 16, 8, 4, 2 and 1 at a time.
            let saved = try trace.statements { try context.save() }
            #expect(saved.count { $0.hasPrefix("INSERT") && $0.contains("ZCHANGETYPE") } == 7)
            #expect(try context.history().last?.changes?.count == 127)

            #expect(trace.statements { context.undo() } == [])
            #expect(members.allSatisfy { $0.isInserted && $0.cachedID == nil })
            let insertions = try trace.statements(startingWith: "INSERT") { try context.save() }
            #expect(insertions.count { $0.contains("ZITEM") || $0.contains("ZCHANGETYPE") } == 7 + 7)
            context.reset()
            try #expect(context.all("Item", where: "parent.parent.name == 'top'").count == 7 * 17)
        }
    }

    @Test func aCascadeCostsNothingForAControllerThatListsNoneOfIt() throws {
        try withTree { context, top in
            let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
            request.predicate = NSPredicate(format: "name == 'other'")
            request.fetchBatchSize = 10
            let controller = NSFetchedResultsController(
                fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: nil, cacheName: nil)
            controller.alwaysTracksChanges = true
            try controller.performFetch()
            #expect(trace.statements { context.deleteAndProcess(top) }.count == 3)
            #expect(controller.fetchedObjects?.labels == ["other"])
        }
    }

    @Test func aDeletionBeforeAControllersOffsetShiftsIt() throws {
        try StoreKind.inMemory.run(.items) { scene in
            let items = ["a", "b", "c"].map { scene.context.add("Item", $0) }
            try scene.context.save()
            let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
            request.fetchOffset = 1
            let controller = NSFetchedResultsController(
                fetchRequest: request, managedObjectContext: scene.context, sectionNameKeyPath: nil, cacheName: nil)
            controller.alwaysTracksChanges = true
            try controller.performFetch()
            scene.context.deleteAndProcess(items[0])
            #expect(controller.fetchedObjects?.labels == ["c"])
        }
    }

    @Test func aLongMemberListAgreesWithAnArray() throws {
        try StoreKind.inMemory.run(.items) { scene in
            let objects = (0..<100).map { _ in scene.context.add("Item") }
            var (list, expected, random) = (MemberList(), [NSManagedObject](), SeededGenerator(seed: 1))
            for step in 0..<2000 {
                let object = try #require(objects.randomElement(using: &random))
                let index = expected.firstIndex { $0 === object }
                // The list grows and shrinks in turn, past the sizes at which it is rebuilt.
                let appends = Int.random(in: 0..<10, using: &random) < (step / 250 % 2 == 0 ? 9 : 1)
                let hasChanged = appends ? list.append(object) : list.remove(object)
                #expect(hasChanged == (appends == (index == nil)))
                if appends, index == nil { expected.append(object) }
                if !appends, let index { expected.remove(at: index) }
            }
            #expect(list.elements == expected && list.count == expected.count)
        }
    }

    /// Gives a context with undo, on a store with history, that has loaded only the top of three levels.
    private func withTree(_ body: (NSManagedObjectContext, NSManagedObject) throws -> Void) throws {
        let model = ModelBuilder().link(
            .init("Item", "children", .many, .cascadeDeleteRule), .init("Item", "parent", .one))
        try Peer.run(model, trace.options().merging(Peer.tracking) { $1 }) { _, context in
            let top = context.add("Item", "top")
            context.add("Item", "other")
            for _ in 0..<7 {
                let branch = context.add("Item", "branch", ["parent": top])
                for _ in 0..<17 { context.add("Item", "leaf", ["parent": branch]) }
            }
            try context.save()
            context.reset()
            context.undoManager = UndoManager()
            try body(context, context.one("Item", "top"))
        }
    }
}

extension NSManagedObjectContext {
    fileprivate func deleteAndProcess(_ object: NSManagedObject) {
        delete(object)
        processPendingChanges()
    }
}
