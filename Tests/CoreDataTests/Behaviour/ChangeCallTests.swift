import CoreData
import Testing

/// Lists the calls around its changes, each with the value that it sees.
class ChangeListener: NSManagedObject {
    var heard: [String] = []
    var onWillChange: (String) -> Void = { _ in }
    var onDidChange: (String) -> Void = { _ in }

    var rank: Int64 {
        get { self[_managed: Self.rankKey] }
        set { self[_managed: Self.rankKey] = newValue }
    }

    private static let rankKey: _ManagedKey = _ManagedKey("rank")

    override func willChangeValue(forKey key: String) {
        heard.append("will \(key) \(shown(key))")
        super.willChangeValue(forKey: key)
        onWillChange(key)
    }

    override func didChangeValue(forKey key: String) {
        super.didChangeValue(forKey: key)
        heard.append("did \(key) \(shown(key))")
        onDidChange(key)
    }

    private func shown(_ key: String) -> String { key == "rank" ? "\(rank)" : labels(key).joined() }
}

final class InheritingListener: ChangeListener {}

/// Numbers itself by a fetch, before it has its name.
final class Numbered: NSManagedObject {
    override func awakeFromInsert() {
        self["rank"] = try? managedObjectContext?.all("Item").count
        self["name"] = "whole"
    }
}

extension Behaviour {
    @Suite struct ChangeCalls {
        private static var listeners: ModelBuilder {
            .owners().entity("Item", class: ChangeListener.self).entity("Owner", class: InheritingListener.self)
        }

        @Test(arguments: StoreKind.sample) func settersCallOverridesAroundTheChange(kind: StoreKind) throws {
            try kind.run(Self.listeners) { scene in
                let item = try #require(scene.context.add("Item", "i") as? ChangeListener)
                let owner = try #require(scene.context.add("Owner", "o") as? ChangeListener)
                try scene.context.save()
                (item.heard, owner.heard) = ([], [])
                item.rank = 1
                item["rank"] = 2
                item["owner"] = owner
                owner.mutableSetValue(forKey: "items").remove(item)
                #expect(
                    item.heard == [
                        "will rank 0", "did rank 1", "will rank 1", "did rank 2", "will owner ", "did owner o",
                        "will owner o", "did owner ",
                    ])
                #expect(owner.heard == ["will items ", "did items i", "will items i", "did items "])
            }
        }

        @Test func aCustomSetterCallsThemOnlyOnce() throws {
            try StoreKind.sqlite.run(Self.listeners) { scene in
                let item = try #require(scene.context.add("Item", "i") as? ChangeListener)
                try scene.context.save()
                item.heard = []
                item.willChangeValue(forKey: "rank")
                item.setPrimitiveValue(5, forKey: "rank")
                item.didChangeValue(forKey: "rank")
                #expect(item.heard == ["will rank 0", "did rank 5"])
                try scene.reopen()
                #expect(try scene.context.one("Item", "i")["rank"] as? Int == 5)
            }
        }

        @Test func aPrimitiveLinkFinishesTheCallsOfItsOtherEnd() throws {
            try StoreKind.sqlite.run(Self.listeners) { scene in
                let owner = try #require(scene.context.add("Owner", "o") as? ChangeListener)
                let item = scene.context.add("Item", "i")
                owner.heard = []
                item.setPrimitiveValue(owner, forKey: "owner")
                #expect(owner.heard == ["will items ", "did items i"])
            }
        }

        @Test func objectsInNoContextGetBothCalls() throws {
            try StoreKind.sqlite.run(Self.listeners) { scene in
                let entities = scene.coordinator.managedObjectModel.entitiesByName
                let owner = InheritingListener(entity: try #require(entities["Owner"]), insertInto: nil)
                let item = ChangeListener(entity: try #require(entities["Item"]), insertInto: nil)
                item.setValuesForKeys(["name": "i"])
                item["owner"] = owner
                #expect(owner.heard == ["will items ", "did items i"])
            }
        }

        @Test func aFetchInAnOverrideMeetsNoHalfOfALink() throws {
            let model = ModelBuilder.owners(.ordered).entity("Owner", class: InheritingListener.self)
            try StoreKind.sqlite.run(model) { scene in
                let context = scene.context
                let owners = ["old", "new"].compactMap { context.add("Owner", $0) as? ChangeListener }
                let items = ["a", "b"].map { context.add("Item", $0, ["owner": owners[0]]) }
                try context.save()
                context.undoManager = UndoManager()
                let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: context)
                for owner in owners {
                    owner.onWillChange = { _ in #expect(throws: Never.self) { try context.all("Item") } }
                }
                items[0]["owner"] = owners[1]
                #expect(log.notifications.isEmpty)
                context.processPendingChanges()
                context.undo()
                #expect(owners.map { $0.labels("items") } == [["a", "b"], []])
            }
        }

        @Test func aRefreshDropsWhatAnOverrideSetsMeanwhile() throws {
            try StoreKind.sqlite.run(Self.listeners) { scene in
                let item = try #require(scene.context.add("Item", "i", ["rank": 0]) as? ChangeListener)
                item["owner"] = scene.context.add("Owner", "o")
                try scene.context.save()
                item.onDidChange = { [unowned item] in if $0 == "owner" { item.rank += 1 } }
                item["owner"] = nil
                scene.context.refresh(item, mergeChanges: false)
                #expect(item.rank == 0 && !item.hasChanges)
            }
        }

        @Test func aFetchWhileAwakingLeavesTheInsertionOneUndoStep() throws {
            try StoreKind.sqlite.run(ModelBuilder.items.entity("Item", class: Numbered.self)) { scene in
                scene.context.undoManager = UndoManager()
                scene.context.undoManager?.groupsByEvent = false
                _ = NSEntityDescription.insertNewObject(forEntityName: "Item", into: scene.context)
                scene.context.processPendingChanges()
                scene.context.undo()
                let left = try scene.context.all("Item")
                #expect(left.isEmpty)
            }
        }

        @Test(arguments: StoreKind.sample) func anEventReportsTheValuesThatItReplaced(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let (context, owner) = (scene.context, scene.context.add("Owner", "o"))
                let item = context.add("Item", "a", ["rank": 1])
                try context.save()
                var events: [NSDictionary] = []
                let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: context) { _ in
                    events.append(NSDictionary(dictionary: item.changedValuesForCurrentEvent()))
                }
                for values: [String: Any] in [["rank": 2, "name": "a"], ["name": "b", "owner": owner], ["rank": 3]] {
                    item.setValuesForKeys(values)
                    context.processPendingChanges()
                }
                #expect(events == [["rank": 1], ["name": "a", "owner": NSNull()], ["rank": 2]])
                #expect(log.notifications.count == 3 && item.changedValuesForCurrentEvent().isEmpty)
            }
        }

        @Test(arguments: StoreKind.sample) func aFetchWhileAwakingShowsObserversNothing(kind: StoreKind) throws {
            try kind.run(ModelBuilder.items.entity("Item", class: Numbered.self)) { scene in
                let context = scene.context
                var seen: [String] = []
                let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: context) {
                    seen += ($0.userInfo?[NSInsertedObjectsKey] as? Set<NSManagedObject> ?? []).labels
                }
                let items = (0..<2).map { _ in NSEntityDescription.insertNewObject(forEntityName: "Item", into: context)
                }
                context.processPendingChanges()
                #expect(items.map { $0["rank"] as? Int } == [1, 2])
                #expect(seen == ["whole", "whole"] && !log.notifications.isEmpty)
            }
        }

        @Test(arguments: StoreKind.sample) func aLoopOverAnOrderedProxyMayRemoveFromIt(kind: StoreKind) throws {
            try kind.run(.owners(.ordered)) { scene in
                let owner = scene.context.add("Owner", "o")
                for name in ["a", "b", "c", "d"] { scene.context.add("Item", name, ["owner": owner]) }
                let (proxy, held) = (owner.mutableOrderedSetValue(forKey: "items"), owner["items"] as? NSOrderedSet)
                var visited: [Any] = []
                for member in proxy {
                    visited.append(member)
                    if visited.count != 3 { proxy.remove(member) }
                }
                #expect(visited.labels == ["a", "b", "c", "d"])
                #expect(owner.labels("items") == ["c"] && proxy.array.labels == ["c"])
                #expect(held?.array.labels == ["a", "b", "c", "d"])
            }
        }
    }
}
