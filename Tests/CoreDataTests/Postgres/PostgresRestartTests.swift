import CoreData
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

/// These have a server of their own, since they crash it.
@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresRestartTests {
    private static let writers: [String] = ["a", "b", "c", "d"]

    private static var model: NSManagedObjectModel { ModelBuilder.items.build() }

    /// Each round adds 1 to the counter and inserts a row, until it is told to stop.
    static func count(at address: String, as writer: String, untilThereIs stop: String) throws {
        let peer = try Peer(
            #require(URL(string: address)), model: model,
            Peer.tracking.merging([NSPersistentStoreTimeoutOption: 300]) { $1 })
        let context = peer.context
        var done = 0
        try Data().write(to: URL(fileURLWithPath: "\(stop).ready\(writer)"))
        try context.performAndWait {
            while !FileManager.default.fileExists(atPath: stop) {
                do {
                    // What is pending is from a save that has lost its connection, and is sent again as it is.
                    if !context.hasChanges {
                        let counter = try context.one("Item", "counter")
                        counter["rank"] = (counter["rank"] as? Int ?? 0) + 1
                        context.add("Item", writer)
                    }
                    try context.save()
                    done += 1
                    context.reset()
                } catch let error as NSError where error.code == NSManagedObjectMergeError {
                    context.reset()
                } catch let error as NSError where error.code == NSPersistentStoreOperationError {
                    usleep(20_000)
                }
                usleep(1000)
            }
            context.reset()
            #expect(try context.all("Item", where: "name == %@", writer).count == done)
        }
    }

    @Test func fourProcessesLoseNoIncrementWhileTheServerCrashes() async throws {
        let (server, directory) = (try OwnServer(), try TemporaryDirectory())
        defer { withExtendedLifetime(directory) {} }
        let stop = directory.file("stop").path
        let options = Peer.tracking.merging([NSPersistentStoreRemoteChangeNotificationPostOptionKey: true]) { $1 }
        let peer = try Peer(server.newURL(), model: Self.model, options)
        let (context, address) = (peer.context, peer.url.absoluteString)
        try peer.save("counter")
        // Waiting for the processes can take up every thread that tasks run on.
        let outcome = Lock<Result<Void, any Error>?>(nil)
        Thread.detachNewThread {
            outcome.withLock { $0 = Result { try Self.crash(server, watching: context, stop: stop) } }
            _ = FileManager.default.createFile(atPath: stop, contents: nil)
        }
        await withDiscardingTaskGroup { group in
            for writer in Self.writers {
                group.addTask {
                    await #expect(processExitsWith: .success) {
                        [address = address as String, writer = writer as String, stop = stop as String] in
                        try PostgresRestartTests.count(at: address, as: writer, untilThereIs: stop)
                    }
                }
            }
        }
        try #require(outcome.withLock { $0 }).get()
        let total = try Self.items(in: context)
        try context.performAndWait { () throws in
            context.reset()
            #expect(try context.one("Item", "counter")["rank"] as? Int == total - 1)
            #expect(try context.numbers() == Array(1...Int64(total)))
        }
        // The listener has found its way back too.
        var changes = NotificationCenter.default
            .notifications(named: .NSPersistentStoreRemoteChange, object: peer.coordinator).makeAsyncIterator()
        try Peer(peer.url, model: Self.model).save("last")
        #expect(await changes.next() != nil)
    }

    @Test func everySaveIsThereOnceAfterAFailover() async throws {
        try await onOwnThread {
            let primary = try OwnServer()
            let standby = try OwnServer(standbyOf: primary)
            let url = try primary.newURL().setting(["host": "\(standby.folder),\(primary.folder)"])
            let (peer, load) = (
                try Peer(url, [NSPersistentHistoryTrackingKey: true, NSPersistentStoreTimeoutOption: 300]), Load()
            )
            defer { load.stop() }
            load.add("w", threads: 4, on: peer) { context, name in
                context.add("Item", name, ["owner": context.add("Owner", name)])
                try context.save()
                context.refreshAllObjects()
                #expect(try context.one("Owner", name).value(forKeyPath: "items.@count") as? Int == 1)
            }
            try load.wait(for: 40)
            try primary.run("crash")
            try standby.run("promote")
            try load.wait(for: 40)
            let names = load.stop()
            #expect(try peer.edit { try $0.all("Item").labels } == names)
            #expect(try peer.context.numbers() == Array(1...Int64(names.count)))
        }
    }

    @Test func aFaultWaitsOutAShortOutage() async throws {
        try await onOwnThread {
            let server = try OwnServer()
            let peer = try Peer(server.newURL(), [NSPersistentStoreTimeoutOption: 300])
            try peer.save("a")
            try peer.edit { context in
                let item = try context.one("Item", "a")
                context.refresh(item, mergeChanges: false)
                try server.run("crash")
                DispatchQueue.global().asyncAfter(deadline: .now() + 0.3) { _ = try? server.run("start") }
                item["name"] = item.label + "!"
            }
            #expect(try peer.edit { try $0.all("Item").labels } == ["a!"])
        }
    }

    @Test(arguments: [false, true]) func aLongOutageStopsSavesOnlyIfAnEditFollowed(isEdited: Bool) async throws {
        try await onOwnThread {
            let server = try OwnServer()
            let peer = try Peer(server.newURL(), [NSPersistentStoreTimeoutOption: 0.3])
            let context = peer.context
            try peer.save("a")
            let item = try context.performAndWait { try context.one("Item", "a") }
            try context.performAndWait {
                context.refresh(item, mergeChanges: false)
                try server.run("crash")
                let name = item["name"] as? String
                #expect(name == nil)
                try server.run("start")
                if isEdited { item["name"] = (name ?? "") + "!" }
            }
            try context.performAndWait {
                item["rank"] = 1
                guard isEdited else { return try context.save() }
                #expect(try context.failedSave().localizedDescription.contains("because of an earlier error"))
            }
            #expect(try peer.edit { try $0.all("Item", where: "rank == 1").labels } == (isEdited ? [] : ["a"]))
        }
    }

    /// Three times, with twenty saves before, between and after.
    private static func crash(_ server: OwnServer, watching context: NSManagedObjectContext, stop: String) throws {
        let deadline = ContinuousClock.now + .seconds(600)
        func wait(until isReady: () throws -> Bool) throws {
            while try !isReady() {
                guard ContinuousClock.now < deadline else { throw CocoaError(.userCancelled) }
                usleep(20_000)
            }
        }
        try wait { writers.allSatisfy { FileManager.default.fileExists(atPath: "\(stop).ready\($0)") } }
        for round in 0..<4 {
            let goal = try items(in: context) + 20
            try wait { try items(in: context) >= goal }
            for command in ["crash", "start"] where round < 3 { try server.run(command) }
        }
    }

    private static func items(in context: NSManagedObjectContext) throws -> Int {
        try context.performAndWait { try context.count(for: NSFetchRequest<NSManagedObject>(entityName: "Item")) }
    }
}
