import CoreData
import Testing

extension Behaviour {
    /// What `RandomMergeTests` leaves open, or has no relationship for.
    @Suite struct MergedLinks {
        private typealias Side = ModelBuilder.Side

        /// Makes the change in another context, and merges its save.
        private func merge(in scene: Scene, _ change: (NSManagedObjectContext) throws -> Void) throws {
            let saved = try scene.elsewhere { other in
                let log = NotificationLog(.NSManagedObjectContextDidSaveObjectIDs, from: other)
                try change(other)
                try other.save()
                return try #require(log.notifications.first)
            }
            scene.context.mergeChanges(fromContextDidSave: saved)
        }

        @Test(arguments: StoreKind.everyWay, [ModelBuilder.Shape.many, .ordered])
        func aOneWayLinkThatBothMadeCanBeRemoved(kind: StoreKind, shape: ModelBuilder.Shape) throws {
            try kind.run(ModelBuilder().link(Side("Owner", "items", shape), to: "Item")) { scene in
                let (owner, item) = (scene.context.add("Owner", "o"), scene.context.add("Item", "i"))
                try scene.context.save()
                owner.mutableSetValue(forKey: "items").add(item)
                try merge(in: scene) {
                    try $0.one("Owner", "o").mutableSetValue(forKey: "items").add($0.one("Item", "i"))
                }
                owner.mutableSetValue(forKey: "items").remove(item)
                scene.atEveryLevel { $0.mergePolicy = NSMergePolicy.error }
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == [])
            }
        }

        @Test(arguments: StoreKind.allCases, [true, false])
        func anOrderedSetThatIsHeldFollowsAMerge(kind: StoreKind, isEdited: Bool) throws {
            try kind.run(.owners(.ordered)) { scene in
                let owner = scene.context.add("Owner", "o")
                let items = ["a", "b", "c"].map { scene.context.add("Item", $0, ["owner": owner]) }
                try scene.context.save()
                let held = owner.mutableOrderedSetValue(forKey: "items")
                if isEdited { owner["name"] = "renamed" }
                try merge(in: scene) { try $0.one("Item", "a")["owner"] = nil }
                #expect(held.array.labels == ["b", "c"])
                held.removeObject(at: held.index(of: items[1]))
                #expect(owner.labels("items") == ["c"])
            }
        }

        @Test(arguments: StoreKind.allCases) func anEditIsNotDroppedBecauseOneEndIsOld(kind: StoreKind) throws {
            try kind.run(ModelBuilder().link(Side("Owner", "items", .many), Side("Item", "owners", .many))) { scene in
                let (owner, item) = (scene.context.add("Owner", "o"), scene.context.add("Item", "i"))
                owner["items"] = [item]
                try scene.context.save()
                try scene.elsewhere { try $0.one("Owner", "o")["items"] = nil }
                scene.context.refresh(item, mergeChanges: true)
                #expect(item.labels("owners") == [] && owner.labels("items") == ["i"])
                owner.mutableSetValue(forKey: "items").add(item)
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == ["i"])
            }
        }

        @Test(arguments: StoreKind.allCases, [NSDeleteRule.cascadeDeleteRule, .nullifyDeleteRule])
        func aMergedDeletionSparesAMemberThatWasMovedFirst(kind: StoreKind, rule: NSDeleteRule) throws {
            try kind.run(.owners(rule: rule)) { scene in
                let owner = scene.context.add("Owner", "old")
                scene.context.add("Item", "i", ["owner": owner])
                try scene.context.save()
                owner["name"] = "renamed"
                try merge(in: scene) { other in
                    try other.one("Item", "i")["owner"] = other.add("Owner", "new")
                    other.delete(try other.one("Owner", "old"))
                }
                try scene.reopen()
                #expect(try scene.context.one("Item", "i").labels("owner") == ["new"])
            }
        }

        @Test(arguments: StoreKind.allCases) func aDeletedMemberLeavesWhateverItsRule(kind: StoreKind) throws {
            let model = ModelBuilder().link(Side("Owner", "items", .many), Side("Item", "owner", .one, .denyDeleteRule))
            try kind.run(model) { scene in
                let (owner, item) = (scene.context.add("Owner", "o"), scene.context.add("Item", "i"))
                try scene.context.save()
                item["owner"] = owner
                try merge(in: scene) { $0.delete(try $0.one("Item", "i")) }
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == [])
            }
        }

        @Test(arguments: StoreKind.allCases, ["rollback", "insert", "undo"])
        func aDeletionThatIsTakenBackShowsWhatWasMerged(kind: StoreKind, way: String) throws {
            try kind.run(.items) { scene in
                let item = scene.context.add("Item", "i", ["rank": 0])
                try scene.context.save()
                scene.context.undoManager = UndoManager()
                scene.context.delete(item)
                try merge(in: scene) { try $0.one("Item", "i")["rank"] = 1 }
                switch way {
                case "rollback": scene.context.rollback()
                case "insert": scene.context.insert(item)
                default: scene.context.undo()
                }
                #expect(item["rank"] as? Int == 1 && !item.isDeleted)
                try scene.context.save()
            }
        }

        @Test(arguments: StoreKind.allCases) func aMergeDoesNotLetACascadeTakeNewMembers(kind: StoreKind) throws {
            try kind.run(.owners(rule: .cascadeDeleteRule)) { scene in
                let owner = scene.context.add("Owner", "o")
                try scene.context.save()
                scene.context.delete(owner)
                scene.context.processPendingChanges()
                try merge(in: scene) { $0.add("Item", "late", ["owner": try $0.one("Owner", "o")]) }
                #expect(try scene.context.failedSave().code == NSManagedObjectMergeError)
            }
        }

        @Test(arguments: StoreKind.everyWay, ["Owner", "Item"])
        func aRefreshPutsAMovedMemberBackInItsPlace(kind: StoreKind, refreshed: String) throws {
            try kind.run(.owners(.ordered)) { scene in
                let (first, second) = (scene.context.add("Owner", "first"), scene.context.add("Owner", "second"))
                let items = ["a", "b", "c"].map { scene.context.add("Item", $0, ["owner": first]) }
                try scene.context.save()
                items[0]["owner"] = second
                scene.context.refresh(refreshed == "Owner" ? second : items[0], mergeChanges: false)
                try scene.reopen()
                #expect(try scene.context.one("Owner", "first").labels("items") == ["a", "b", "c"])
            }
        }
    }
}
