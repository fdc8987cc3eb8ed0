import Foundation
import OpenCoreDataTestSupport
import Testing

/// A server or a pooler that one test has to itself, from `Scripts/postgres.sh`.
final class OwnServer: Sendable {
    let folder: String

    init() throws { folder = try Self.script(["create"]) }

    init(standbyOf primary: OwnServer) throws { folder = try Self.script(["standby", primary.folder]) }

    /// PgBouncer before the tests' server.
    ///
    /// - Parameter size: How many sessions it shares out, or nil for its default.
    init(poolerOfSize size: Int?) throws {
        folder = try Self.script(["pooler", #require(TestServer.folder)], ["POOL_SIZE": size.map(String.init) ?? ""])
    }

    deinit { #expect(throws: Never.self) { try Self.script(["remove", folder]) } }

    func newURL() throws -> URL { try TestServer.newURL(inFolder: folder) }

    /// The same store, reached through this server.
    func url(for direct: URL) throws -> URL { try direct.setting(["host": folder]) }

    @discardableResult func run(_ command: String) throws -> String { try Self.script([command, folder]) }

    @discardableResult private static func script(_ arguments: [String], _ environment: [String: String] = [:]) throws
        -> String
    {
        let path = #filePath.replacing(#/Tests/CoreDataTests/.*/#, with: "Scripts/postgres.sh")
        let (status, lines) = try ChildProcess(URL(fileURLWithPath: path), arguments, environment: environment).finish()
        try #require(status == 0)
        return lines.joined()
    }
}
