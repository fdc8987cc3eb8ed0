import CoreData
import OpenCoreDataTestSupport
import Testing

/// Through PgBouncer in transaction mode. `PostgresFailureTests` has the lost commits.
@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresPoolerTests {
    private func names(of peer: Peer, where format: String? = nil) throws -> [String] {
        try peer.edit { try $0.all("Item", where: format).labels }
    }

    @Test func clientsThatShareASessionGetTheirOwnRows() throws {
        let pooler = try OwnServer(poolerOfSize: 1)
        let direct = [try TestServer.newURL(), try TestServer.newURL()]
        let (first, second) = (try Peer(pooler.url(for: direct[0])), try Peer(pooler.url(for: direct[1])))
        try first.save("a", "b")
        try second.save("x", "y")
        let plain = try pooler.url(for: direct[0]).setting(["options": nil])
        #expect(try serverSQL(plain, "SELECT count(*), current_schema() FROM pg_prepared_statements") == ["0|public"])

        let schema = try #require(try serverSQL(direct[1], "SELECT current_schema()").first)
        try serverSQL(plain, "SET search_path = \(schema)")
        for _ in 0..<2 {
            #expect(
                try names(of: first, where: "name < 'b'") == ["a"] && names(of: second, where: "name > 'x'") == ["y"])
        }
        #expect(
            try cocoaError { try Peer(plain, [:]) }.localizedDescription.contains("has set this session's search path"))
        let migrated = try Peer(first.url, model: ModelBuilder.owners().entity("Album").build(), Peer.migrating)
        #expect(try names(of: migrated) == ["a", "b"] && names(of: Peer(direct[1])) == ["x", "y"])
        withExtendedLifetime(pooler) {}
    }

    @Test func remoteChangesArriveThroughAPooler() async throws {
        let (pooler, writer) = (try OwnServer(poolerOfSize: 1), try Peer(TestServer.newURL(), [:]))
        let reader = try Peer(
            pooler.url(for: writer.url), [NSPersistentStoreRemoteChangeNotificationPostOptionKey: true])
        var changes = NotificationCenter.default
            .notifications(named: .NSPersistentStoreRemoteChange, object: reader.coordinator).makeAsyncIterator()
        try writer.save("a")
        #expect(await changes.next() != nil)
        try reader.close()
        withExtendedLifetime(pooler) {}
    }

    @Test func manyWritersAndAMigrationShareFewSessions() async throws {
        try await onOwnThread {
            let pooler = try OwnServer(poolerOfSize: 2)
            let (url, load) = (try pooler.newURL(), Load())
            defer { load.stop() }
            load.add("w", threads: 6, on: try Peer(url)) { context, name in
                context.add("Item", name)
                try context.save()
                #expect(try context.all("Item", where: "name ==[cd] %@", name.uppercased()).labels == [name])
            }
            try load.wait(for: 30)
            let migrated = try Peer(url, model: ModelBuilder.owners().entity("Album").build(), Peer.migrating)
            try load.wait(for: 30)
            #expect(try load.stop() == names(of: migrated))
            withExtendedLifetime(pooler) {}
        }
    }
}
