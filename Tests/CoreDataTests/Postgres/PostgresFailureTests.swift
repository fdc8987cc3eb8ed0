import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

@testable import CoreData

@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresFailureTests {
    /// A store whose next commit meets the cut.
    private func peer(through relay: Relay, _ cut: Relay.Cut, stayingDown: Bool) throws -> Peer {
        let isArmed = Lock(false)
        let trace: @Sendable (String) -> Void = { statement in
            guard statement == "COMMIT", isArmed.withLock({ exchange(&$0, with: false) }) else { return }
            relay.cutNext(cut, stayingDown: stayingDown)
        }
        let peer = try Peer(
            relay.newURL(), [StoreRequest.traceOption: trace, NSPersistentStoreTimeoutOption: stayingDown ? 1 : 60])
        try peer.save("first")
        isArmed.withLock { $0 = true }
        return peer
    }

    private func stored(in peer: Peer) throws -> [String] {
        let other = try Peer(peer.url, [:])
        return try other.context.performAndWait { try other.context.all("Item").labels }
    }

    @Test(arguments: Relay.Cut.allCases, [false, true]) func aCommitWhoseConnectionBreaksIsWrittenOnce(
        cut: Relay.Cut, isPooled: Bool
    ) async throws {
        try await onOwnThread {
            let peer = try peer(through: Relay(isPooled: isPooled), cut, stayingDown: false)
            try peer.save("second")
            #expect(try stored(in: peer) == ["first", "second"])
        }
    }

    @Test(arguments: Relay.Cut.allCases, [false, true]) func aCommitOfUnknownOutcomeIsNeverAppliedTwice(
        cut: Relay.Cut, isPooled: Bool
    ) async throws {
        try await onOwnThread {
            let relay = try Relay(isPooled: isPooled)
            let peer = try peer(through: relay, cut, stayingDown: true)
            try peer.context.performAndWait {
                peer.context.add("Item", "second")
                #expect(try peer.context.failedSave().localizedDescription.contains("cannot be asked"))
                #expect(try peer.context.failedSave().localizedDescription.contains("cannot be reached"))
                relay.recover()
                if cut == .afterServer {
                    #expect(try peer.context.failedSave().localizedDescription.contains("written after all"))
                    peer.context.reset()
                }
                try peer.context.save()
            }
            #expect(try stored(in: peer) == ["first", "second"])
        }
    }

    @Test(arguments: [
        "postgres://tests:hunter2@/postgres?host=FOLDER", "postgres:///postgres?host=FOLDER&password=hunter2",
        "postgres:///postgres?host=FOLDER&password=hunter2@x&colour=red",
        "postgres://tests:hunter2%00@/postgres?host=FOLDER",
        "postgres://tests:1/hunter2@/postgres?host=FOLDER", "mysql://tests:hunter2@/postgres?host=FOLDER",
        "postgres://?password=x@hunter2&host=FOLDER",
    ])
    func noErrorShowsAPassword(address: String) throws {
        let nowhere = try TemporaryDirectory()
        let url = try #require(URL(string: address.replacing("FOLDER", with: nowhere.url.path)))
        let error = try cocoaError { try Peer(url, [:]) }
        #expect(!"\(error) \(error.userInfo) \(NSPersistentStoreDescription(url: url))".contains("hunter2"))
    }

    @Test func thePoolIsBounded() async throws {
        try await onOwnThread {
            // The timeout also bounds waits for locks, and every commit takes one that is shared by the whole server.
            let server = try OwnServer()
            defer { withExtendedLifetime(server) {} }
            let peer = try Peer(
                server.newURL(), [NSPostgreSQLMaximumConnectionsOption: 1, NSPersistentStoreTimeoutOption: 0.2])
            try peer.save("a")
            let pinned = NSManagedObjectContext(.privateQueue)
            pinned.persistentStoreCoordinator = peer.coordinator
            try pinned.performAndWait {
                try pinned.setQueryGenerationFrom(.current)
                #expect(try pinned.all("Item").labels == ["a"])
                #expect(try cocoaError { try peer.save("b") }.code == NSPersistentStoreTimeoutError)
                try pinned.setQueryGenerationFrom(nil)
            }
            try peer.save("c")
            #expect(try stored(in: peer) == ["a", "b", "c"])
        }
    }

    /// Runs `second` on another thread while the save of `first` has written everything and is about to commit.
    private func overlap(
        on url: URL, model: @escaping @Sendable () -> ModelBuilder, waitingAt statement: String,
        first: @escaping @Sendable (NSManagedObjectContext) throws -> Void,
        second: @escaping @Sendable (NSManagedObjectContext) throws -> Void
    ) async throws -> NSError? {
        let (isArmed, written, waiting) = (Lock(false), DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
        let hold: @Sendable (String) -> Void = { text in
            guard text == "COMMIT", isArmed.withLock({ exchange(&$0, with: false) }) else { return }
            written.signal()
            waiting.wait()
            // The other's statement has yet to reach the server.
            Thread.sleep(forTimeInterval: 0.3)
        }
        let watch: @Sendable (String) -> Void = { if $0.contains(statement) { waiting.signal() } }
        let contexts = try [hold, watch].map {
            try Peer(url, model: model().build(), [StoreRequest.traceOption: $0]).context
        }
        try contexts[0].performAndWait { try first(contexts[0]) }
        try contexts[1].performAndWait { try second(contexts[1]) }
        isArmed.withLock { $0 = true }
        async let early: Void = onOwnThread { try contexts[0].performAndWait { try contexts[0].save() } }
        var failure: NSError?
        do {
            try await onOwnThread {
                written.wait()
                defer { waiting.signal() }
                try contexts[1].performAndWait { try contexts[1].save() }
            }
        } catch {
            failure = error as NSError
        }
        try await early
        return failure
    }

    @Test func twoSavesAtOnceCannotTakeOneMember() async throws {
        let model: @Sendable () -> ModelBuilder = { .items.link(.init("Owner", "items", .many), to: "Item") }
        let url = try TestServer.newURL()
        try Peer(url, model: model().build(), [:]).save("a")
        let take: @Sendable (NSManagedObjectContext) throws -> Void = {
            $0.add("Owner", "o", ["items": NSSet(array: try $0.all("Item"))])
        }
        let error = try await overlap(on: url, model: model, waitingAt: "FOR UPDATE", first: take, second: take)
        #expect(error?.code == NSManagedObjectReferentialIntegrityError)
    }

    @Test func twoDeletionsAtOnceAreOneInTheHistory() async throws {
        let peer = try Peer(TestServer.newURL(), model: ModelBuilder.items.build())
        try peer.save("a")
        let delete: @Sendable (NSManagedObjectContext) throws -> Void = { $0.delete(try $0.one("Item", "a")) }
        let error = try await overlap(
            on: peer.url, model: { .items }, waitingAt: "FOR UPDATE", first: delete, second: delete)
        #expect(error == nil)
        #expect(try peer.context.history().flatMap { $0.changes ?? [] }.map(\.changeType) == [.insert, .delete])
    }

    /// Saves cannot deadlock each other, so a rival in plain SQL takes the last row and then the first. The server looks
    /// for a deadlock only once in each wait, so a gate holds the save at the middle row until the rival is waiting.
    @Test func theVictimOfADeadlockRunsAgain() async throws {
        let url = try TestServer.newURL()
        try Peer(url, model: ModelBuilder.items.build()).save("a", "b", "c")
        let (begins, rivalEnded) = (Lock(0), DispatchSemaphore(value: 0))
        let trace: @Sendable (String) -> Void = { statement in
            guard statement.hasSuffix("READ COMMITTED") else { return }
            begins.withLock { $0 += 1 }
            // On a busy machine, the second attempt could take the first row before the rival wakes, and deadlock again.
            if begins.withLock({ $0 }) == 2 { rivalEnded.wait() }
        }
        let peer = try Peer(url, model: ModelBuilder.items.build(), [StoreRequest.traceOption: trace])
        let context = peer.newContext()
        @Sendable func locking(_ name: String) -> String { "SELECT FROM zitem WHERE zname = '\(name)' FOR UPDATE;" }
        @Sendable func awaiting(_ query: String) -> String {
            "DO $$ BEGIN WHILE NOT EXISTS (\(query)) LOOP PERFORM pg_sleep(0.01); END LOOP; END $$;"
        }
        let lockedRows = "SELECT zname FROM zitem WHERE xmax <> 0"
        let waitingRivals = """
            SELECT FROM pg_locks rival, unnest(pg_blocking_pids(rival.pid)) save
            WHERE pg_backend_pid() = ANY (pg_blocking_pids(save))
            """
        async let gate: Void = onOwnThread { try serverSQL(url, locking("b") + awaiting(waitingRivals)) }
        async let rival: Void = onOwnThread {
            defer { rivalEnded.signal() }
            let deadlock = locking("c") + awaiting(lockedRows + " AND zname = 'a'") + locking("a")
            try serverSQL(url, "SET LOCAL deadlock_timeout = '1h';" + deadlock)
        }
        try await onOwnThread {
            while try serverSQL(url, lockedRows).count < 2 { usleep(10_000) }
            try context.performAndWait {
                for item in try context.all("Item") { item["rank"] = 1 }
                try context.save()
            }
        }
        _ = try await (gate, rival)
        #expect(begins.withLock { $0 } == 2)
        #expect(try peer.edit { try $0.all("Item", where: "rank == 1").labels } == ["a", "b", "c"])
    }
}
