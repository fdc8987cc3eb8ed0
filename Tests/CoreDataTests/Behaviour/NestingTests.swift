import CoreData
import OpenCoreDataTestSupport
import Testing

extension Behaviour {
    /// `scene.context` is the root, and its queue is held throughout.
    @Suite struct Nesting {
        @Test(arguments: StoreKind.allCases) func aSaveGoesUpOneLevel(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: scene.context)
                try scene.context.withChild { child in
                    #expect(child.persistentStoreCoordinator === scene.coordinator)
                    let item = child.add("Item", "a")
                    #expect(try scene.context.all("Item").isEmpty)
                    try child.save()
                    #expect(!child.hasChanges && !item.isInserted && item.objectID.isTemporaryID)
                }
                #expect(log.take() == [["inserted": ["a"]]] && scene.context.insertedObjects.labels == ["a"])
                #expect(try scene.elsewhere { try $0.all("Item").isEmpty })
                try scene.context.save()
                #expect(try scene.elsewhere { try $0.all("Item").labels } == ["a"])
            }
        }

        @Test(arguments: StoreKind.allCases) func aChildSeesTheUnsavedChangesOfAllAncestors(kind: StoreKind) throws {
            try kind.run(.owners(.ordered)) { scene in
                let root = scene.context
                let owner = root.add("Owner", "o")
                let items = ["a", "b", "c"].map { root.add("Item", $0, ["owner": owner]) }
                try root.save()
                root.delete(items[0])
                items[1]["name"] = "B"
                try root.withChild { middle in
                    middle.add("Item", "d", ["owner": try middle.one("Owner", "o")])
                    try middle.withChild { leaf in
                        try #expect(leaf.one("Owner", "o").labels("items") == ["B", "c", "d"])
                        #expect(try leaf.all("Item", where: "owner.items.@count == 3").labels == ["B", "c", "d"])
                        expectError(NSManagedObjectReferentialIntegrityError) {
                            try leaf.existingObject(with: items[0].objectID)
                        }
                        let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
                        request.predicate = NSPredicate(format: "name IN {'a', 'b'}")
                        #expect(try leaf.count(for: request) == 0)
                        request.includesPendingChanges = false
                        #expect(try leaf.count(for: request) == 2)
                    }
                }
            }
        }

        @Test("Both IDs resolve, to one instance in each context", arguments: StoreKind.allCases, 1...3)
        func identities(kind: StoreKind, depth: Int) throws {
            try kind.run(.owners()) { scene in
                let levels = Array(sequence(first: scene.context) { $0.makeChild() }.prefix(depth + 1))
                let leaf = levels[depth]
                let (item, old) = try leaf.performAndWait {
                    let item = leaf.add("Item", "a", ["owner": leaf.add("Owner", "o")])
                    let old = item.objectID
                    try leaf.saveThrough()
                    return (item, old)
                }
                let new = item.objectID
                #expect(old.isTemporaryID && !new.isTemporaryID)
                let unrelated = NSManagedObjectContext(.privateQueue)
                unrelated.persistentStoreCoordinator = scene.coordinator
                for context in levels + [leaf.makeChild(), unrelated] {
                    try context.performAndWait {
                        let found = try context.existingObject(with: old)
                        #expect(found === context.object(with: new) && found.objectID == new)
                        #expect(try context.all("Item", where: "owner.name == 'o'") == [found])
                        #expect(try context.one("Owner", "o").labels("items") == ["a"])
                        #expect((found === item) == (context === leaf))
                    }
                }
            }
        }

        @Test(arguments: StoreKind.allCases, 0...2)
        func anyLevelCanObtainAPermanentID(kind: StoreKind, level: Int) throws {
            try kind.run(.owners()) { scene in
                let levels = Array(sequence(first: scene.context) { $0.makeChild() }.prefix(3))
                let old = try levels[1].performAndWait {
                    let owner = levels[1].add("Owner", "o")
                    levels[1].add("Item", "a", ["owner": owner])
                    try levels[1].save()
                    return owner.objectID
                }
                let owners = try levels.map { context in
                    try context.performAndWait { try context.existingObject(with: old) }
                }
                try levels[level].performAndWait { try levels[level].obtainPermanentIDs(for: [owners[level]]) }
                let new = owners[level].objectID
                #expect(!new.isTemporaryID)
                for (context, owner) in zip(levels, owners) {
                    try context.performAndWait {
                        #expect(context.object(with: new) === owner && owner.objectID == new)
                        try #expect(context.all("Item", where: "owner == %@", new).labels == ["a"])
                    }
                }
                try levels[2].saveThrough()
                #expect(try scene.elsewhere { try $0.existingObject(with: new).labels("items") } == ["a"])
            }
        }

        @Test(arguments: StoreKind.allCases) func onlyChangedPropertiesOverwriteTheParents(kind: StoreKind) throws {
            try kind.run(.items.attribute("Item", "note", .string)) { scene in
                let item = scene.context.add("Item", "a", ["rank": 0])
                try scene.context.save()
                try scene.context.withChild { child in
                    let copy = try child.one("Item", "a")
                    (copy["rank"], copy["note"]) = (2, "child")
                    (item["rank"], item["name"]) = (1, "parent")
                    try scene.context.save()
                    scene.context.reset()
                    try child.saveThrough()
                }
                let stored = try scene.elsewhere {
                    try $0.one("Item", "parent").dictionaryWithValues(forKeys: ["rank", "note"])
                }
                #expect(stored["rank"] as? Int == 2 && stored["note"] as? String == "child")
            }
        }

        @Test(arguments: StoreKind.allCases, [false, true])
        func anOutsideWriteConflictsAtTheRootUnlessItWasMerged(kind: StoreKind, isMerged: Bool) throws {
            try kind.run(.items) { scene in
                let id = try scene.elsewhere { $0.add("Item", "a", ["rank": 0]) }.objectID
                try scene.context.makeChild().withChild { leaf in
                    leaf.object(with: id)["rank"] = 2
                    try scene.elsewhere { $0.object(with: id)["rank"] = 1 }
                    if isMerged {
                        NSManagedObjectContext.mergeChanges(
                            fromRemoteContextSave: [NSUpdatedObjectsKey: [id]], into: [scene.context])
                    } else {
                        #expect(try cocoaError { try leaf.saveThrough() }.code == NSManagedObjectMergeError)
                        scene.context.mergePolicy = NSMergePolicy.mergeByPropertyStoreTrump
                    }
                    try leaf.saveThrough()
                }
                #expect(try scene.elsewhere { $0.object(with: id)["rank"] as? Int } == (isMerged ? 2 : 1))
            }
        }

        @Test(arguments: StoreKind.allCases) func editingWhatTheParentDeletedIsAConflict(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let item = scene.context.add("Item", "a")
                try scene.context.withChild { child in
                    try child.one("Item", "a")["rank"] = 1
                    child.add("Item", "b")
                    scene.context.delete(item)
                    #expect(try child.failedSave().code == NSManagedObjectMergeError)
                    #expect(try child.hasChanges && scene.context.all("Item").isEmpty)
                    child.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                    try child.save()
                }
                #expect(try scene.context.all("Item").labels == ["b"])
            }
        }

        @Test(arguments: StoreKind.allCases) func aCascadeSparesWhatTheChildTookOutFirst(kind: StoreKind) throws {
            try kind.run(ModelBuilder().link(.init("Owner", "items", .many, .cascadeDeleteRule), to: "Item")) { scene in
                let items = ["kept", "doomed"].map { scene.context.add("Item", $0) }
                let owner = scene.context.add("Owner", "o", ["items": Set(items)])
                try scene.context.save()
                try scene.context.withChild { child in
                    let copy = try child.one("Owner", "o")
                    copy.mutableSetValue(forKey: "items").remove(try child.one("Item", "kept"))
                    child.delete(copy)
                    owner.mutableSetValue(forKey: "items").add(scene.context.add("Item", "unseen"))
                    try child.saveThrough()
                }
                #expect(try scene.elsewhere { try $0.all("Item").labels } == ["kept"])
            }
        }

        @Test(arguments: StoreKind.allCases) func aChildsSaveIsOneUndoStepOfTheParent(kind: StoreKind) throws {
            let scene = try Scene(kind, model: ModelBuilder.owners().build())
            let root = scene.context
            root.undoManager = UndoManager()
            for name in ["first", "second"] {
                try root.withChild { child in
                    child.add("Item", name, ["owner": child.add("Owner", name)])
                    try child.save()
                }
            }
            try root.performAndWait {
                root.undo()
                try #expect(root.all("Item").labels == ["first"] && root.all("Owner").labels == ["first"])
            }
        }

        @Test(arguments: StoreKind.allCases) func valuesOfEveryKindCrossAndCallbacksRunOnce(kind: StoreKind) throws {
            let model = Probe.model.attribute("Item", "mood", .string) {
                ($0.isTransient, $0.isOptional) = (true, false)
            }
            .attribute("Item", "tags", .transformable)
            try kind.run(model) { scene in
                try scene.context.withChild { child in
                    child.add("Item", "a", ["mood": "calm", "tags": ["x"]])
                    try child.save()
                }
                let item = try #require(try scene.context.one("Item", "a") as? Probe)
                #expect(item["mood"] as? String == "calm" && item["tags"] as? [String] == ["x"])
                item["tags"] = ["y"]
                try scene.context.withChild { child in
                    let copy = try child.one("Item", "a")
                    #expect(copy["tags"] as? [String] == ["y"])
                    child.delete(copy)
                    try child.save()
                }
                #expect(item.isDeleted && item.takeCalls().isEmpty)
            }
        }

        @Test(arguments: StoreKind.allCases) func automaticMergingReachesEveryGeneration(kind: StoreKind) throws {
            let scene = try Scene(kind, model: ModelBuilder.items.build())
            let levels = Array(sequence(first: scene.context) { $0.makeChild() }.prefix(3))
            for context in levels { context.automaticallyMergesChangesFromParent = true }
            func settle() { for context in levels { context.performAndWait {} } }
            let leaf = levels[2]
            let item = try leaf.performAndWait {
                let item = leaf.add("Item", "a")
                try leaf.saveThrough()
                return item
            }
            let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: leaf)
            settle()
            #expect(leaf.performAndWait { log.take() }.allSatisfy { $0["inserted"] == nil })
            try scene.elsewhere { try $0.one("Item", "a")["name"] = "outside" }
            settle()
            #expect(leaf.performAndWait { item.label } == "outside")
            try levels[1].withChild { sibling in
                try sibling.one("Item", "outside")["name"] = "sibling"
                sibling.add("Item", "b")
                leaf.performAndWait { _ = log.take() }
                try sibling.save()
            }
            #expect(leaf.performAndWait { log.take() } == [["inserted": ["b"], "refreshed": ["sibling"]]])
        }

        @Test(arguments: StoreKind.allCases) func mergingAChildsSaveKeepsTheParentsDeletion(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                scene.context.add("Item", "a")
                try scene.context.save()
                try scene.context.withChild { child in
                    let log = NotificationLog(.NSManagedObjectContextDidSave, from: child) {
                        scene.context.mergeChanges(fromContextDidSave: $0)
                        NSManagedObjectContext.mergeChanges(
                            fromRemoteContextSave: $0.userInfo ?? [:], into: [scene.context])
                    }
                    child.delete(try child.one("Item", "a"))
                    try child.saveThrough()
                    #expect(log.notifications.count == 1)
                }
                #expect(try scene.elsewhere { try $0.all("Item").isEmpty })
            }
        }

        @Test func aChildGetsACoordinatorThatItsParentIsGivenLater() throws {
            let scene = try Scene(.inMemory, model: ModelBuilder.items.build())
            let root = NSManagedObjectContext(.privateQueue)
            let leaf = root.makeChild().makeChild()
            root.persistentStoreCoordinator = scene.coordinator
            leaf.performAndWait { _ = leaf.add("Item", "a") }
            try leaf.saveThrough()
            #expect(try scene.elsewhere { try $0.all("Item").labels } == ["a"])
        }

        @Test("Statements grow with batches, at every depth", arguments: 0...2)
        func statementCounts(depth: Int) throws {
            let stack = try GraphStack(NSSQLiteStoreType)
            try stack.withContext { root in
                for serial in 0..<1000 {
                    let shelf = root.add("Shelf", "s", ["serial": serial])
                    for _ in 0..<2 { root.add("Item", "i", ["serial": serial, "shelf": shelf]) }
                }
                try root.save()
                root.reset()
                let context = (0..<depth).reduce(root) { parent, _ in parent.makeChild() }
                let request = NSFetchRequest<NSManagedObject>(entityName: "Shelf")
                (request.fetchBatchSize, request.relationshipKeyPathsForPrefetching) = (100, ["items"])
                let count = try stack.queryCount {
                    try context.performAndWait {
                        let serials = try context.fetch(request).map {
                            $0.graphDestinations("items").map(\.graphSerial)
                        }
                        #expect(serials == (0..<1000).map { [$0, $0] })
                    }
                }
                #expect(count == 1 + 10 * 2)
            }
        }

        @Test(arguments: StoreKind.allCases) func aMergeExcusesExactlyTheWritesBeforeIt(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let id = try scene.elsewhere { $0.add("Item", "a", ["rank": 0]) }.objectID
                func write(_ rank: Int) throws { try scene.elsewhere { $0.object(with: id)["rank"] = rank } }
                func merge() {
                    NSManagedObjectContext.mergeChanges(
                        fromRemoteContextSave: [NSUpdatedObjectsKey: [id]], into: [scene.context])
                }
                try scene.context.withChild { child in
                    child.object(with: id)["name"] = "b"
                    for rank in 1...2 { try write(rank) }
                    merge()
                    try child.saveThrough()
                }
                try write(3)
                try scene.context.withChild { child in
                    child.object(with: id)["rank"] = 4
                    merge()
                    try write(100)
                    try #expect(cocoaError { try child.saveThrough() }.code == NSManagedObjectMergeError)
                }
            }
        }

        @Test(arguments: StoreKind.allCases, [false, true])
        func whatIsDoneToADuplicatePassesToItsSurvivor(kind: StoreKind, editsBeforeTheRootSaves: Bool) throws {
            let model = ModelBuilder.owners(rule: .cascadeDeleteRule).attribute("Owner", "note", .string)
                .entity("Owner") { $0.uniquenessConstraints = [["name"]] }
            try kind.run(model) { scene in
                try scene.elsewhere { $0.add("Item", "old", ["owner": $0.add("Owner", "o")]) }
                scene.context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                try scene.context.makeChild().withChild { leaf in
                    let duplicate = leaf.add("Owner", "o")
                    let (saved, id) = (leaf.add("Item", "saved", ["owner": duplicate]), duplicate.objectID)
                    try leaf.save()
                    try leaf.parent?.performAndWait { try leaf.parent?.save() }
                    if !editsBeforeTheRootSaves { try scene.context.save() }
                    duplicate["note"] = "later"
                    leaf.add("Item", "later", ["owner": duplicate])
                    try scene.context.save()
                    try leaf.saveThrough()
                    let survivor = try leaf.one("Owner", "o")
                    #expect(
                        duplicate.managedObjectContext == nil && leaf.object(with: id) === survivor
                            && saved["owner"] as? NSManagedObject === survivor)
                }
                let stored = try scene.elsewhere {
                    try $0.all("Owner").map { $0.labels("items") + ["\($0["note"] ?? "")"] }
                }
                #expect(stored == [["later", "old", "saved", "later"]])
            }
        }

        @Test(arguments: StoreKind.allCases) func anotherFamilysUnwrittenDeletionIsNotMerged(kind: StoreKind) throws {
            try kind.run(.owners(rule: .cascadeDeleteRule)) { scene in
                let owner = scene.context.add("Owner", "o")
                try scene.context.save()
                scene.context.add("Item", "mine", ["owner": owner])
                try scene.elsewhere { other in
                    try other.withChild { child in
                        let log = NotificationLog(
                            .NSManagedObjectContextDidSave, from: child, reaction: scene.context.mergeChanges)
                        child.delete(try child.one("Owner", "o"))
                        try withExtendedLifetime(log, child.save)
                    }
                    other.rollback()
                }
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == ["mine"])
            }
        }
    }
}
