import CoreData
import OpenCoreDataTestSupport
import Testing

/// A URL always leads to the same store, and to no other tenant's.
@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresTenantTests {
    private func names(at url: URL) throws -> [String] { try names(of: Peer(url, [:])) }

    private func names(of peer: Peer, where format: String? = nil) throws -> [String] {
        try peer.context.performAndWait { try peer.context.all("Item", where: format).labels }
    }

    @Test func aSchemaNameThatTheServerWouldCutOffIsRefused() throws {
        let longest = uniqueName().padding(toLength: 63, withPad: "x", startingAt: 0)
        let url = try TestServer.newURL().setting(["options": "-csearch_path=\(longest)"])
        try Peer(url, [:]).save("a")
        let error = try cocoaError { try Peer(url.setting(["options": "-c search_path=\(longest)2"]), [:]) }
        #expect(error.code == NSPersistentStoreOpenError && error.localizedDescription.contains("63 bytes"))
    }

    @Test func aNewSchemaOrDefaultPathDoesNotHideTheStore() throws {
        let (admin, role, other, shared) = (try TestServer.newURL(), uniqueName(), uniqueName(), uniqueName())
        try serverSQL(admin, "CREATE SCHEMA \(shared)")
        for name in [role, other] {
            try serverSQL(
                admin,
                #"CREATE ROLE \#(name) LOGIN SUPERUSER; ALTER ROLE \#(name) SET search_path = "$user", \#(shared)"#)
        }
        let url = try admin.setting(["user": role, "options": nil])
        try Peer(url, [:]).save("a")
        try serverSQL(admin, "CREATE SCHEMA \(role); CREATE SCHEMA \(other)")
        #expect(try names(at: url) == ["a"])
        // This role may be a new tenant, or may have been using that store.
        #expect(
            try cocoaError { try names(at: url.setting(["user": other])) }.localizedDescription.contains(
                "\(shared) has one"))
        try serverSQL(admin, "ALTER ROLE \(role) SET search_path = \(other), \(shared)")
        #expect(try cocoaError { try names(at: url) }.localizedDescription.contains("\(shared) has one"))
    }

    @Test(.enabled(if: Pooler.isInstalled)) func clientsThatShareASessionGetTheirOwnRows() throws {
        let pooler = try Pooler()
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
        #expect(try names(of: migrated) == ["a", "b"] && names(at: direct[1]) == ["x", "y"])
        withExtendedLifetime(pooler) {}
    }

    @Test(.enabled(if: Pooler.isInstalled)) func remoteChangesArriveThroughAPooler() async throws {
        let (pooler, writer) = (try Pooler(), try Peer(TestServer.newURL(), [:]))
        let reader = try Peer(
            pooler.url(for: writer.url), [NSPersistentStoreRemoteChangeNotificationPostOptionKey: true])
        var changes = NotificationCenter.default
            .notifications(named: .NSPersistentStoreRemoteChange, object: reader.coordinator).makeAsyncIterator()
        try writer.save("a")
        #expect(await changes.next() != nil)
        try reader.close()
        withExtendedLifetime(pooler) {}
    }
}

/// PgBouncer in front of the tests' server. It gives every transaction of every client the same session.
private final class Pooler {
    private static let program: String = "/usr/sbin/pgbouncer"
    static var isInstalled: Bool { FileManager.default.isExecutableFile(atPath: program) }

    private let directory: TemporaryDirectory
    private let process: ChildProcess

    init() throws {
        directory = try TemporaryDirectory()
        let settings = """
            [databases]
            postgres = host=\(try #require(TestServer.folder)) port=5432 user=tests
            [pgbouncer]
            unix_socket_dir = \(directory.url.path)
            listen_port = 5432
            auth_type = any
            pool_mode = transaction
            default_pool_size = 1
            ignore_startup_parameters = options
            """
        try Data(settings.utf8).write(to: directory.file("pooler.ini"))
        // It refuses to run as root.
        chmod(directory.url.path, 0o777)
        let arguments = (getuid() == 0 ? ["-u", "nobody"] : []) + ["-q", directory.file("pooler.ini").path]
        process = try ChildProcess(URL(fileURLWithPath: Self.program), arguments)
        while !FileManager.default.fileExists(atPath: directory.file(".s.PGSQL.5432").path) {
            try #require(process.isRunning)
            Thread.sleep(forTimeInterval: 0.02)
        }
    }

    deinit { process.kill() }

    func url(for direct: URL) throws -> URL { try direct.setting(["host": directory.url.path]) }
}
