import CoreData
import Testing

extension Behaviour {
    @Suite struct LifeCycle {
        @Test(arguments: StoreKind.everyWay) func callbacksComeInOrder(kind: StoreKind) throws {
            try withProbe(kind) { context, probe in
                let log = NotificationLog(
                    .NSManagedObjectContextWillSave, .NSManagedObjectContextDidSave, from: context
                ) {
                    try? probe.note($0.name == .NSManagedObjectContextWillSave ? "will-save" : "did-save")
                }
                func save(_ validation: String) -> [String] {
                    ["willSave", "will-save", validation, "didSave", "did-save"]
                }
                try context.save()
                #expect(probe.takeCalls() == ["awakeFromInsert"] + save("validateForInsert"))
                context.refresh(probe, mergeChanges: false)
                #expect(probe.takeCalls() == ["willTurnIntoFault", "didTurnIntoFault"])
                probe["name"] = "b"
                context.refresh(probe, mergeChanges: true)
                context.rollback()
                #expect(probe.takeCalls() == ["awakeFromFetch", "awake 32", "awake 16"])
                probe["name"] = "c"
                try context.save()
                #expect(probe.takeCalls() == save("validateForUpdate"))
                context.delete(probe)
                try context.save()
                #expect(probe.takeCalls() == ["prepareForDeletion"] + save("validateForDelete"))
                #expect(probe.managedObjectContext == nil && !probe.isDeleted && context.registeredObjects.isEmpty)
                #expect(log.take() == [[:], ["inserted": ["c"]], [:], ["updated": ["c"]], [:], ["deleted": ["c"]]])
            }
        }

        @Test(arguments: StoreKind.everyWay) func didSaveCanTellADeletion(kind: StoreKind) throws {
            try withProbe(kind) { context, probe in
                var seen: [Bool] = []
                probe.reactions["didSave"] = { seen.append($0.isDeleted) }
                let log = NotificationLog(.NSManagedObjectContextDidSave, from: context) { _ in
                    seen.append(probe.isDeleted)
                }
                try context.save()
                context.delete(probe)
                try context.save()
                #expect(seen == [false, false, true, true] && log.notifications.count == 2 && !context.hasChanges)
            }
        }

        @Test(arguments: StoreKind.everyWay) func awakeFromFetchDirtiesNothing(kind: StoreKind) throws {
            try withProbe(kind) { context, probe in
                try context.save()
                context.refresh(probe, mergeChanges: false)
                probe.reactions["awakeFromFetch"] = { $0["name"] = "awake" }
                #expect(probe.label == "awake" && !context.hasChanges)
            }
        }

        @Test(arguments: StoreKind.everyWay) func prepareForDeletionSeesItsLinksEvenAfterAFetch(kind: StoreKind) throws
        {
            try withProbe(kind) { context, owner in
                let item = try #require(context.add("Item", "i", ["owner": owner]) as? Probe)
                var seen: [[String]] = []
                for (probe, key) in [(owner, "items"), (item, "owner")] {
                    probe.reactions["prepareForDeletion"] = {
                        _ = try context.all("Item")
                        seen.append($0.labels(key))
                    }
                }
                context.delete(owner)
                try context.save()
                #expect(seen == [["i"], ["a"]])
            }
        }

        @Test(arguments: StoreKind.everyWay, [true, false])
        func willSaveRunsAgainAfterASetterOnly(kind: StoreKind, isPrimitive: Bool) throws {
            try withProbe(kind) { context, probe in
                probe.reactions["willSave"] = {
                    if isPrimitive {
                        $0.setPrimitiveValue("b", forKey: "name")
                    } else if $0.label != "b" {
                        $0["name"] = "b"
                    }
                }
                try context.save()
                #expect(probe.takeCalls().count { $0 == "willSave" } == (isPrimitive ? 1 : 2))
                context.reset()
                #expect(try context.all("Owner").labels == ["b"])
            }
        }

        @Test("A willSave that never settles is an error", arguments: StoreKind.everyWay)
        func endlessWillSave(kind: StoreKind) throws {
            try withProbe(kind) { context, probe in
                probe.reactions["willSave"] = { $0["name"] = UUID().uuidString }
                #expect(try context.failedSave().localizedDescription.contains("Owner"))
                probe.reactions = [:]
                try context.save()
                #expect(!context.hasChanges)
            }
        }

        @Test(arguments: StoreKind.everyWay) func aSaveInsideASaveFails(kind: StoreKind) throws {
            try withProbe(kind) { context, probe throws in
                probe.reactions["validateForInsert"] = { _ in try context.save() }
                #expect(try context.failedSave().code == 132001)
            }
        }

        @Test(arguments: StoreKind.everyWay) func observersJoinTheSaveAndDidSaveDirtiesAgain(kind: StoreKind) throws {
            try withProbe(kind) { context, probe in
                let log = NotificationLog(.NSManagedObjectContextWillSave, from: context) { _ in
                    context.add("Item", "late")
                }
                probe.reactions["didSave"] = { $0["name"] = "b" }
                try context.save()
                #expect(log.notifications.map { $0.userInfo == nil } == [true])
                #expect(context.insertedObjects.isEmpty && context.updatedObjects == [probe])
                context.reset()
                #expect(try context.all("Item").labels == ["late"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func objectsDidChangeReportsEachEventOnce(kind: StoreKind) throws {
            try kind.run(.owners(rule: .cascadeDeleteRule)) { scene in
                let context = scene.context
                let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: context)
                let owner = context.add("Owner", "o")
                context.delete(context.add("Item", "fleeting"))
                try context.save()
                #expect(log.take() == [["inserted": ["o"]]])
                _ = try context.all("Owner")
                #expect(log.take().isEmpty)
                context.add("Item", "a", ["owner": owner])
                try context.save()
                #expect(log.take() == [["inserted": ["a"], "updated": ["o"]]])
                context.refresh(owner, mergeChanges: false)
                context.processPendingChanges()
                #expect(log.take() == [["refreshed": ["o"]]])
                context.delete(owner)
                context.processPendingChanges()
                #expect(log.take() == [["deleted": ["a", "o"]]])
                context.rollback()
                #expect(log.take() == [["inserted": ["a", "o"]]])
                context.reset()
                let ids = log.notifications.last?.userInfo?[NSInvalidatedAllObjectsKey] as? [NSManagedObjectID]
                #expect(ids?.contains(owner.objectID) == true)
            }
        }

        @Test(arguments: StoreKind.everyWay) func savesAndRefreshesArriveUnderApplesConstants(kind: StoreKind) throws {
            try kind.run(.owners(rule: .cascadeDeleteRule)) { scene in
                let context = scene.context
                let saves = NotificationLog(NSManagedObjectContext.didSaveObjectsNotification, from: context)
                let owner = context.add("Owner", "o")
                try context.save()
                #expect(saves.take() == [[NSInsertedObjectsKey: ["o"]]])
                let changes = NotificationLog(NSManagedObjectContext.didChangeObjectsNotification, from: context)
                context.refresh(owner, mergeChanges: false)
                context.processPendingChanges()
                #expect(changes.take() == [[NSRefreshedObjectsKey: ["o"]]])
            }
        }

        private func withProbe(_ kind: StoreKind, _ body: (NSManagedObjectContext, Probe) throws -> Void) throws {
            try kind.run(Probe.model) { try body($0.context, #require($0.context.add("Owner", "a") as? Probe)) }
        }
    }
}
