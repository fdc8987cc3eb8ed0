import Foundation
import OpenCoreDataSQL
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataPostgres

@Suite(.enabled(if: TestServer.isRunning)) struct RoleTests {
    @Test func aPasswordComesFromLibpqsPlacesAndAWrongOneIsCalledThat() throws {
        let (workspace, server) = (try Workspace(), try TestServer.newURL())
        try #require(try workspace.run("copy", workspace.store, server.absoluteString).status == .success)
        try PostgresConnection(PostgresAddress(server), options: ServerOptions())
            .execute(commands: ["CREATE ROLE guarded LOGIN PASSWORD 'sesame' IN ROLE pg_read_all_data"])
        let count = "coredata query '\(server.absoluteString)&user=guarded' Book --count"
        #expect(try workspace.shell("PGPASSWORD=sesame \(count)") == "0\n")
        #expect(try workspace.shell("umask 77; echo '*:*:*:guarded:sesame' >pass; PGPASSFILE=pass \(count)") == "0\n")
        let wrong = try workspace.shell("PGPASSWORD=barley \(count)")
        #expect(wrong.contains("refuses the login") && wrong.contains("password authentication failed"))
        #expect(try workspace.shell(count).contains("Give it in PGPASSWORD") && !wrong.contains("barley"))
    }

    @Test func aRoleThatSeesOnlySomeRowsCanQueryButMakesNoBackup() throws {
        let (workspace, server) = (try Workspace(), try TestServer.newURL())
        try workspace.stock()
        try #require(try workspace.run("copy", workspace.store, server.absoluteString).status == .success)
        let connection = try PostgresConnection(PostgresAddress(server), options: ServerOptions())
        try #require(try connection.enterSchema())
        // The role is named after the schema, whose name no other test uses.
        let role = connection.session.schema
        try connection.execute(commands: [
            "CREATE ROLE \(role) LOGIN IN ROLE pg_read_all_data", "ALTER TABLE zbook ENABLE ROW LEVEL SECURITY",
            "CREATE POLICY shown ON zbook USING (zyear < 1000)",
        ])
        let url = server.absoluteString + "&user=\(role)"
        #expect(try workspace.run("query", url, "Book", "--count").output == "1\n")
        for command in [["export", url], ["copy", url, workspace.path("Backup.sqlite")]] {
            let outcome = try workspace.run(command)
            #expect(outcome.status == .failure && outcome.messages.contains("Row security"), "\(outcome.messages)")
        }
        #expect(!FileManager.default.fileExists(atPath: workspace.path("Backup.sqlite")))
    }
}
