import CoreData
import OpenCoreDataTestSupport
import Testing

/// What an administrator does to roles and stores neither hides a store nor locks its users out.
@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresRoleTests {
    private let role: String = uniqueName()
    private let schema: String = uniqueName()
    private let admin: URL

    /// The role owns the schema, which is empty.
    init() throws {
        admin = try TestServer.newURL().setting(["options": "-csearch_path=\(schema)"])
        try serverSQL(admin, "CREATE ROLE \(role) LOGIN; CREATE SCHEMA \(schema) AUTHORIZATION \(role)")
    }

    @Test func aStoreThatLeavesTheSearchPathIsNotReplacedByANewOne() throws {
        let (url, other) = (try admin.setting(["user": role, "options": nil]), uniqueName())
        try serverSQL(admin, "ALTER ROLE \(role) SET search_path = \(schema)")
        try Peer(url, [:]).save("a")
        try serverSQL(
            admin, "CREATE SCHEMA \(other) AUTHORIZATION \(role); ALTER ROLE \(role) SET search_path = \(other)")
        #expect(try cocoaError { try Peer(url, [:]) }.localizedDescription.contains("\(schema) has one"))
    }

    @Test func aStoreThatWasNamedDoesNotKeepTheDefaultOneFromBeingMade() throws {
        let other = uniqueName()
        try Peer(admin.setting(["user": role]), [:]).save("named")
        try serverSQL(
            admin, "CREATE SCHEMA \(other) AUTHORIZATION \(role); ALTER ROLE \(role) SET search_path = \(other)")
        try Peer(admin.setting(["user": role, "options": nil]), [:]).save("default")
        #expect(try serverSQL(admin, "SELECT zname FROM \(other).zitem") == ["default"])
    }

    @Test(arguments: ["user", "dbname"]) func aNameThatTheServerWouldCutOffIsRefused(parameter: String) throws {
        let longest = uniqueName().padding(toLength: 63, withPad: "x", startingAt: 0)
        try serverSQL(
            admin, parameter == "user" ? "CREATE ROLE \(longest) LOGIN SUPERUSER" : "CREATE DATABASE \(longest)")
        try Peer(admin.setting([parameter: longest]), [:]).save("a")
        let error = try cocoaError { try Peer(admin.setting([parameter: longest + "2"]), [:]) }
        #expect(error.code == NSPersistentStoreOpenError && error.localizedDescription.contains("63 bytes"))
    }

    @Test func theOwnerGetsTheTablesThatAnAdministratorAdds() throws {
        let (url, next) = (try admin.setting(["user": role]), ModelBuilder.owners().entity("Album").build())
        try Peer(url, [:]).close()
        try Peer(admin, model: next, Peer.migrating.merging(Peer.tracking) { $1 }).close()
        let owner = try Peer(url, model: next)
        try owner.context.performAndWait {
            owner.context.add("Album", "a")
            try owner.context.save()
        }
        #expect(try owner.context.lastChanges() == ["insert Album"])
        let owners = "SELECT DISTINCT relowner::regrole FROM pg_class WHERE relnamespace = '\(schema)'::regnamespace"
        #expect(try serverSQL(admin, owners) == [role])
    }

    @Test func onlyThoseWhoSaveGetTheTablesOfANewHistory() throws {
        try Peer(admin, [:]).close()
        try serverSQL(
            admin,
            """
            GRANT ALL ON ALL TABLES IN SCHEMA \(schema) TO \(role); GRANT ALL ON ALL SEQUENCES IN SCHEMA \(schema) TO \(role);
            GRANT SELECT ON ALL TABLES IN SCHEMA \(schema) TO PUBLIC
            """)
        try Peer(admin).close()
        let writer = try Peer(admin.setting(["user": role]), [:])
        try writer.save("a")
        #expect(try writer.context.lastChanges() == ["insert Item"])
        #expect(try serverSQL(admin, "SELECT has_table_privilege('public', 'achange', 'SELECT')") == ["f"])
    }

    @Test func aStoreIsNotMovedByARoleThatSeesOnlySomeRows() throws {
        let (peer, directory) = (try Peer(admin.setting(["user": role]), [:]), try TemporaryDirectory())
        func move() throws -> NSPersistentStore {
            try peer.coordinator.migratePersistentStore(peer.store, to: directory.file("Moved.sqlite"), type: .sqlite)
        }
        try peer.save("a")
        try serverSQL(admin, "ALTER TABLE zitem ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
        #expect(try cocoaError(move).code == NSFileReadNoPermissionError)
        try serverSQL(admin, "ALTER TABLE zitem NO FORCE ROW LEVEL SECURITY")
        #expect(try plainSQL(#require(try move().url), "SELECT ZNAME FROM ZITEM") == ["a"])
    }
}
