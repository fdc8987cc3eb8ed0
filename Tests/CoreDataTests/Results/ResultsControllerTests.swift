import CoreData
import Observation
import OpenCoreDataTestSupport
import Synchronization
import Testing

@Suite struct ResultsControllerTests {
    private typealias Controller = NSFetchedResultsController<any NSFetchRequestResult>

    private final class Snapshots: NSObject, NSFetchedResultsControllerDelegate {
        var snapshots: [NSDiffableDataSourceSnapshotReference] = []
        var otherCalls: Int = 0

        func controller(_ controller: Controller, didChangeContentWith snapshot: NSDiffableDataSourceSnapshotReference)
        {
            snapshots.append(snapshot)
        }

        func controllerDidChangeContent(_ controller: Controller) { otherCalls += 1 }
    }

    private final class Differences: NSObject, NSFetchedResultsControllerDelegate {
        var differences: [CollectionDifference<NSManagedObjectID>] = []
        var otherCalls: Int = 0

        func controller(_ controller: Controller, didChangeContentWith diff: CollectionDifference<NSManagedObjectID>) {
            differences.append(diff)
        }

        func controllerDidChangeContent(_ controller: Controller) { otherCalls += 1 }
    }

    private final class Reactor: NSObject, NSFetchedResultsControllerDelegate {
        var willChange: (Controller) -> Void = { _ in }
        var didChange: (Controller) -> Void = { _ in }

        func controllerWillChangeContent(_ controller: Controller) { willChange(controller) }

        func controllerDidChangeContent(_ controller: Controller) { didChange(controller) }

        func controller(_ controller: Controller, sectionIndexTitleForSectionName name: String) -> String? {
            name + "!"
        }
    }

    private func withContext(_ body: (NSManagedObjectContext) throws -> Void) throws {
        try StoreKind.inMemory.run(.listed) { try body($0.context) }
    }

    @Test func sectionsHaveNamesAndIndexTitles() throws {
        try withContext { context in
            for kind in [nil, "apple", "apricot", "école", "école"] { context.add("Item", kind)["kind"] = kind }
            let controller = context.itemController(by: "kind", sections: "kind")
            #expect(controller.fetchedObjects == nil && controller.sectionIndexTitles == [])
            try controller.performFetch()
            #expect(controller.sections?.map(\.name) == ["", "apple", "apricot", "école"])
            #expect(controller.sections?.map(\.numberOfObjects) == [1, 1, 1, 2])
            #expect(
                controller.sectionIndexTitles == ["A", "É"] && controller.section(forSectionIndexTitle: "É", at: 1) == 3
            )
            let reactor = Reactor()
            controller.delegate = reactor
            #expect(controller.sections?[1].indexTitle == "apple!")
            #expect(controller.indexPath(forObject: controller.object(at: [3, 1])) == [3, 1])
            #expect(controller.indexPath(forObject: context.add("Owner")) == nil)
        }
    }

    @Test func aTransientAttributeCanNameTheSections() throws {
        try StoreKind.sqlite.run(.listed.attribute("Item", "decade", .integer64) { $0.isTransient = true }) { scene in
            let items = [3, 12, 15].map { scene.context.add("Item", "i", ["rank": $0, "decade": $0 / 10]) }
            let controller = scene.context.itemController(by: "rank", sections: "decade") { $0.fetchBatchSize = 2 }
            let table = try TableReplica(controller)
            items[2].setValuesForKeys(["rank": 21, "decade": 2])
            try scene.context.save()
            #expect(table.take() == ["insert section 2 2", "move 1.1 2.0"])
        }
    }

    @Test func changesWaitWhileThereIsNoDelegate() throws {
        try withContext { context in
            let controller = context.itemController(by: "name")
            let table = try TableReplica(controller)
            controller.delegate = nil
            context.add("Item", "a")
            try context.save()
            #expect(controller.fetchedObjects == [])
            controller.delegate = table
            context.processPendingChanges()
            #expect(table.take() == ["insert 0.0"])
        }
    }

    @Test func aResetLeavesNoInvalidObject() throws {
        try withContext { context in
            context.add("Item", "saved")
            try context.save()
            context.add("Item", "unsaved")
            let (controller, reactor) = (context.itemController(by: "name"), Reactor())
            controller.delegate = reactor
            try controller.performFetch()
            context.reset()
            #expect(
                try controller.fetchedObjects == context.all("Item") && controller.fetchedObjects?.labels == ["saved"])
        }
    }

    @Test func aResetReportsOnlyTheRowsThatComeOrGo() throws {
        try withContext { context in
            for name in ["a", "c"] { context.add("Item", name) }
            try context.save()
            let controller = context.itemController(by: "name")
            let table = try TableReplica(controller)
            context.reset()
            try #expect(table.batchCount == 0 && controller.fetchedObjects == context.all("Item"))

            context.add("Item", "b")
            context.processPendingChanges()
            context.reset()
            #expect(table.take() == ["insert 0.1", "delete 0.1"] && controller.fetchedObjects?.labels == ["a", "c"])
        }
    }

    @Test func theDelegateIsGivenTheSameController() throws {
        try withContext { context in
            let (controller, other, reactor) = (
                context.itemController(by: "name"), context.itemController(by: "name"), Reactor()
            )
            var answers: [Bool] = []
            reactor.didChange = { given in
                let cast = NSFetchedResultsController<NSManagedObject>._viewing(given) as AnyObject
                answers = [
                    given === controller, given == controller, given !== other, given != other, cast === controller,
                ]
            }
            controller.delegate = reactor
            try controller.performFetch()
            context.add("Item")
            context.processPendingChanges()
            #expect(answers == [true, true, true, true, true])
        }
    }

    @Test(arguments: [0, 2]) func theDelegateMayEditSaveAndFetch(batchSize: Int) throws {
        try withContext { context in
            let (controller, reactor) = (
                context.itemController(by: "name") { $0.fetchBatchSize = batchSize }, Reactor()
            )
            controller.delegate = reactor
            try controller.performFetch()
            reactor.willChange = { _ in #expect(throws: Never.self) { try context.save() } }
            reactor.didChange = { if $0.fetchedObjects?.count == 1 { context.add("Item", "a") } }
            context.add("Item", "b")
            context.processPendingChanges()
            #expect(controller.fetchedObjects?.labels == ["a", "b"])
            reactor.willChange = { given in #expect(throws: Never.self) { try given.performFetch() } }
            context.add("Item", "c")
            context.processPendingChanges()
            #expect(controller.fetchedObjects?.labels == ["a", "b", "c"])
        }
    }

    @Test func aSnapshotDelegateGetsNothingElse() throws {
        try withContext { context in
            let (controller, delegate) = (context.itemController(by: "kind", sections: "kind"), Snapshots())
            controller.delegate = delegate
            try controller.performFetch()
            let items = ["a", "b"].map { context.add("Item", nil, ["kind": $0]) }
            let temporary = items.map(\.objectID)
            try context.save()
            items[1]["rank"] = 1
            context.processPendingChanges()
            let snapshots = delegate.snapshots.map { $0 as NSDiffableDataSourceSnapshot<String, NSManagedObjectID> }
            let permanent = items.map(\.objectID)
            #expect(
                snapshots.map(\.itemIdentifiers) == [[], temporary, permanent, permanent] && delegate.otherCalls == 0)
            #expect(
                snapshots[3].sectionIdentifiers == ["a", "b"] && snapshots[3].reloadedItemIdentifiers == [permanent[1]])
            #expect(
                (delegate.snapshots[3] as NSDiffableDataSourceSnapshot<Int, NSManagedObjectID>).sectionIdentifiers == [
                    0, 1,
                ])
        }
    }

    @Test func aSnapshotCanBeEdited() {
        var snapshot = NSDiffableDataSourceSnapshot<String, Int>()
        snapshot.appendSections(["b"])
        snapshot.appendItems([1, 2, 3])
        snapshot.insertSections(["a"], beforeSection: "b")
        snapshot.appendItems([4], toSection: "a")
        snapshot.moveItem(3, beforeItem: 4)
        snapshot.insertItems([5], afterItem: 1)
        snapshot.reloadItems([2, 5])
        snapshot.deleteItems([2])
        #expect(snapshot.itemIdentifiers == [3, 4, 1, 5] && snapshot.reloadedItemIdentifiers == [5])
        snapshot.moveSection("a", afterSection: "b")
        #expect(snapshot.indexOfItem(4) == 3 && snapshot.sectionIdentifier(containingItem: 3) == "a")
        snapshot.deleteSections(["b"])
        #expect(
            snapshot.numberOfItems == 2 && (snapshot as NSDiffableDataSourceSnapshotReference).numberOfSections == 1)
    }

    @Test(arguments: [nil, "kind"]) func differencesApplyToTheListOfIDs(sections: String?) throws {
        try withContext { context in
            let (controller, delegate) = (context.itemController(by: "name", sections: sections), Differences())
            controller.delegate = delegate
            try controller.performFetch()
            let items = ["a", "b", "c", "d"].map { context.add("Item", $0) }
            try context.obtainPermanentIDs(for: [items[3]])
            try context.save()
            (items[0]["name"], items[2]["rank"]) = ("z", 1)
            context.delete(items[1])
            context.processPendingChanges()
            guard sections == nil else { return #expect(delegate.differences.isEmpty && delegate.otherCalls == 2) }
            let ids = delegate.differences.reduce([NSManagedObjectID]?([])) { $0?.applying($1) }
            #expect(ids == [2, 3, 0].map { items[$0].objectID } && delegate.otherCalls == 0)
            #expect(
                delegate.differences.last?.insertions.first
                    == .insert(offset: 0, element: items[2].objectID, associatedWith: 2))
        }
    }

    @Test(.endsEventually) func changesComeAsAStreamThatEndsWithTheController() async throws {
        let scene = try Scene(.inMemory, model: ModelBuilder.listed.build())
        let context = scene.context
        let (stream, id) = try context.performAndWait {
            let controller = context.itemController(by: "kind", sections: "kind")
            let stream = controller.changes()
            try controller.performFetch()
            let item = context.add("Item", nil, ["kind": "a"])
            withExtendedLifetime(controller) { context.processPendingChanges() }
            return (stream, item.objectID)
        }
        let batches = await stream.reduce(into: []) { $0.append($1) }
        #expect(batches.map(\.isReload) == [true, false] && batches.last?.sections.map(\.name) == ["a"])
        #expect(batches.last?.objects.map(\.objectID) == [id] && batches.last?.objects.first?.newIndexPath == [0, 0])
    }

    @Test func observationSeesTheResultsChange() throws {
        try withContext { context in
            let controller = context.itemController(by: "name", where: "flag == YES")
            controller.alwaysTracksChanges = true
            try controller.performFetch()
            let calls = Atomic(0)
            withObservationTracking {
                _ = controller.fetchedObjects
            } onChange: {
                calls.add(1, ordering: .relaxed)
            }
            let item = context.add("Item", "a")
            context.processPendingChanges()
            #expect(calls.load(ordering: .relaxed) == 0)
            item["flag"] = true
            context.processPendingChanges()
            #expect(calls.load(ordering: .relaxed) == 1 && controller.fetchedObjects == [item])
        }
    }

    @Test func idsAreTrackedAndDictionariesAreNot() throws {
        try withContext { context in
            let item = context.add("Item", "a", ["kind": "k"])
            try context.save()
            let request = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
            request.resultType = .dictionaryResultType
            let controller = Controller(
                fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: "kind", cacheName: "c")
            try controller.performFetch()
            #expect(
                controller.sections?.first?.name == "k"
                    && (controller.object(at: [0, 0]) as? NSDictionary)?["name"] as? String == "a")
            controller.alwaysTracksChanges = true
            #expect(try cocoaError { try controller.performFetch() }.localizedDescription.contains("cannot track"))
            request.resultType = .managedObjectIDResultType
            try controller.performFetch()
            let ids = [item, context.add("Item", "b", ["kind": "k"])].map(\.objectID)
            context.processPendingChanges()
            #expect(
                controller.fetchedObjects as? [NSManagedObjectID] == ids
                    && controller.indexPath(forObject: ids[1]) == [0, 1])
        }
    }

    @Test(arguments: [0, 20]) func aChangeCostsASearch(batchSize: Int) throws {
        let stack = try GraphStack(NSSQLiteStoreType)
        try stack.withContext { context in
            let shelf = context.add("Shelf", "open", ["serial": 0])
            for serial in 0..<3000 { context.add("Item", "i", ["serial": serial * 2, "shelf": shelf]) }
            try context.save()
            context.reset()
            let controller = context.itemController(by: "serial", where: "shelf.name == 'open'") {
                $0.fetchBatchSize = batchSize
            }
            controller.alwaysTracksChanges = true
            try #expect(stack.queryCount { try controller.performFetch() } == 1)
            let pages = stack.queryCount {
                #expect((1000..<1040).map { controller.object(at: [0, $0]).graphSerial }.last == 2078)
            }
            #expect(
                pages == (batchSize == 0 ? 0 : 2) && context.registeredObjects.count == (batchSize == 0 ? 3000 : 40))

            let (item, first) = (controller.object(at: [0, 1000]), controller.object(at: [0, 0]))
            let search = stack.queryCount {
                item["serial"] = 5001
                context.add("Item", "new", ["serial": 7, "shelf": item["shelf"] as Any])
                context.processPendingChanges()
            }
            #expect(search <= (batchSize == 0 ? 1 : 30) && controller.indexPath(forObject: item) == [0, 2501])
            #expect(context.registeredObjects.count == (batchSize == 0 ? 3002 : 62) && first.graphSerial == 0)
            for serial in 0..<1500 {
                context.add("Item", "many", ["serial": -serial - 1, "shelf": item["shelf"] as Any])
            }
            try context.save()
            #expect(try controller.fetchedObjects == context.fetch(controller.fetchRequest))
        }
    }

    @Test(arguments: [0, 2]) func aRestoredStoreIsShown(batchSize: Int) throws {
        try StoreKind.sqlite.run(.items) { scene in
            let (context, coordinator, backup) = (
                scene.context, scene.coordinator, scene.directory.file("Backup.sqlite")
            )
            try scene.elsewhere { for name in ["a", "b"] { $0.add("Item", name) } }
            try coordinator.replacePersistentStore(at: backup, withPersistentStoreFrom: scene.url, type: .sqlite)
            try scene.elsewhere { $0.delete(try $0.one("Item", "b")) }
            let controller = context.itemController(by: "name") { $0.fetchBatchSize = batchSize }
            controller.alwaysTracksChanges = true
            try controller.performFetch()
            try coordinator.replacePersistentStore(at: scene.url, withPersistentStoreFrom: backup, type: .sqlite)
            if batchSize > 0 {
                context.processPendingChanges()
                #expect(controller.fetchedObjects == [])
            }
            try coordinator.addPersistentStore(type: .sqlite, at: scene.url)
            context.processPendingChanges()
            #expect(controller.fetchedObjects?.labels == ["a", "b"])
        }
    }

    @Test func aCastControllerOutlivesItsOriginal() throws {
        try withContext { context in
            let (cast, reactor) = (
                try #require(Controller._viewing(context.itemController(by: "name")) as? Controller), Reactor()
            )
            cast.delegate = reactor
            try cast.performFetch()
            context.add("Item", "a")
            context.processPendingChanges()
            #expect(cast.fetchedObjects?.count == 1)
            expectError(NSCoreDataError, "no persistent store coordinator") { try Controller().performFetch() }
        }
    }

    @Test(arguments: [false, true]) func aRelatedChangeThatWasSavedDuringAPauseCounts(fetchesAgain: Bool) throws {
        try withContext { context in
            let owner = context.add("Owner", "on", ["items": [context.add("Item", "a")]])
            try context.save()
            let controller = context.itemController(by: "name", where: "owner.name == 'on'")
            let table = try TableReplica(controller)
            controller.delegate = nil
            owner["name"] = "off"
            try context.save()
            owner["rank"] = 1
            controller.delegate = table
            if fetchesAgain { try controller.performFetch() }
            context.processPendingChanges()
            #expect(controller.fetchedObjects == [] && table.take() == (fetchesAgain ? [] : ["delete 0.0"]))
        }
    }

    @Test(arguments: StoreKind.allCases) func derivedValuesCountOnceTheyAreSaved(kind: StoreKind) throws {
        let lower = NSDerivedAttributeDescription()
        (lower.name, lower.type, lower.isOptional) = ("lower", .string, true)
        lower.derivationExpression = NSExpression(format: "lowercase:(name)")
        try kind.run(.owners().entity("Owner") { $0.properties.append(lower) }) { scene in
            let owners = ["A", "B"].map { scene.context.add("Owner", $0, ["items": [scene.context.add("Item", $0)]]) }
            try scene.context.save()
            let controller = scene.context.itemController(by: "name", where: "owner.lower == 'b'")
            let table = try TableReplica(controller)
            (owners[0]["name"], owners[1]["name"]) = ("B", "C")
            try scene.context.save()
            #expect(table.take() == ["delete 0.0", "insert 0.0"] && controller.fetchedObjects?.labels == ["A"])
        }
    }

    @Test(arguments: [false, true]) func aMergingChildFollowsWhatItsParentTakesBack(resets: Bool) throws {
        let scene = try Scene(.inMemory, model: ModelBuilder.listed.build())
        try scene.elsewhere { for name in ["a", "c"] { $0.add("Item", name) } }
        let (root, child) = (scene.context, scene.context.makeChild())
        child.automaticallyMergesChangesFromParent = true
        let controller = child.itemController(by: "name")
        let table = try child.performAndWait {
            let table = try TableReplica(controller)
            child.add("Item", "b")
            child.delete(try child.one("Item", "c"))
            try child.save()
            return table
        }
        root.performAndWait(resets ? root.reset : root.rollback)
        child.performAndWait { #expect(controller.fetchedObjects?.labels == ["a", "c"] && table.violations == []) }
    }
}
