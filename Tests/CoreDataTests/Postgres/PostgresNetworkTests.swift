import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresNetworkTests {
    @Test func aStoreWorksOverTLSWithAPassword() async throws {
        let server = try OwnServer()
        try serverSQL(server.newURL(), "CREATE ROLE guarded LOGIN SUPERUSER PASSWORD 'p@ss word'")
        let (port, authority) = (try server.run("expose"), server.folder + "/data/server.crt")
        func url(password: String = "p%40ss%20word", mode: String = "verify-full") throws -> URL {
            try #require(
                URL(
                    string:
                        "postgres://guarded:\(password)@127.0.0.1:\(port)/postgres?sslmode=\(mode)&sslrootcert=\(authority)"
                ))
        }
        // The description has no type.
        let container = NSPersistentContainer(name: "Items", managedObjectModel: ModelBuilder.owners().build())
        container.persistentStoreDescriptions = [NSPersistentStoreDescription(url: try url())]
        container.persistentStoreDescriptions[0].setOption(
            true as NSNumber, forKey: NSPersistentStoreRemoteChangeNotificationPostOptionKey)
        container.loadPersistentStores { #expect($1 == nil) }
        #expect(container.persistentStoreCoordinator.persistentStores.map(\.type) == [NSPostgreSQLStoreType])
        var changes = NotificationCenter.default
            .notifications(named: .NSPersistentStoreRemoteChange, object: container.persistentStoreCoordinator)
            .makeAsyncIterator()
        let long = String(repeating: "é", count: 1 << 20)
        try Peer(url(), [:]).save("a", long)
        #expect(await changes.next() != nil)
        #expect(try await container.performBackgroundTask { try $0.all("Item").labels } == ["a", long])

        let refusals = try [url(password: "wrong"), url(mode: "disable")].map { url in
            try cocoaError { try Peer(url, [:]) }.localizedDescription
        }
        #expect(refusals[0].contains("password authentication failed") && refusals[1].contains("no encryption"))
        #expect(!refusals.contains { $0.contains("cannot be reached") })
        withExtendedLifetime(server) {}
    }

    /// In a process of its own, since the setting is read once.
    @Test(arguments: [1, 2]) func statementsAreLoggedWithoutValues(level: Int) async {
        let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
            [level = level as Int] in
            setenv("COREDATA_SQL_DEBUG", String(level), 1)
            let peer = try Peer(TestServer.newURL())
            try peer.save("secret")
            try peer.edit {
                _ = try $0.all("Item", where: "name CONTAINS[c] 'secret' OR name LIKE 'secr*' OR rank IN {8675309}")
            }
        }
        let log = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(log.contains(#/sql: \[\d+\.\d{3} ms\] .*INSERT INTO "ZITEM"/#.ignoresCase()) && log.contains("LIKE"))
        #expect(!log.contains("secr") && !log.contains("8675309"))
    }
}
