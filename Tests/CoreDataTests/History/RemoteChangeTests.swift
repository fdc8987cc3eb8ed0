import CoreData
import OpenCoreDataTestSupport
import Synchronization
import Testing

@Suite struct RemoteChangeTests {
    /// Keeps what a coordinator's notifications say, and how many items could be read as each arrived.
    private final class Listener: Sendable {
        struct Event {
            let token: NSPersistentHistoryToken?
            let url: URL?
            let identifier: String?
            let itemCount: Int?
        }

        let events: AsyncStream<Event>
        private nonisolated(unsafe) let observer: any NSObjectProtocol

        init(_ coordinator: NSPersistentStoreCoordinator) {
            let (events, continuation) = AsyncStream.makeStream(of: Event.self)
            self.events = events
            observer = NotificationCenter.default.addObserver(
                forName: .NSPersistentStoreRemoteChange, object: coordinator, queue: nil
            ) { notification in
                let context = NSManagedObjectContext(.privateQueue)
                context.persistentStoreCoordinator = notification.object as? NSPersistentStoreCoordinator
                let info = notification.userInfo ?? [:]
                continuation.yield(
                    Event(
                        token: info[NSPersistentHistoryTokenKey] as? NSPersistentHistoryToken,
                        url: info[NSPersistentStoreURLKey] as? URL, identifier: info[NSStoreUUIDKey] as? String,
                        itemCount: context.performAndWait { try? context.all("Item").count }))
            }
        }

        deinit { NotificationCenter.default.removeObserver(observer) }
    }

    private static func options(history: Bool = true, pragmas: [String: String] = [:]) -> [String: Any] {
        [
            NSPersistentHistoryTrackingKey: history, NSPersistentStoreRemoteChangeNotificationPostOptionKey: true,
            NSSQLitePragmasOption: pragmas,
        ]
    }

    /// The limits only turn a notification that never comes into a failure.
    @Test(.endsEventually, arguments: [true, false], ["WAL", "DELETE"])
    func everySaveReachesTheWriterAndOtherCoordinators(history: Bool, journal: String) async throws {
        let directory = try TemporaryDirectory()
        let options = Self.options(history: history, pragmas: ["journal_mode": journal])
        let peers = try (0..<2).map { _ in try Peer(directory.file("Store.sqlite"), options) }
        let listeners = peers.map { Listener($0.coordinator) }
        for count in 1...20 {
            try peers[0].save("item")
            for listener in listeners {
                let event = try #require(await listener.events.first { $0.itemCount == count })
                #expect(event.token == peers[0].token && (event.token != nil) == history)
                #expect(event.url == peers[0].url && event.identifier == peers[0].store.identifier)
            }
        }
        withExtendedLifetime(directory) {}
    }

    @Test(.endsEventually, arguments: [false, true])
    func aStoreThatNoOneElseCanOpenTellsOfItsOwnSaves(isFile: Bool) async throws {
        let directory = try TemporaryDirectory()
        let peer = try Peer(
            isFile ? directory.file("Store.sqlite") : URL(fileURLWithPath: "/dev/null"),
            Self.options(pragmas: ["locking_mode": "EXCLUSIVE"]))
        let listener = Listener(peer.coordinator)
        try peer.save("a")
        let event = try #require(await listener.events.first { _ in true })
        #expect(try event.token == peer.context.history().last?.token && event.itemCount == 1)
        withExtendedLifetime(directory) {}
    }

    @Test(.endsEventually) func savesOfAnotherProcessArrive() async throws {
        let directory = try TemporaryDirectory()
        let url = directory.file("Store.sqlite")
        let peer = try Peer(url, Self.options())
        let listener = Listener(peer.coordinator)
        await #expect(processExitsWith: .success) { [url = url as URL] in
            let writer = try Peer(url, [:])
            for _ in 1...50 { try writer.save("item", as: "other") }
            _exit(0)
        }
        let transactions = try peer.context.history()
        #expect(transactions.map(\.author) == Array(repeating: "other", count: 50))
        var last = 0
        for await event in listener.events {
            let number = try #require(transactions.firstIndex { $0.token == event.token }) + 1
            #expect(number > last && event.itemCount ?? 0 >= number)
            last = number
            if last == 50 { break }
        }
        #expect(last == 50)
        withExtendedLifetime(directory) {}
    }

    @Test(.endsEventually) func pruningIsNoChange() async throws {
        let directory = try TemporaryDirectory()
        let peer = try Peer(directory.file("Store.sqlite"), Self.options())
        let listener = Listener(peer.coordinator)
        for _ in 1...10 {
            try peer.save("item")
            #expect(await listener.events.first { _ in true }?.token == peer.token)
            #expect(try peer.context.numbers(.deleteHistory(before: .distantFuture)).count == 1)
        }
        withExtendedLifetime(directory) {}
    }

    /// In a process of its own, where no other test has descriptors open.
    @Test(.endsEventually) func theWatcherEndsWithItsStore() async {
        await #expect(processExitsWith: .success) {
            func watcherCount() throws -> Int {
                try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count {
                    (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/\($0)"))?
                        .contains("inotify") == true
                }
            }
            let directory = try TemporaryDirectory()
            let options = [NSPersistentStoreRemoteChangeNotificationPostOptionKey: true]
            let removed = try Peer(directory.file("A.sqlite"), options)
            var released: Peer? = try Peer(directory.file("B.sqlite"), options)
            try removed.save("a")
            try released?.save("a")
            #expect(try watcherCount() == 2)
            try removed.close()
            #expect(!FileManager.default.fileExists(atPath: removed.url.path + "-wal"))
            released = nil
            while try watcherCount() > 0 { try await Task.sleep(for: .milliseconds(5)) }
            withExtendedLifetime((removed, directory)) {}
        }
    }
}
