import OpenCoreDataTestSupport
import Testing

@testable import CoreData

@Suite struct ObjectGraphTests {
    @Test func theCheckFindsAStateThatTheListsDoNotHave() throws {
        try StoreKind.inMemory.run(.owners()) { scene in
            let item = scene.context.add("Item", "a", ["owner": scene.context.add("Owner")])
            try scene.context.graph.checkInvariants()
            try scene.context.save()
            try scene.context.graph.checkInvariants()
            _ = item.state.record(.updated)
            let error = try cocoaError { try scene.context.graph.checkInvariants() }
            #expect(error.localizedDescription == "Item 1 disagrees with the pending changes.")
        }
    }

    @Test func setsOfPendingChangesStayCurrentOnceTheyWereRead() throws {
        try StoreKind.inMemory.run(.items) { scene in
            let context = scene.context
            func sets() -> [[String]] {
                [context.insertedObjects, context.updatedObjects, context.deletedObjects].map { $0.labels.sorted() }
            }
            let (a, b) = (context.add("Item", "a"), context.add("Item", "b"))
            let held = context.insertedObjects
            try context.save()
            #expect(sets() == [[], [], []])
            let (c, _) = (context.add("Item", "c"), context.add("Item", "d"))
            for item in [a, b] { item["rank"] = 1 }
            #expect(sets() == [["c", "d"], ["a", "b"], []])
            for item in [b, c] { context.delete(item) }
            context.refresh(a, mergeChanges: false)
            #expect(sets() == [["d"], [], ["b"]])
            #expect(held == [a, b])
        }
    }

    @Test func aDepartureLogKnowsWhenItHasForgotten() {
        let objects = (0..<600).map { _ in NSManagedObject() }
        var log = DepartureLog()
        for object in objects { log.add([object]) }
        #expect(log.departures(since: 598).map(Array.init) == objects.suffix(2).map(ObjectIdentifier.init))
        #expect(log.departures(since: 600)?.isEmpty == true)
        #expect(log.departures(since: 0) == nil)
    }

    @Test func retainedObjectsAreReleasedOnceHalfAreGone() {
        let objects = (0..<4).map { _ in NSManagedObject() }
        var retained = RetainedObjects(objects)
        let released = objects.prefix(3).map { object in
            object.state.didDetach()
            return retained.noteDepartures(1)
        }
        #expect(released == [[], objects, Array(objects.suffix(2))])
    }
}
