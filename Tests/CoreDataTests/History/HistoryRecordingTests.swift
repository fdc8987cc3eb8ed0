import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct HistoryRecordingTests {
    @Test func aSaveIsOneTransactionWithItsAuthor() throws {
        try Peer.run { peer, context in
            let start = Date()
            (context.name, context.transactionAuthor) = ("main", "it's \u{1B} me")
            let item = context.add("Item", "a", ["owner": context.add("Owner", "o")])
            try context.save()
            let transaction = try #require(try context.history().first)
            #expect(transaction.author == "it's \u{1B} me" && transaction.contextName == "main")
            #expect(transaction.processID == ProcessInfo.processInfo.processName && !transaction.bundleID.isEmpty)
            #expect(transaction.storeID == peer.store.identifier && transaction.transactionNumber == 1)
            #expect((start...Date()).contains(transaction.timestamp) && transaction.token == peer.token)
            let change = try #require(transaction.changes?.first { $0.changedObjectID == item.objectID })
            #expect(change.transaction === transaction && change.updatedProperties == nil && change.tombstone == nil)
            #expect(try context.lastChanges() == ["insert Item", "insert Owner"])
        }
    }

    @Test func updatesNameTheirProperties() throws {
        try Peer.run(.owners(.ordered)) { peer, context in
            let (owner, first, second) = (context.add("Owner", "o"), context.add("Item", "a"), context.add("Item", "b"))
            try context.save()
            first["rank"] = 1
            try context.save()
            #expect(try context.lastChanges() == ["update Item rank"])
            (first["owner"], second["owner"], second["name"]) = (owner, owner, "c")
            try context.save()
            #expect(try context.lastChanges() == ["update Item name owner", "update Item owner", "update Owner items"])
            owner["items"] = NSOrderedSet(array: [second, first])
            try context.save()
            #expect(try context.lastChanges() == ["update Owner items"])
            context.delete(first)
            try context.save()
            #expect(try context.lastChanges() == ["delete Item", "update Owner items"])
            // The bits are stored data: owner, name, rank for an item, and name, items for an owner.
            let bitmaps = try plainSQL(peer.url, "SELECT hex(ZCOLUMNS) FROM ACHANGE WHERE ZCHANGETYPE = 1")
            #expect(bitmaps.sorted() == ["20", "40", "40", "40", "80", "C0"])
        }
    }

    @Test func whatChangesNothingRecordsNothing() throws {
        try Peer.run { peer, context in
            try peer.save("a")
            let item = try context.one("Item", "a")
            item["name"] = "a"
            context.detectConflicts(for: item)
            peer.store.metadata["key"] = "value"
            try context.save()
            try context.batchUpdate(["rank": 1], where: "name == 'z'")
            try context.batchDelete("Item", where: "name == 'z'")
            #expect(try context.numbers() == [1])
            let other = try Peer(peer.url)
            _ = try other.context.performAndWait { try other.context.batchDelete("Item") }
            context.delete(item)
            try context.save()
            #expect(try context.numbers() == [1, 2])
        }
    }

    @Test func dataAndHistoryAreWrittenTogetherOrNotAtAll() throws {
        try Peer.run(.items.entity("Item") { $0.uniquenessConstraints = [["name"]] }) { peer, context in
            try peer.save("a")
            #expect(try cocoaError { try peer.save("a") }.code == NSManagedObjectConstraintMergeError)
            context.rollback()
            try plainSQL(peer.url, "CREATE TRIGGER T BEFORE INSERT ON ACHANGE BEGIN SELECT RAISE(ABORT, 'no'); END")
            #expect(try cocoaError { try peer.save("b") }.code == NSSQLiteError)
            #expect(try context.numbers() == [1] && plainSQL(peer.url, "SELECT ZNAME FROM ZITEM") == ["a"])
        }
    }

    @Test(arguments: [false, true]) func batchesAreRecorded(hasLinks: Bool) throws {
        try Peer.run(hasLinks ? .owners() : .items) { _, context in
            context.transactionAuthor = "import"
            try context.batchInsert([["name": "a", "rank": 1], ["name": "b", "rank": 2]])
            #expect(try context.lastChanges() == ["insert Item", "insert Item"])
            try context.batchUpdate(["name": "c"], where: "rank == 1")
            #expect(try context.lastChanges() == ["update Item name"])
            try context.batchUpdate(["rank": NSExpression(format: "rank + 1")])
            #expect(try context.lastChanges() == ["update Item rank", "update Item rank"])
            try context.batchDelete("Item", where: "name == 'b'")
            #expect(try context.lastChanges() == ["delete Item"])
            #expect(try context.history().map(\.author) == Array(repeating: "import", count: 4))
        }
    }

    @Test func aBatchDeletionRecordsTheObjectsThatItUnlinks() throws {
        try Peer.run { _, context in
            let owner = context.add("Owner", "o")
            for name in ["a", "b"] { context.add("Item", name, ["owner": owner]) }
            try context.save()
            try context.batchDelete("Item", where: "name == 'a'")
            #expect(try context.lastChanges() == ["delete Item", "update Owner items"])
            try context.batchDelete("Owner")
            #expect(try context.lastChanges() == ["delete Owner", "update Item owner"])
        }
    }

    @Test(arguments: [false, true]) func tombstonesHoldTheSavedValues(byBatch: Bool) throws {
        let values: [(type: NSAttributeDescription.AttributeType, value: AnyHashable)] = [
            (.uuid, UUID()), (.string, "007"), (.date, Date(timeIntervalSinceReferenceDate: 5)), (.boolean, true),
            (.decimal, NSDecimalNumber(string: "1.25")), (.binaryData, Data(repeating: 1, count: 200_000)),
        ]
        let model = ModelBuilder.items.entity("Special", parent: "Item")
            .attribute("Item", "unset", .double) { $0.preservesValueInHistoryOnDeletion = true }
        var expected: [String: AnyHashable] = [:]
        for (index, (type, value)) in values.enumerated() {
            expected["v\(index)"] = value
            _ = model.attribute("Special", "v\(index)", type) {
                $0.preservesValueInHistoryOnDeletion = true
                $0.allowsExternalBinaryDataStorage = type == .binaryData
            }
        }
        try Peer.run(model) { peer, context in
            let special = context.add("Special", "s", expected.mapValues(\.base))
            try peer.save("plain")
            if byBatch {
                try context.batchDelete("Item")
            } else {
                special["v1"] = "never saved"
                try context.all("Item").forEach(context.delete)
                try context.save()
            }
            #expect(try context.lastChanges() == ["delete Item", "delete Special"])
            let tombstones = try #require(try context.history().last?.changes).compactMap(\.tombstone)
            let tombstone = try #require(tombstones.first)
            #expect(tombstones.count == 1 && tombstone.count == expected.count)
            for (key, value) in expected {
                #expect(NSPredicate(format: "SELF == %@", argumentArray: [value.base]).evaluate(with: tombstone[key]))
            }
            #expect(try plainSQL(peer.url, "SELECT ZTOMBSTONE2 FROM ACHANGE WHERE ZTOMBSTONE2 NOT NULL") == ["007"])
        }
    }

    @Test func aCompositeIsOneProperty() throws {
        let model = ModelBuilder.items
        let place = NSCompositeAttributeDescription()
        (place.name, place.isOptional, place.preservesValueInHistoryOnDeletion) = ("place", true, true)
        place.elements = ["x", "y"].map { name in
            let element = NSAttributeDescription()
            (element.name, element.type, element.isOptional) = (name, .string, true)
            return element
        }
        model["Item"].properties.append(place)
        try Peer.run(model) { _, context in
            let item = context.add("Item", "a", ["place": ["x": "1", "y": "2"]])
            try context.save()
            item["place"] = ["x": "1", "y": "3"]
            try context.save()
            #expect(try context.lastChanges() == ["update Item place"])
            context.delete(item)
            try context.save()
            let tombstone = try context.history().last?.changes?.first?.tombstone
            #expect(tombstone as? [String: [String: String]] == ["place": ["x": "1", "y": "3"]])
        }
    }

    @Test func onceOneCoordinatorTurnsHistoryOnEveryWriterRecords() throws {
        try Peer.run(.owners(), [:]) { early, context in
            try early.save("before")
            #expect(early.token == nil)
            #expect(try cocoaError { try context.history() }.code == NSPersistentStoreUnsupportedRequestTypeError)
            let tracker = try Peer(early.url)
            let start = try #require(tracker.token)
            try early.save("a", as: "early")
            try Peer(early.url, [NSPersistentHistoryTrackingKey: false]).save("b", as: "late")
            #expect(try tracker.context.history(after: start).map(\.author) == ["early", "late"])
        }
    }

    @Test(arguments: [false, true]) func aReadOnlyStoreStaysAsItIs(hasHistory: Bool) throws {
        try Peer.run(.owners(), hasHistory ? Peer.tracking : [:]) { writer, _ in
            try writer.save("a", "b")
            try writer.close()
            let bytes = try Data(contentsOf: writer.url)
            let reader = try Peer(
                writer.url,
                [
                    NSPersistentHistoryTrackingKey: true, NSReadOnlyPersistentStoreOption: true,
                    NSPersistentStoreRemoteChangeNotificationPostOptionKey: true,
                ])
            #expect(try reader.context.numbers() == (hasHistory ? [1, 2] : []))
            #expect(try cocoaError { try reader.context.numbers(.deleteHistory(before: .distantFuture)) }.code == 513)
            try reader.close()
            #expect(try Data(contentsOf: writer.url) == bytes)
            let folder = writer.url.deletingLastPathComponent().path
            #expect(try FileManager.default.contentsOfDirectory(atPath: folder) == ["Store.sqlite"])
        }
    }

    @Test func theOlderLayoutIsReadAndWrittenAsItIs() throws {
        try Peer.run(.owners(), [:]) { peer, _ in
            let start = "Z_PK INTEGER PRIMARY KEY, Z_ENT INTEGER, Z_OPT INTEGER"
            try plainSQL(
                peer.url,
                """
                CREATE TABLE ACHANGE (\(start), ZCHANGETYPE INTEGER, ZENTITY INTEGER, ZENTITYPK INTEGER,
                ZTRANSACTIONID INTEGER, ZCOLUMNS BLOB)
                """,
                """
                CREATE TABLE ATRANSACTION (\(start), ZTIMESTAMP FLOAT, ZAUTHOR VARCHAR, ZBUNDLEID VARCHAR,
                ZCONTEXTNAME VARCHAR, ZPROCESSID VARCHAR, ZQUERYGEN BLOB)
                """, "INSERT INTO ATRANSACTION VALUES (1, 16002, NULL, 5, 'old', 'b', 'c', 'p', NULL)")
            let tracker = try Peer(peer.url)
            try tracker.save("a", as: "new")
            #expect(try tracker.context.history().map(\.author) == ["old", "new"])
            #expect(try plainSQL(peer.url, "SELECT ZAUTHOR FROM ATRANSACTION") == ["old", "new"])
            #expect(try plainSQL(peer.url, "SELECT 1 FROM sqlite_master WHERE name = 'ATRANSACTIONSTRING'").isEmpty)
        }
    }

    @Test(arguments: ["ZCHANGETYPE = 9", "ZENTITYPK = -1"]) func damagedHistoryThrows(damage: String) throws {
        try Peer.run { peer, context in
            try peer.save("a")
            try plainSQL(peer.url, "UPDATE ACHANGE SET \(damage)")
            #expect(try cocoaError { try context.history() }.code == 259)
        }
    }

    @Test(arguments: [NSPersistentHistoryTrackingKey, NSPersistentStoreRemoteChangeNotificationPostOptionKey])
    func theInMemoryStoreRefusesTheOptions(option: String) throws {
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: ModelBuilder.items.build())
        let error = try cocoaError {
            try coordinator.addPersistentStore(
                ofType: NSInMemoryStoreType, configurationName: nil, at: nil, options: [option: true])
        }
        #expect(error.code == 3328 && error.localizedDescription.contains("/dev/null"))
        #expect(coordinator.persistentStores.isEmpty)
    }
}
