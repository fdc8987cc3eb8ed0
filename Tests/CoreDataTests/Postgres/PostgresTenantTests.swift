import CoreData
import OpenCoreDataTestSupport
import Testing

/// A URL always leads to the same store, and to no other tenant's.
@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresTenantTests {
    private func names(at url: URL) throws -> [String] { try Peer(url, [:]).edit { try $0.all("Item").labels } }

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
}
