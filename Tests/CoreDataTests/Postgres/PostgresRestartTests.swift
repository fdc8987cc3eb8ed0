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
        let (folder, directory) = (try Self.script("create"), try TemporaryDirectory())
        do {
            try await countThroughCrashes(of: folder, stop: directory.file("stop").path)
        } catch {
            Issue.record(error)
        }
        try Self.script("remove", folder)
        withExtendedLifetime(directory) {}
    }

    private func countThroughCrashes(of folder: String, stop: String) async throws {
        let options = Peer.tracking.merging([NSPersistentStoreRemoteChangeNotificationPostOptionKey: true]) { $1 }
        let peer = try Peer(TestServer.newURL(inFolder: folder), model: Self.model, options)
        let (context, address) = (peer.context, peer.url.absoluteString)
        try peer.save("counter")
        // Waiting for the processes can take up every thread that tasks run on.
        let outcome = Lock<Result<Void, any Error>?>(nil)
        Thread.detachNewThread {
            outcome.withLock { $0 = Result { try Self.crash(folder, watching: context, stop: stop) } }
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

    /// Three times, with twenty saves before, between and after.
    private static func crash(_ folder: String, watching context: NSManagedObjectContext, stop: String) throws {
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
            for command in ["crash", "start"] where round < 3 { try script(command, folder) }
        }
    }

    private static func items(in context: NSManagedObjectContext) throws -> Int {
        try context.performAndWait { try context.count(for: NSFetchRequest<NSManagedObject>(entityName: "Item")) }
    }

    @discardableResult private static func script(_ arguments: String...) throws -> String {
        let path = #filePath.replacing(#/Tests/CoreDataTests/.*/#, with: "Scripts/postgres.sh")
        let (status, lines) = try ChildProcess(URL(fileURLWithPath: path), arguments).finish()
        try #require(status == 0)
        return lines.joined()
    }
}
