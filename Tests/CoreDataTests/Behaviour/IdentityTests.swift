import CoreData
import Testing

extension Behaviour {
    @Suite struct Identity {
        @Test(arguments: StoreKind.everyWay) func aSaveMakesIDsPermanentAndURIsLeadBack(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let item = scene.context.add("Item", "a")
                let temporary = item.objectID
                #expect(temporary.isTemporaryID && temporary.persistentStore == nil)
                #expect(
                    scene.coordinator.managedObjectID(forURIRepresentation: temporary.uriRepresentation()) == temporary)
                try scene.context.save()
                #expect(!item.objectID.isTemporaryID && scene.context.object(with: temporary) === item)
                let (uri, store) = (item.objectID.uriRepresentation(), try #require(item.objectID.persistentStore))
                #expect(uri.absoluteString == "x-coredata://\(store.identifier ?? "")/Item/p1")
                try scene.reopen()
                let id = try #require(scene.coordinator.managedObjectID(forURIRepresentation: uri))
                #expect(id == item.objectID && scene.context.registeredObject(for: id) == nil)
                #expect(try scene.context.existingObject(with: id).label == "a")
                for (part, wrong) in ["/p1": "/p0", "/Item": "/Other", "//": "//0", "x-coredata": "http"] {
                    let url = try #require(URL(string: uri.absoluteString.replacingOccurrences(of: part, with: wrong)))
                    #expect(scene.coordinator.managedObjectID(forURIRepresentation: url) == nil)
                }
            }
        }

        @Test(arguments: StoreKind.everyWay) func obtainedIDsAreTheOnesThatAreSaved(kind: StoreKind) throws {
            try kind.run(.owners(.ordered)) { scene in
                let owner = scene.context.add("Owner", "o")
                let items = ["a", "b"].map { scene.context.add("Item", $0, ["owner": owner]) }
                try scene.context.obtainPermanentIDs(for: [owner, items[1], owner])
                let ids = [owner.objectID, items[1].objectID]
                #expect(!ids.contains(where: \.isTemporaryID) && scene.context.object(with: ids[0]) === owner)
                #expect(try scene.context.all("Item", where: "owner == %@", ids[0]) == items)
                try scene.elsewhere { other throws in
                    #expect(try cocoaError { try other.existingObject(with: ids[0]) }.code == 133000)
                    other.add("Item", "c")
                }
                try scene.reopen()
                #expect(try ids.map(scene.context.existingObject).labels == ["o", "b"])
                #expect(scene.context.object(with: ids[0]).labels("items") == ["a", "b"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func faultsFillOnUseAndAreUnique(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                scene.context.add("Item", "a", ["owner": scene.context.add("Owner", "o")])
                try scene.reopen()
                let item = try scene.context.one("Item", "a")
                #expect(item.isFault && !item.description.isEmpty && item.isFault)
                let owner = try #require(item["owner"] as? NSManagedObject)
                #expect(!item.isFault && owner.isFault && item.hasFault(forRelationshipNamed: "owner"))
                #expect(owner.label == "o" && owner.hasFault(forRelationshipNamed: "items"))
                #expect(owner.objectIDs(forRelationshipNamed: "items") == [item.objectID])
                #expect(try scene.context.one("Owner", "o") === owner)
            }
        }

        @Test(arguments: StoreKind.everyWay, [false, true]) func cleanObjectsAreHeldWeakly(
            kind: StoreKind, retains: Bool
        ) throws {
            try kind.run(.items) { scene in
                scene.context.retainsRegisteredObjects = retains
                scene.context.add("Item")
                #expect(scene.context.registeredObjects.count == 1)
                try scene.context.save()
                // An undo step holds the objects that it changed.
                #expect(scene.context.registeredObjects.count == (retains || kind.way == .withUndo ? 1 : 0))
            }
        }

        @Test(arguments: StoreKind.everyWay) func aLostFaultCanBlockSavesUntilAReset(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                scene.context.shouldDeleteInaccessibleFaults = false
                let id = try scene.elsewhere { $0.add("Item", "a") }.objectID
                try scene.elsewhere { $0.delete($0.object(with: id)) }
                scene.context.object(with: id)["rank"] = 1
                #expect(try scene.context.failedSave().code == NSManagedObjectReferentialIntegrityError)
                scene.context.reset()
                scene.context.add("Item")
                try scene.context.save()
            }
        }

        @Test("A fault whose row is gone acts as deleted", arguments: StoreKind.everyWay)
        func lostFault(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let item = scene.context.add("Item", "old", ["rank": 1])
                try scene.context.save()
                scene.context.refresh(item, mergeChanges: false)
                try scene.elsewhere { $0.delete(try $0.one("Item", "old")) }
                try scene.elsewhere { $0.add("Item", "new") }
                #expect(item["name"] == nil && item["owner"] == nil && item.isDeleted)
                #expect(try cocoaError { try scene.context.existingObject(with: item.objectID) }.code == 133000)
                try scene.reopen()
                #expect(try scene.context.all("Item").labels == ["new"])
            }
        }
    }
}
