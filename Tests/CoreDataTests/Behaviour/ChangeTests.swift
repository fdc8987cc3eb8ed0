import CoreData
import Testing

extension Behaviour {
    /// Each test starts from the saved item "a" of rank 1, which belongs to the owner "o".
    @Suite struct Changes {
        @Test(arguments: StoreKind.everyWay) func changesAreTracked(kind: StoreKind) throws {
            try withSavedItem(kind) { scene, item, owner in
                item["rank"] = 1
                #expect(item.isUpdated && item.changedValues().isEmpty && !item.hasPersistentChangedValues)
                (item["rank"], item["owner"]) = (2, nil)
                #expect(item.changedValues()["rank"] as? Int == 2 && item.changedValues()["owner"] is NSNull)
                #expect(item.committedValues(forKeys: nil)["owner"] as? NSManagedObject === owner)
                #expect(owner.committedValues(forKeys: ["items"])["items"] as? Set<NSManagedObject> == [item])
                let new = scene.context.add("Item")
                scene.context.delete(owner)
                #expect(scene.context.insertedObjects == [new] && scene.context.updatedObjects == [item])
                #expect(scene.context.deletedObjects == [owner] && owner.isDeleted)
                try scene.context.save()
                #expect(!scene.context.hasChanges && !item.hasChanges && !new.isInserted)
            }
        }

        @Test(arguments: StoreKind.everyWay) func aPrimitiveSetterIsTrackedOnlyWhenAnnounced(kind: StoreKind) throws {
            try withSavedItem(kind) { scene, item, _ in
                item.setPrimitiveValue(2, forKey: "rank")
                #expect(item.primitiveValue(forKey: "rank") as? Int == 2 && !scene.context.hasChanges)
                item.willChangeValue(forKey: "rank")
                item.setPrimitiveValue(3, forKey: "rank")
                item.didChangeValue(forKey: "rank")
                try scene.reopen()
                #expect(try scene.context.one("Item", "a")["rank"] as? Int == 3)
            }
        }

        @Test(arguments: StoreKind.everyWay) func rollbackRestoresWithoutRefetching(kind: StoreKind) throws {
            try withSavedItem(kind) { scene, item, owner in
                try scene.elsewhere { try $0.one("Item", "a")["rank"] = 9 }
                item["rank"] = 2
                let new = scene.context.add("Item", "b", ["owner": owner])
                scene.context.delete(owner)
                scene.context.processPendingChanges()
                scene.context.rollback()
                #expect(item["rank"] as? Int == 1 && owner.labels("items") == ["a"] && item.labels("owner") == ["o"])
                #expect(!scene.context.hasChanges && new.managedObjectContext == nil)
            }
        }

        @Test(arguments: StoreKind.everyWay) func resetForgetsEverything(kind: StoreKind) throws {
            try withSavedItem(kind) { scene, item, _ throws in
                item["rank"] = 2
                scene.context.reset()
                #expect(item.managedObjectContext == nil && scene.context.registeredObjects.isEmpty)
                item["rank"] = 3
                #expect(!scene.context.hasChanges)
                #expect(try scene.context.one("Item", "a")["rank"] as? Int == 1)
            }
        }

        @Test(arguments: StoreKind.everyWay) func refreshDropsOrKeepsEdits(kind: StoreKind) throws {
            try withSavedItem(kind) { scene, item, owner in
                (item["name"], item["owner"]) = ("b", nil)
                scene.context.refresh(item, mergeChanges: false)
                #expect(item.isFault && !item.hasChanges && item.label == "a" && owner.labels("items") == ["a"])
                try scene.context.save()
                item["name"] = "c"
                try scene.elsewhere { try $0.one("Item", "a")["rank"] = 9 }
                #expect(try scene.context.one("Item", "c")["rank"] as? Int == 1)
                scene.context.refreshAllObjects()
                #expect(owner.isFault && item.label == "c" && item["rank"] as? Int == 9)
                try scene.context.save()
            }
        }

        @Test(arguments: StoreKind.everyWay) func noUpdateIsLost(kind: StoreKind) throws {
            try withSavedItem(kind) { scene, item, _ in
                try scene.elsewhere { try $0.one("Item", "a")["rank"] = 9 }
                item["name"] = "b"
                scene.context.add("Item", "new")
                #expect(try scene.context.failedSave().code == NSManagedObjectMergeError)
                #expect(try scene.elsewhere { try $0.all("Item").labels } == ["a"])
                scene.atEveryLevel { $0.refresh($0.object(with: item.objectID), mergeChanges: true) }
                try scene.reopen()
                #expect(try scene.context.all("Item").map { $0["rank"] as? Int } == [9, nil])
            }
        }

        @Test(arguments: StoreKind.everyWay, [false, true])
        func anEditAndADeletionConflict(kind: StoreKind, deletesHere: Bool) throws {
            func change(_ item: NSManagedObject, deleting: Bool) {
                if deleting { item.managedObjectContext?.delete(item) } else { item["rank"] = 9 }
            }
            try withSavedItem(kind) { scene, item, _ in
                try scene.elsewhere { change(try $0.one("Item", "a"), deleting: !deletesHere) }
                change(item, deleting: deletesHere)
                #expect(try scene.context.failedSave().code == NSManagedObjectMergeError)
            }
        }

        @Test(arguments: StoreKind.everyWay) func twoContextsCanAddToOneRelationship(kind: StoreKind) throws {
            try withSavedItem(kind) { scene, _, owner in
                try scene.elsewhere { $0.add("Item", "b", ["owner": try $0.one("Owner", "o")]) }
                scene.context.add("Item", "c", ["owner": owner])
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == ["a", "b", "c"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func aValueThatTheStoreRoundsIsNoConflict(kind: StoreKind) throws {
            let model = ModelBuilder.owners().attribute("Owner", "share", .decimal)
                .attribute("Owner", "mean", .double).attribute("Owner", "offset", .double)
            try kind.run(model) { scene in
                let owner = scene.context.add(
                    "Owner", "o", ["share": Decimal(1) / 3, "mean": Double.nan, "offset": -0.0])
                try scene.context.save()
                try scene.elsewhere { $0.add("Item", "a", ["owner": try $0.one("Owner", "o")]) }
                owner["name"] = "p"
                try scene.context.save()
                try scene.elsewhere { try $0.one("Owner", "p")["share"] = Decimal(string: "0.333333333333334") }
                owner["name"] = "q"
                #expect(try scene.context.failedSave().code == NSManagedObjectMergeError)
            }
        }

        @Test(arguments: StoreKind.everyWay) func aMemberThatTheOwnerHasNotSeenCanLeave(kind: StoreKind) throws {
            try withSavedItem(kind) { scene, _, _ in
                try scene.elsewhere { $0.add("Item", "b", ["owner": try $0.one("Owner", "o")]) }
                try scene.context.one("Item", "b")["owner"] = nil
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == ["a"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func aDeletionDoesNotOrphanUnseenMembers(kind: StoreKind) throws {
            try withSavedItem(kind) { scene, _, owner in
                try scene.elsewhere { $0.add("Item", "b", ["owner": try $0.one("Owner", "o")]) }
                scene.context.delete(owner)
                #expect(try scene.context.failedSave().code == NSManagedObjectMergeError)
                scene.atEveryLevel { $0.rollback() }
                scene.atEveryLevel { $0.refreshAllObjects() }
                scene.context.delete(try scene.context.one("Owner", "o"))
                try scene.reopen()
                #expect(try scene.context.all("Item", where: "owner == nil").labels == ["a", "b"])
            }
        }

        private func withSavedItem(_ kind: StoreKind, _ body: (Scene, NSManagedObject, NSManagedObject) throws -> Void)
            throws
        {
            try kind.run(.owners()) { scene in
                let owner = scene.context.add("Owner", "o")
                let item = scene.context.add("Item", "a", ["rank": 1, "owner": owner])
                try scene.context.save()
                try body(scene, item, owner)
            }
        }
    }
}
