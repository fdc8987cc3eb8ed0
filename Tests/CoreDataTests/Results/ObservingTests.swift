import CoreData
import Observation
import Synchronization
import Testing

/// Its accessors are what the plugin makes of `@NSManaged`.
class ObservedItem: NSManagedObject {
    var name: String? {
        get { self[_managed: _ManagedKey("name")] }
        set { self[_managed: _ManagedKey("name")] = newValue }
    }

    var rank: Int64 {
        get { self[_managed: _ManagedKey("rank")] }
        set { self[_managed: _ManagedKey("rank")] = newValue }
    }

    var summary: String { "\(name ?? "") of \(value(forKeyPath: "owner.name") ?? "nobody")" }

    /// Not in the model, and announced by hand.
    var draft: Int = 0 {
        willSet { willChangeValue(forKey: "draft") }
        didSet { didChangeValue(forKey: "draft") }
    }

    override func value(forUndefinedKey key: String) -> Any? { draft * 2 }

    override class func keyPathsForValuesAffectingValue(forKey key: String) -> Set<String> {
        key == "double" ? ["draft"] : []
    }
}

final class ObservableItem: ObservedItem, Observable {}

@Suite struct ObservingTests {
    private final class Recorder: NSObject, NSKeyValueObserver {
        var values: [String] = []
        var reaction: () -> Void = {}

        func observeValue(
            forKeyPath keyPath: String?, of object: Any?, change: [NSKeyValueChangeKey: Any]?,
            context: UnsafeMutableRawPointer?
        ) {
            values.append(change?[.newKey].map { $0 is NSNull ? "nil" : "\($0)" } ?? "")
            reaction()
        }
    }

    private func withItem(
        _ kind: StoreKind = .inMemory, class type: ObservedItem.Type = ObservedItem.self,
        _ body: (NSManagedObjectContext, ObservedItem) throws -> Void
    ) throws {
        try kind.run(.owners(.ordered).entity("Item", class: type)) { scene in
            let item = try #require(scene.context.add("Item", "a", ["rank": 1]) as? ObservedItem)
            try scene.context.save()
            try body(scene.context, item)
        }
    }

    @Test(arguments: StoreKind.everyWay) func everySourceOfChangeIsReportedOnce(kind: StoreKind) throws {
        try withItem(kind) { context, item in
            var changes: [String] = []
            let observation = item.observe(\.rank, options: [.old, .new]) {
                changes.append("\($1.oldValue ?? -1)>\($1.newValue ?? -1)")
            }
            item.rank = 2
            #expect(changes == ["1>2"])
            item["rank"] = 2
            item.name = "unrelated"
            context.rollback()
            context.refreshAllObjects()
            try context.mergeSaves { try $0.one("Item", "a")["rank"] = 3 }
            context.undoManager = UndoManager()
            item.rank = 4
            context.undo()
            item.setPrimitiveValue(5, forKey: "rank")
            #expect(changes == ["1>2", "2>2", "2>1", "1>3", "3>4", "4>3"])
            observation.invalidate()
            item.rank = 6
            #expect(changes.count == 6)
        }
    }

    @Test func optionsChooseTheCallsAndTheValues() throws {
        try withItem { _, item in
            var calls: [String] = []
            var observation: NSKeyValueObservation? = item.observe(\.name, options: [.initial, .prior]) {
                object, change in
                #expect(change.oldValue == nil && change.newValue == nil && change.kind == .setting)
                calls.append("\(object.name ?? "") \(change.isPrior)")
            }
            withExtendedLifetime(observation) { item.name = "b" }
            observation = nil
            item.name = "c"
            #expect(calls == ["a false", "a true", "b false"])
        }
    }

    @Test func aComputedPropertyFollowsWhatItReads() throws {
        try withItem { context, item in
            let (first, second) = (context.add("Owner", "one"), context.add("Owner", "two"))
            var summaries: [String] = []
            let observation = item.observe(\.summary) { object, _ in summaries.append(object.summary) }
            first.mutableOrderedSetValue(forKey: "items").add(item)
            first["name"] = "uno"
            item["owner"] = second
            first["name"] = "no longer read"
            context.delete(second)
            withExtendedLifetime(observation, context.processPendingChanges)
            #expect(summaries == ["a of one", "a of uno", "a of two", "a of nobody"])
        }
    }

    @Test func keyPathStringsSeeBothEndsOfALinkInAgreement() throws {
        try withItem { context, item in
            let (owner, recorder) = (context.add("Owner", "o"), Recorder())
            recorder.reaction = { #expect(item.labels("owner").count == owner.labels("items").count) }
            owner.addObserver(recorder, forKeyPath: "items.@sum.rank", options: .new, context: nil)
            item["owner"] = owner
            item.rank = 7
            owner.mutableSetValue(forKey: "items").remove(item)
            owner.removeObserver(recorder, forKeyPath: "items.@sum.rank")
            item["owner"] = owner
            #expect(recorder.values == ["1", "7", "0"])
        }
    }

    @Test func keysOutsideTheModelCanBeAnnouncedAndDependedOn() throws {
        try withItem { context, item in
            let recorder = Recorder()
            item.addObserver(recorder, forKeyPath: "double", options: .new, context: nil)
            item.draft = 4
            #expect(recorder.values == ["8"] && !context.hasChanges)
        }
    }

    @Test func anObservationKeepsNoObjectAlive() throws {
        try withItem { context, _ in
            weak var released: NSManagedObject?
            let observation = try {
                let item = try #require(context.add("Item", "b") as? ObservedItem)
                try context.save()
                released = item
                return item.observe(\.name) { _, _ in Issue.record("Nothing has changed.") }
            }()
            withExtendedLifetime(observation) { #expect(released == nil) }
        }
    }

    @Test(arguments: StoreKind.allCases) func observationTracksEachPropertyOfAnObservableClass(kind: StoreKind) throws {
        try withItem(kind, class: ObservableItem.self) { context, item in
            func fires(reading read: () -> Any?, on change: () throws -> Void) rethrows -> Bool {
                let hasFired = Atomic(false)
                withObservationTracking {
                    _ = read()
                } onChange: {
                    hasFired.store(true, ordering: .relaxed)
                }
                try change()
                return hasFired.load(ordering: .relaxed)
            }
            let other = context.add("Item", "other")
            #expect(fires(reading: { item.name }, on: { item.name = "b" }))
            #expect(!fires(reading: { item.name }, on: { (item.rank, other["name"]) = (2, "else") }))
            #expect(fires(reading: { item["owner"] }, on: { context.add("Owner", "o", ["items": [item]]) }))
            #expect(fires(reading: { item.name }, on: context.rollback))
            try #expect(
                fires(reading: { item.rank }, on: { try context.mergeSaves { try $0.one("Item", "a")["rank"] = 3 } }))
        }
    }

    @Test func aSetterInsideAnAnnouncedChangeDoesNotEndIt() throws {
        try withItem { _, item in
            let recorder = Recorder()
            item.addObserver(recorder, forKeyPath: "double", options: .new, context: nil)
            item.willChangeValue(forKey: "double")
            item.rank = 2
            #expect(recorder.values == [])
            item.didChangeValue(forKey: "double")
            #expect(recorder.values == ["0"])
        }
    }

    @Test func observersSeeAWholeMerge() throws {
        try withItem { context, item in
            let (owner, recorder) = (context.add("Owner", "o"), Recorder())
            try context.save()
            #expect(owner.labels("items") == [])
            recorder.reaction = { #expect(owner.labels("items") == ["a"]) }
            item.addObserver(recorder, forKeyPath: "owner.name", options: .new, context: nil)
            try context.mergeSaves { try $0.one("Item", "a")["owner"] = $0.one("Owner", "o") }
            #expect(recorder.values == ["o"])
        }
    }
}
