import CoreData
import OpenCoreDataTestSupport
import Testing

/// Where PostgreSQL differs from SQLite, or has more to offer.
@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresStoreTests {
    @Test func namesThatAgreeInTheirFirst63BytesStayApart() throws {
        let stem = String(repeating: "é", count: 40)
        let (first, second) = ("E\(stem)1", "E\(stem)2")
        let model = ModelBuilder().attribute(first, "a\(stem)1", .integer64).attribute(first, "a\(stem)2", .integer64)
            .link(.init(first, "to\(stem)", .many), .init(second, "from\(stem)", .many))
            .entity(first) { $0.uniquenessConstraints = [["a\(stem)1"], ["a\(stem)2"]] }
        try StoreKind.postgres.run(model) { scene in
            let other = scene.context.add(second, "other")
            scene.context.add(first, "one", ["a\(stem)1": 1, "a\(stem)2": 2, "to\(stem)": NSSet(array: [other])])
            try scene.reopen()
            let one = try scene.context.one(first, "one")
            #expect(
                one["a\(stem)1"] as? Int == 1 && one["a\(stem)2"] as? Int == 2 && one.labels("to\(stem)") == ["other"])
            scene.context.add(first, "two", ["a\(stem)2": 2])
            #expect(try scene.context.failedSave().code == NSManagedObjectConstraintMergeError)
        }
    }

    @Test func textWithNULKeepsItsBytesItsOrderAndItsMatches() throws {
        let texts = [
            "", "\0", "\0\0", "\0a", "\u{1}", "\u{1}\u{1}", "\u{1}\u{2}", "\u{2}", "B", "a", "a\0", "a\0b", "a\u{1}",
        ]
        try StoreKind.postgres.run(.items) { scene in
            for text in texts.reversed() { scene.context.add("Item", text) }
            try scene.reopen()
            #expect(try scene.context.all("Item").labels == texts)
            for test in ["==", "<", "BEGINSWITH", "ENDSWITH", "CONTAINS", "CONTAINS[c]"] {
                for part in texts {
                    let expected = texts.filter(NSPredicate(format: "SELF \(test) %@", part).evaluate)
                    #expect(try scene.context.all("Item", where: "name \(test) %@", part).labels == expected, "\(test)")
                }
            }
        }
    }

    @Test func numbersCompareExactlyAndDecimalsKeepEveryDigit() throws {
        let decimals = try ["-12345678901234567890.123456789012345678", "0", "1e-100", "0.00012", "10000", "1e120"].map
        {
            try #require(Decimal(string: $0))
        }
        try StoreKind.postgres.run(.items.attribute("Item", "amount", .decimal)) { scene in
            for decimal in decimals { scene.context.add("Item", "a", ["amount": decimal, "rank": (1 << 53) + 1]) }
            try scene.reopen()
            #expect(
                try scene.context.all("Item", by: "amount").map { ($0["amount"] as? NSDecimalNumber)?.decimalValue }
                    == decimals)
            #expect(try scene.context.all("Item", where: "rank > %@", Double(1 << 53)).count == decimals.count)
            #expect(try scene.context.all("Item", where: "rank IN %@", [Double(1 << 53), 0.5]).isEmpty)
        }
    }

    @Test func aPredicateMayHaveMoreConstantsThanAStatementHasParameters() throws {
        try StoreKind.postgres.run(.items) { scene in
            try scene.addItems()
            let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
            let lists = stride(from: 2, to: 70_000, by: 8).map { NSPredicate(format: "rank IN %@", Array($0..<$0 + 8)) }
            request.predicate = NSCompoundPredicate(orPredicateWithSubpredicates: lists)
            #expect(try scene.context.fetch(request).labels == ["b", "c"])
        }
    }

    @Test func historyKeepsTombstonesOfEveryType() throws {
        let values: [(NSAttributeDescription.AttributeType, NSObject)] = [
            (.integer32, NSNumber(value: -7)), (.double, NSNumber(value: 0.1)), (.boolean, NSNumber(value: true)),
            (.decimal, NSDecimalNumber(string: "1.25")), (.string, NSString(string: "a\u{1}é")), (.uuid, NSUUID()),
        ]
        let model = values.enumerated().reduce(ModelBuilder.items) { model, entry in
            model.attribute("Item", "v\(entry.offset)", entry.element.0) { $0.preservesValueInHistoryOnDeletion = true }
        }
        let peer = try Peer(TestServer.newURL(), model: model.build())
        try peer.context.performAndWait {
            let item = peer.context.add("Item")
            for (index, value) in values.enumerated() { item["v\(index)"] = value.1 }
            try peer.context.save()
            let expected = values.indices.map { "\(item["v\($0)"] ?? "")" }
            peer.context.delete(item)
            try peer.context.save()
            let tombstone = try #require(try peer.context.history().last?.changes?.first?.tombstone)
            #expect(values.indices.map { "\(tombstone["v\($0)"] ?? "nil")" } == expected)
        }
    }

    @Test func aResultsControllerFollowsASaveOfAnotherCoordinator() async throws {
        let options = Peer.tracking.merging([NSPersistentStoreRemoteChangeNotificationPostOptionKey: true]) { $1 }
        let reader = try Peer(TestServer.newURL(), options)
        let (context, writer) = (reader.context, try Peer(reader.url, [:]))
        let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
        request.sortDescriptors = [NSSortDescriptor(key: "name", ascending: true)]
        let results = NSFetchedResultsController(
            fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: nil, cacheName: nil)
        results.alwaysTracksChanges = true
        try context.performAndWait { try results.performFetch() }
        var changes = NotificationCenter.default
            .notifications(named: .NSPersistentStoreRemoteChange, object: reader.coordinator).makeAsyncIterator()
        try writer.save("b", "a")
        var token: NSPersistentHistoryToken?
        while context.performAndWait({ results.fetchedObjects?.labels }) != ["a", "b"] {
            try #require(await changes.next() != nil)
            for transaction in try context.history(after: token) {
                context.mergeChanges(fromContextDidSave: transaction.objectIDNotification())
                token = transaction.token
            }
        }
        #expect(token == writer.token)
    }

    @Test func ofServersThatStartTogetherOneMigratesAndAnOldOneIsStopped() async throws {
        let old = try Peer(TestServer.newURL(), model: ModelBuilder.items.attribute("Item", "flag", .boolean).build())
        try old.save("a", "b", "gone")
        try old.context.performAndWait {
            try old.context.batchDelete("Item", where: "name == 'gone'")
            try old.context.batchUpdate(["flag": true, "rank": 4])
        }
        let url = old.url
        try await withThrowingDiscardingTaskGroup { group in
            for name in ["c", "d", "e", "f"] {
                group.addTask {
                    try await onOwnThread {
                        let model = ModelBuilder().attribute("Item", "place", .integer64).renamed(
                            "Item", "place", from: "rank"
                        )
                        .attribute("Item", "flag", .integer16).attribute("Item", "isNew", .boolean) {
                            $0.defaultValue = true
                        }
                        .entity("Added")
                        let new = try Peer(url, model: model.build(), Peer.migrating)
                        try new.save(name)
                        try new.context.performAndWait { () throws in
                            #expect(
                                try new.context.all("Item", where: "place == 4 AND flag == 1 AND isNew == YES").labels
                                    == ["a", "b"])
                            #expect(
                                try Int(
                                    new.context.one("Item", name).objectID.uriRepresentation().lastPathComponent
                                        .dropFirst()) ?? 0 > 3)
                        }
                    }
                }
            }
        }
        #expect(
            try cocoaError { try old.context.performAndWait { try old.context.all("Item") } }.code
                == NSPersistentStoreIncompatibleVersionHashError)
        #expect(try cocoaError { try old.save("late") }.code == NSPersistentStoreIncompatibleVersionHashError)
        let restart = try cocoaError { try Peer(url, model: old.coordinator.managedObjectModel, Peer.migrating) }
        #expect(restart.code == NSPersistentStoreIncompatibleVersionHashError)
        #expect(restart.localizedDescription.contains("not migrated back"))
    }

    @Test func aMissingSchemaIsMadeAndNotSkipped() throws {
        let first = try Peer(TestServer.newURL(), [:])
        try first.save("a")
        let path = "search_path%3D"
        let other = first.url.absoluteString.replacing(path, with: "\(path)%22N%22%22,\(UUID().uuidString)%22,")
        let second = try Peer(#require(URL(string: other)), [:])
        try second.save("b")
        let again = try Peer(second.url, [:])
        #expect(try again.context.performAndWait { try again.context.all("Item").labels } == ["b"])
    }

    @Test func aPinnedGenerationOutlastsAFailedFetchAndHoldsUpAMigration() throws {
        let model = ModelBuilder.items.attribute("Item", "size", .double)
        let peer = try Peer(TestServer.newURL(), model: model.build(), [:])
        let context = peer.context
        try context.performAndWait {
            for name in ["a", "b"] { context.add("Item", name, ["size": Double.greatestFiniteMagnitude]) }
            try context.save()
            try context.setQueryGenerationFrom(.current)
            // The server's own sum fails.
            #expect(try context.aggregate("sum:", of: "size") as? Double == .infinity)
            #expect(try context.all("Item").labels == ["a", "b"])
            let options = Peer.migrating.merging([NSPersistentStoreTimeoutOption: 0.2]) { $1 }
            let error = try cocoaError {
                try Peer(
                    peer.url, model: ModelBuilder.items.attribute("Item", "size", .double).entity("Added").build(),
                    options)
            }
            #expect(error.localizedDescription.contains("pinned query generation"))
        }
    }

    @Test func aStoreMovesToTheServerAndIsDestroyedThere() throws {
        let (url, directory) = (try TestServer.newURL(), try TemporaryDirectory())
        let peer = try Peer(directory.file("Store.sqlite"), [:])
        try peer.save("a", "b")
        #expect(
            try cocoaError { try Peer(url, [NSReadOnlyPersistentStoreOption: true]) }.code == NSFileReadNoSuchFileError)
        #expect(
            try cocoaError { try Peer(url, [NSSQLitePragmasOption: ["synchronous": "OFF"]]) }.code
                == NSFeatureUnsupportedError)
        try peer.coordinator.migratePersistentStore(peer.store, to: url, type: .postgreSQL)
        try NSPersistentStoreCoordinator.setMetadata(["colour": "red"], type: .postgreSQL, at: url)
        let readOnly = [NSReadOnlyPersistentStoreOption: true]
        let refusal = try cocoaError {
            try NSPersistentStoreCoordinator.setMetadata([:], type: .postgreSQL, at: url, options: readOnly)
        }
        #expect(refusal.code == NSFileWriteNoPermissionError)
        let metadata = try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .postgreSQL, at: url)
        #expect(metadata["colour"] as? String == "red" && metadata[NSStoreTypeKey] as? String == NSPostgreSQLStoreType)
        let reader = try Peer(url, [NSReadOnlyPersistentStoreOption: true])
        #expect(try reader.context.performAndWait { try reader.context.all("Item").labels } == ["a", "b"])
        try peer.coordinator.destroyPersistentStore(at: url, type: .postgreSQL)
        #expect(
            try cocoaError { try reader.context.performAndWait { try reader.context.all("Item") } }.code
                == NSPersistentStoreIncompatibleVersionHashError)
        let fresh = try Peer(url, [:])
        #expect(try fresh.context.performAndWait { try fresh.context.all("Item").isEmpty })
        withExtendedLifetime(directory) {}
    }
}
