import CoreData
import OpenCoreDataTestSupport
import Testing

/// Two releases of a program share a store, and the later has only added to the model.
@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresReleaseTests {
    private static var options: [String: Any] { Peer.migrating.merging(Peer.tracking) { $1 } }

    /// Its new entities and properties come first by name, so that every number and slot moves.
    private static func later(_ rule: NSDeleteRule = .nullifyDeleteRule) -> ModelBuilder {
        ModelBuilder.owners().attribute("Item", "a", .string).attribute("Item", "level", .integer16) {
            $0.defaultValue = 7
        }
        .link(.init("Album", "cover", .one), .init("Item", "albums", .many, rule))
        .link(.init("Item", "badges", .many), .init("Badge", "items", .many))
        .entity("Gift", parent: "Item").attribute("Gift", "giver", .string)
        .derived("Owner", "size", .integer64, "items.@count")
        .entity("Item") { item in
            let element = item.propertiesByName["rank"].map {
                NSFetchIndexElementDescription(property: $0, collationType: .binary)
            }
            item.indexes = [NSFetchIndexDescription(name: "byRank", elements: element.map { [$0] })]
        }
    }

    private static func releases(_ rule: NSDeleteRule = .nullifyDeleteRule) throws -> (old: Peer, new: Peer) {
        let old = try Peer(TestServer.newURL(), options)
        return (old, try Peer(old.url, model: later(rule).build(), options))
    }

    @Test func noRequestFailsAndNoValueIsLostUnderLoad() async throws {
        try await onOwnThread {
            let (old, load) = (try Peer(TestServer.newURL(), Self.options), Load())
            defer { load.stop() }
            try old.edit { $0.add("Owner", "o") }
            func serve(_ release: String, on peer: Peer, _ values: [String: String] = [:]) {
                load.add(release, threads: 2, on: peer) { context, name in
                    context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                    context.add("Item", name, values)["owner"] = try context.one("Owner", "o")
                    // Each release also updates what the other has made.
                    for item in try context.all("Item", where: "rank == nil AND name != %@", name) { item["rank"] = 1 }
                    try context.save()
                    context.refreshAllObjects()
                }
            }
            serve("old", on: old)
            try load.wait(for: 15, "old")
            let new = try Peer(old.url, model: Self.later().build(), Self.options)
            serve("new", on: new, ["a": "kept"])
            serve("restarted", on: try Peer(old.url, Self.options))
            for release in ["old", "new", "restarted"] { try load.wait(for: 15, release) }
            let names = load.stop()
            try new.edit { context throws in
                #expect(try context.all("Item", where: "level == 7 AND owner.name == 'o'").labels == names)
                #expect(try context.all("Item", where: "a == 'kept'").labels == names.filter { $0.hasPrefix("new") })
                #expect(try context.one("Owner", "o")["size"] as? Int == names.count)
            }
            #expect(try old.context.numbers() == Array(1...Int64(names.count + 1)))
        }
    }

    @Test func anObjectOfANewSubentityIsOneOfItsParent() throws {
        let (old, new) = try Self.releases()
        try new.edit { $0.add("Gift", "g", ["giver": "Ann", "a": "kept", "owner": $0.add("Owner", "o")]) }
        try old.edit { context in
            let gift = try #require(try context.all("Item", where: "owner.name == 'o'").first)
            #expect(gift.entity.name == "Item")
            gift["rank"] = 3
        }
        #expect(
            try new.edit { try $0.all("Gift", where: "rank == 3 AND giver == 'Ann' AND a == 'kept'").labels } == ["g"])
        #expect(
            try new.context.lastChanges() == ["update Gift rank"] && old.context.lastChanges() == ["update Item rank"])
        try new.edit { try $0.one("Item", "g").setValuesForKeys(["a": "other", "rank": 4]) }
        #expect(try old.context.lastChanges() == ["update Item rank"])
    }

    @Test(arguments: [NSDeleteRule.nullifyDeleteRule, .cascadeDeleteRule, .denyDeleteRule], [false, true])
    func aDeletionFollowsTheRulesOfNewRelationships(rule: NSDeleteRule, isBatch: Bool) throws {
        let (old, new) = try Self.releases(rule)
        try new.edit { $0.add("Album", "x", ["cover": $0.add("Item", "i", ["badges": [$0.add("Badge", "b")]])]) }
        func delete() throws {
            try old.edit { context in
                guard isBatch else { return context.delete(try context.one("Item", "i")) }
                try context.execute(NSBatchDeleteRequest(fetchRequest: NSFetchRequest(entityName: "Item")))
            }
        }
        guard rule != .denyDeleteRule else {
            #expect(try cocoaError(delete).localizedDescription.contains("Item.albums"))
            return #expect(try new.edit { try $0.all("Album", where: "cover.name == 'i'").labels } == ["x"])
        }
        try delete()
        #expect(
            try new.edit { try $0.all("Album", where: "cover == nil").labels }
                == (rule == .cascadeDeleteRule ? [] : ["x"]))
        #expect(try ChildProcess.tool("verify", "--strict", old.url.absoluteString).status == 0)
    }

    @Test func batchesAndIDsWorkAcrossTheMigration() throws {
        let old = try Peer(TestServer.newURL(), Self.options)
        try old.save("a")
        let uri = try old.edit { try $0.one("Item", "a").objectID.uriRepresentation() }
        let new = try Peer(old.url, model: Self.later().build(), Self.options)
        try old.edit { context in
            try context.execute(NSBatchInsertRequest(entityName: "Item", objects: [["name": "b"]]))
            let update = NSBatchUpdateRequest(entityName: "Item")
            update.propertiesToUpdate = ["rank": 2]
            try context.execute(update)
        }
        try new.edit { context throws in
            #expect(try context.all("Item", where: "rank == 2 AND level == 7").labels == ["a", "b"])
            let id = try #require(new.coordinator.managedObjectID(forURIRepresentation: uri))
            #expect(try context.existingObject(with: id).label == "a")
        }
    }

    @Test func anyOtherChangeLocksTheOldReleaseOut() throws {
        let required: () -> ModelBuilder = {
            .owners().link(.init("Item", "album", .one) { $0.isOptional = false }, .init("Album", "items", .many))
        }
        let renamed = ModelBuilder.owners().attribute("Item", "place", .integer64).renamed(
            "Item", "place", from: "rank")
        for model in [required(), renamed, .owners().entity("Item") { $0.uniquenessConstraints = [["name"]] }] {
            let old = try Peer(TestServer.newURL(), Self.options)
            _ = try Peer(old.url, model: model.build(), Self.options)
            #expect(try cocoaError { try old.save("a") }.code == NSPersistentStoreIncompatibleVersionHashError)
            #expect(
                try cocoaError { try Peer(old.url, Self.options) }.code == NSPersistentStoreIncompatibleVersionHashError
            )
        }
    }
}
