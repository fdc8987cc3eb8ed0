import CoreData
import Testing

@Suite struct SaveTokenTests {
    @Test(arguments: [true, false]) func aSaveAnnouncesItsPlaceInTheHistory(isTracking: Bool) throws {
        try Peer.run(.items, isTracking ? Peer.tracking : [:]) { peer, context in
            let log = NotificationLog(.NSManagedObjectContextDidSave, from: context)
            try peer.save("a", "b")
            let tokens = log.notifications.compactMap { $0.userInfo?["newChangeToken"] as? NSPersistentHistoryToken }
            #expect(try tokens == (isTracking ? context.history().map(\.token) : []))
        }
    }

    @Test func aPinnedContextAnnouncesItsNewGeneration() throws {
        try Peer.run(.items, [:]) { peer, context in
            let log = NotificationLog(.NSManagedObjectContextDidSave, from: context)
            try peer.save("a")
            try context.setQueryGenerationFrom(.current)
            try peer.save("b")
            let tokens = log.notifications.map {
                $0.userInfo?[NSManagedObjectContextQueryGenerationKey] as? NSQueryGenerationToken
            }
            let pinned = try #require(context.queryGenerationToken)
            #expect(tokens == [nil, pinned])
        }
    }
}
