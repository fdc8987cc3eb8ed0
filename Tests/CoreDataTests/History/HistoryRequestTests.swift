import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct HistoryRequestTests {
    /// Transactions 1 and 2 are the app's, 3 has no author, and 4 is an import that updates all three items.
    private func withHistory(_ body: (Peer, NSManagedObjectContext, [NSPersistentHistoryTransaction]) throws -> Void)
        throws
    {
        try Peer.run { peer, context in
            try peer.save("a", "b", as: "app")
            try peer.save("c")
            context.transactionAuthor = "import"
            try context.batchUpdate(["rank": 1])
            try plainSQL(peer.url, "UPDATE ATRANSACTION SET ZTIMESTAMP = Z_PK * 10")
            try body(peer, context, context.history())
        }
    }

    private func request(_ fetch: NSFetchRequest<any NSFetchRequestResult>?, _ format: String, _ arguments: Any...)
        throws -> NSPersistentHistoryChangeRequest
    {
        let fetch = try #require(fetch)
        fetch.predicate = NSPredicate(format: format, argumentArray: arguments)
        return .fetchHistory(withFetch: fetch)
    }

    @Test func aFetchStartsAfterItsBound() throws {
        try withHistory { peer, context, all throws in
            #expect(try context.numbers(.fetchHistory(after: all[1].token)) == [3, 4])
            #expect(try context.numbers(.fetchHistory(after: all[2])) == [4])
            #expect(try context.numbers(.fetchHistory(after: all[0].timestamp)) == [2, 3, 4])
            #expect(try context.numbers(.fetchHistory(after: peer.token)) == [])
        }
    }

    @Test func everyResultType() throws {
        try withHistory { _, context, all throws in
            let request = NSPersistentHistoryChangeRequest.fetchHistory(after: all[1])
            #expect(request.resultType == .transactionsAndChanges && request.token == all[1].token)
            #expect(try context.result(request, as: .statusOnly) == true)
            #expect(try context.result(request, as: .count) == 2)
            let ids: [NSManagedObjectID] = try context.result(request, as: .objectIDs)
            #expect(ids.map(context.object).labels == ["c", "a", "b"])
            let changes: [NSPersistentHistoryChange] = try context.result(request, as: .changesOnly)
            #expect(changes.map(\.changeID) == [3, 4, 5, 6])
            #expect(changes.map(\.transaction?.transactionNumber) == [3, 4, 4, 4])
            let bare: [NSPersistentHistoryTransaction] = try context.result(request, as: .transactionsOnly)
            #expect(bare.map { $0.changes == nil } == [true, true])
        }
    }

    @Test func aFetchRequestSelectsTransactions() throws {
        try withHistory { _, context, all throws in
            func numbers(_ format: String, _ argument: Any) throws -> [Int64] {
                try context.numbers(request(NSPersistentHistoryTransaction.fetchRequest, format, argument))
            }
            #expect(try numbers("author != %@", "app") == [3, 4])
            #expect(try numbers("timestamp < %@", all[1].timestamp) == [1])
            #expect(try numbers("%@ < token", all[1].token) == [3, 4])
            #expect(try numbers("changes.@count > %@", 1) == [4])
            #expect(try cocoaError { try numbers("autor == %@", "") }.localizedDescription.contains("author"))

            let fetch = NSFetchRequest<any NSFetchRequestResult>()
            fetch.entity = NSPersistentHistoryTransaction.entityDescription(with: context)
            fetch.sortDescriptors = [NSSortDescriptor(key: "transactionNumber", ascending: false)]
            (fetch.fetchOffset, fetch.fetchLimit) = (1, 2)
            #expect(try context.numbers(.fetchHistory(withFetch: fetch)) == [3, 2])
            let foreign = NSPersistentHistoryChangeRequest.fetchHistory(withFetch: NSFetchRequest(entityName: "Item"))
            #expect(try cocoaError { try context.numbers(foreign) }.code == NSCoreDataError)
        }
    }

    @Test func aFetchRequestSelectsChanges() throws {
        try withHistory { _, context, _ throws in
            let item = try context.one("Item", "b")
            let cases: [(String, Any, [Int64])] = [
                ("changedObjectID == %@", item.objectID, [2, 5]),
                ("changeType == %@", NSPersistentHistoryChangeType.insert.rawValue, [1, 2, 3]),
                ("changedEntity == %@ AND transaction.author == 'app'", item.entity, [1, 2]),
                ("changedObjectID.entity.name == %@", "Owner", []),
                ("ANY updatedProperties.name == %@", "rank", [4, 5, 6]),
            ]
            for (format, argument, expected) in cases {
                let request = try request(NSPersistentHistoryChange.fetchRequest, format, argument)
                let changes: [NSPersistentHistoryChange] = try context.result(request, as: .changesOnly)
                #expect(changes.map(\.changeID) == expected, "\(format)")
                #expect(try context.result(request, as: .count) == expected.count)
                let owners: [NSPersistentHistoryTransaction] = try context.result(request, as: .transactionsAndChanges)
                #expect(owners.flatMap { $0.changes ?? [] }.map(\.changeID) == expected, "\(format)")
            }
        }
    }

    @Test func deletingExpiresTheTokensThatWouldMissSomething() throws {
        try withHistory { peer, context, all throws in
            #expect(try context.numbers(.deleteHistory(before: nil as NSPersistentHistoryToken?)) == [])
            #expect(try context.numbers(.deleteHistory(before: all[1].token)) == [1])
            #expect(try context.numbers(.deleteHistory(before: all[2])) == [2])
            #expect(try cocoaError { try context.history(after: all[0].token) }.code == 134301)
            #expect(try context.numbers(.fetchHistory(after: all[1])) == [3, 4])
            #expect(try context.result(.deleteHistory(before: .distantFuture), as: .count) == 2)
            #expect(try plainSQL(peer.url, "SELECT * FROM ACHANGE").isEmpty && peer.token == all[3].token)
            #expect(try cocoaError { try context.history(after: all[2].token) }.code == 134301)
            try peer.save("d")
            #expect(try context.history(after: all[3].token).map(\.changes?.first?.changeID) == [7])
            #expect(try context.numbers() == [5] && context.all("Item").count == 4)
        }
    }

    @Test func deletingByDateLeavesNoHoleWhenTheClockWasSetBack() throws {
        try withHistory { peer, context, all throws in
            try plainSQL(peer.url, "UPDATE ATRANSACTION SET ZTIMESTAMP = 1 WHERE Z_PK = 3")
            #expect(try context.numbers() == [1, 2, 3, 4])
            #expect(try context.numbers(.deleteHistory(before: all[1].timestamp)) == [1])
        }
    }

    @Test func aDeletionCanBeNarrowed() throws {
        try withHistory { _, context, all throws in
            let deletion = NSPersistentHistoryChangeRequest.deleteHistory(before: all[3])
            deletion.fetchRequest = NSPersistentHistoryChange.fetchRequest
            #expect(try cocoaError { try context.execute(deletion) }.code == NSCoreDataError)
            deletion.fetchRequest = NSPersistentHistoryTransaction.fetchRequest
            deletion.fetchRequest?.predicate = NSPredicate(format: "author != 'app'")
            #expect((try context.execute(deletion) as? NSPersistentHistoryResult)?.result as? Bool == true)
            #expect(try context.numbers() == [1, 2, 4])
        }
    }

    @Test func aTokenOfAnotherStoreOrOfALostFutureHasExpired() throws {
        try withHistory { peer, _, all throws in
            try Peer.run { _, other throws in
                #expect(try cocoaError { try other.history(after: all[0].token) }.code == 134301)
                #expect(try cocoaError { try other.numbers(.deleteHistory(before: all[3])) }.code == 134301)
            }
            let backup = peer.url.deletingLastPathComponent().appendingPathComponent("Backup.sqlite")
            try peer.coordinator.replacePersistentStore(at: backup, withPersistentStoreFrom: peer.url, type: .sqlite)
            try peer.save("d")
            let error = try cocoaError { try Peer(backup).context.history(after: peer.token) }
            #expect(error.code == NSPersistentHistoryTokenExpiredError)
        }
    }

    @Test func aTransactionMergesIntoAnotherCoordinatorsContext() throws {
        try Peer.run { peer, context in
            try peer.save("a", "b")
            let (items, start, other) = (try context.all("Item"), peer.token, try Peer(peer.url))
            #expect(items.labels == ["a", "b"])
            try other.context.performAndWait {
                try other.context.one("Item", "a")["name"] = "c"
                other.context.delete(try other.context.one("Item", "b"))
                try other.save("d")
            }
            let log = NotificationLog(.NSManagedObjectContextObjectsDidChange, from: context)
            for transaction in try context.history(after: start) {
                context.mergeChanges(fromContextDidSave: transaction.objectIDNotification())
            }
            #expect(items[0].label == "c" && items[1].managedObjectContext == nil)
            #expect(log.take().compactMap { $0[NSInsertedObjectsKey] } == [["d"]])
        }
    }

    @Test(arguments: [false, true]) func aTokenSurvivesArchiving(securely: Bool) throws {
        try withHistory { peer, context, all throws in
            let data = try NSKeyedArchiver.archivedData(withRootObject: all[2].token, requiringSecureCoding: securely)
            let token = try NSKeyedUnarchiver.unarchivedObject(ofClass: NSPersistentHistoryToken.self, from: data)
            #expect(token == all[2].token && token?.hash == all[2].token.hash && token != peer.token)
            #expect(try context.numbers(.fetchHistory(after: token)) == [4])
        }
    }

    /// Apps keep these archives, so the first case must pass for ever.
    @Test(arguments: [(1, #"{"A":7,"B":0}"#, true), (2, #"{"A":7}"#, false), (1, "{", false), (1, #"{"A":-1}"#, false)])
    func theStoredFormOfAToken(version: Int, positions: String, isValid: Bool) throws {
        let archive = """
            <?xml version="1.0" encoding="UTF-8"?>
            <plist version="1.0"><dict>
            <key>$archiver</key><string>NSKeyedArchiver</string><key>$version</key><integer>100000</integer>
            <key>$top</key><dict><key>root</key><dict><key>CF$UID</key><integer>1</integer></dict></dict>
            <key>$objects</key><array><string>$null</string>
            <dict><key>$class</key><dict><key>CF$UID</key><integer>3</integer></dict>
            <key>version</key><integer>\(version)</integer>
            <key>positions</key><dict><key>CF$UID</key><integer>2</integer></dict></dict>
            <string>\(positions)</string>
            <dict><key>$classname</key><string>CoreData.NSPersistentHistoryToken</string>
            <key>$classes</key><array><string>CoreData.NSPersistentHistoryToken</string></array></dict>
            </array></dict></plist>
            """
        let token = try? NSKeyedUnarchiver.unarchivedObject(
            ofClass: NSPersistentHistoryToken.self, from: Data(archive.utf8))
        #expect(token?.description == (isValid ? "<NSPersistentHistoryToken: \(positions)>" : nil))
    }
}
