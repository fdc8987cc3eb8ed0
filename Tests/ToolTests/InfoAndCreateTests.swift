import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataSQL
import OpenCoreDataSQLite
import Testing

@testable import CoreDataTool

@Suite struct InfoAndCreateTests {
    private struct Info: Decodable {
        struct Entity: Decodable {
            let name: String
            let hash: Data
            let rows: Int?
        }

        let kind: String
        let uuid: UUID?
        let checksum: String
        let entities: [Entity]
    }

    private let workspace: Workspace

    init() throws { workspace = try Workspace() }

    private func info(_ words: String...) throws -> Info {
        try JSONDecoder().decode(
            Info.self, from: Data(workspace.run(["info", "--format", "json"] + words).output.utf8))
    }

    @Test func aStoreHasTheHashesOfItsModel() throws {
        try workspace.stock()
        let (store, model) = try (info(workspace.store), info(workspace.model))
        #expect(store.kind == "store" && model.kind == "model" && store.uuid != nil)
        #expect(store.entities.map { "\($0.name) \($0.rows ?? -1)" } == ["Author 2", "Book 2", "Novel 1"])
        #expect(store.checksum == model.checksum && store.entities.map(\.hash) == model.entities.map(\.hash))
        #expect(
            try workspace.run("info", workspace.store, "--model", workspace.model).output.contains(
                "Library.xcdatamodel fits"))
    }

    @Test func aStoreStandsForItsModelInAMigration() throws {
        try workspace.stock()
        let next = try Workspace(entities: Workspace.library.replacing("genre", with: "kind"))
        let old = next.store + ".old"
        #expect(try next.run("create", old, "--model", workspace.store).status == .success)
        #expect(try workspace.run("migrate", workspace.store, "--model", next.store).status == .success)
        #expect(try info(workspace.store).checksum == info(next.store).checksum)
        #expect(try info(workspace.store).entities.map(\.rows) == [2, 2, 1])
        #expect(try workspace.run("migrate", workspace.store, "--model", old).messages.contains("of a later version"))
    }

    @Test func aStoreIsDescribedEvenIfTheModelDoesNotFit() throws {
        try workspace.stock()
        let other = try Workspace(entities: Workspace.library.replacing("genre", with: "kind"))
        let outcome = try workspace.run("info", workspace.store, "--model", other.model)
        #expect(outcome.status == .failure && outcome.output.contains("differs in Novel"))
        #expect(try info(workspace.store, "--model", other.model).entities.map(\.rows) == [2, 2, 1])
    }

    @Test func aModelShowsItsVersionsAndProperties() throws {
        try Workspace.addVersion("Early", entities: "<broken", in: workspace.directory)
        let lines = try workspace.run("info", workspace.model).lines.map {
            $0.split(separator: " ").joined(separator: " ")
        }
        #expect(lines.contains { $0.hasPrefix("Early ") && $0.contains("Early.xcdatamodel") })
        #expect(lines.contains { $0.hasPrefix("Library (current) 3 ") })
        #expect(lines.contains("year Integer 32 optional, default 1900"))
        #expect(lines.contains("books to-many Book optional, ordered, inverse author, delete rule nullify"))
    }

    @Test(arguments: ["Notes.sqlite", "Notes.mom"]) func aFileThatIsNeitherIsNamed(name: String) throws {
        #expect(try workspace.run("info", workspace.path(name)).messages.contains(name))
        try Data("shopping list".utf8).write(to: workspace.directory.file(name))
        let outcome = try workspace.run("info", workspace.path(name))
        #expect(outcome.status == .failure && outcome.messages.contains(name))
    }

    @Test func createNeverOverwrites() throws {
        try workspace.stock()
        try Data().write(to: workspace.directory.file("empty"))
        for name in ["Library.sqlite", "empty"] {
            let before = try Data(contentsOf: workspace.directory.file(name))
            let outcome = try workspace.run("create", workspace.path(name), "--model", workspace.model)
            #expect(outcome.status == .failure && outcome.messages.contains(name))
            #expect(try Data(contentsOf: workspace.directory.file(name)) == before)
        }
    }

    @Test func aBadModelCreatesNothing() throws {
        let bad = try Workspace.addVersion(
            "Bad", entities: #"<entity name="A" parentEntity="B"/>"#, in: workspace.directory)
        let outcome = try workspace.run("create", workspace.path("New.sqlite"), "--model", bad.path)
        #expect(outcome.status == .failure && outcome.messages.contains("Bad.xcdatamodel"))
        #expect(!FileManager.default.fileExists(atPath: workspace.path("New.sqlite")))
    }

    @Test func aStoreThatIsCreatedFromAnotherRemembersItsFormerVersions() throws {
        let next = try workspace.addVersion("Library 2", ["genre": "kind"])
        try #require(try workspace.run("migrate", workspace.store, "--model", next.path).status == .success)
        let new = workspace.directory.file("New.sqlite")
        try #require(try workspace.run("create", new.path, "--model", workspace.store).status == .success)
        let former = try SQLiteFile.metadata(at: URL(fileURLWithPath: workspace.store)).formerVersions
        #expect(try former.count == 1 && SQLiteFile.metadata(at: new).formerVersions == former)
    }
}
