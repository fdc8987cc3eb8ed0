import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

@Suite struct CopyTests {
    private let workspace: Workspace
    private let folder: TemporaryDirectory

    private var copy: String { folder.file("Copy.sqlite").path }

    private var files: [String] { get throws { try FileManager.default.contentsOfDirectory(atPath: folder.url.path) } }

    init() throws { (workspace, folder) = (try Workspace(entities: Workspace.shop), try TemporaryDirectory()) }

    private func stock() throws {
        try workspace.load(
            """
            {"$id":"Owner/p4","email":"a","items":["Tool/p9","Item/p2"]}
            {"$id":"Item/p2","photo":"\(Workspace.photo)"} {"$id":"Tool/p9"}
            """)
    }

    @Test func aLiveStoreBecomesOneFile() throws {
        let live = try StoreFile(path: workspace.store).open(modelPath: nil, forWriting: true)
        defer { live.close() }
        try stock()
        #expect(try Data(contentsOf: URL(fileURLWithPath: workspace.store + "-wal")).count > 0)
        #expect(try FileManager.default.contentsOfDirectory(atPath: workspace.externalFolder.path).count == 1)
        chmod(workspace.store, 0o600)
        #expect(try workspace.run("copy", workspace.store, copy).status == .success)
        #expect(try files == ["Copy.sqlite"])
        #expect(try FileManager.default.attributesOfItem(atPath: copy)[.posixPermissions] as? Int == 0o600)
        #expect(try workspace.exported(copy) == workspace.exported())
    }

    @Test(arguments: [[], ["--rebuild"]]) func itKeepsIdentityAndIssuesNoKeyTwice(options: [String]) throws {
        try stock()
        let source = try StoreFile(path: workspace.store).open(modelPath: nil, forWriting: true)
        defer { source.close() }
        var changes = ChangeSet()
        changes.metadata = StoreMetadata(["seed": 3])
        // As if these had been saved and deleted.
        _ = try source.reserveKeys(count: 5, for: #require(source.schema.roots.first { $0.name == "Item" }))
        _ = try source.save(changes)
        #expect(try workspace.run(["copy", workspace.store, copy] + options).status == .success)
        #expect(try workspace.exported(copy) == workspace.exported())
        let metadata = try StoreFile(path: copy).metadata
        #expect(metadata.values["seed"] as? Int == 3)
        #expect(metadata.values[StoreMetadata.identifierKey] as? String == source.identifier)
        try workspace.load("name\nnew\n", "--entity=Item", into: copy)
        #expect(try workspace.exported(copy).contains(#""Item/p15","name":"new""#))
        #expect(try workspace.importing(Data("email\na\n".utf8), ["--entity=Owner"], into: copy).status == .failure)
    }

    @Test(arguments: [[], ["--rebuild"]]) func itNeverOverwrites(options: [String]) throws {
        try Data("mine".utf8).write(to: folder.file("Copy.sqlite"))
        for destination in [copy, workspace.store] {
            let outcome = try workspace.run(["copy", workspace.store, destination] + options)
            #expect(outcome.status == .failure && outcome.messages.contains("exists already"))
        }
        #expect(try String(contentsOfFile: copy, encoding: .utf8) == "mine")
    }

    @Test(arguments: [[], ["--rebuild"]]) func aFailureLeavesNothingBehind(options: [String]) throws {
        try stock()
        for name in try FileManager.default.contentsOfDirectory(atPath: workspace.externalFolder.path) {
            try FileManager.default.removeItem(at: workspace.externalFolder.appendingPathComponent(name))
        }
        let outcome = try workspace.run(["copy", workspace.store, copy] + options)
        #expect(outcome.status == .failure && outcome.messages.contains("photo of Item/p2"))
        #expect(try files.isEmpty)
    }

    @Test func theGeneralPathRefusesAStoreWithObjects() throws {
        try stock()
        let before = try workspace.exported()
        let used = try StoreFile(path: workspace.store).open(modelPath: nil, forWriting: true)
        let source = try StoreFile(path: workspace.emptyCopy()).open(modelPath: nil)
        expectError(CocoaError.fileWriteFileExists.rawValue, "holds objects already") {
            try StoreCopy.copy(
                source, into: used.asBulkStore(), tally: Tally(on: Output(.nullDevice))
            ) { _ in }
        }
        #expect(try workspace.exported() == before)
        #expect(try used.metadata().values[StoreMetadata.identifierKey] as? String == used.identifier)
    }

    @Test(arguments: ["wal", "delete"]) func aSaveDuringALongReadIsUnseenOrReported(journal: String) throws {
        try stock()
        try workspace.execute("PRAGMA journal_mode = \(journal)")
        // With a log in use, the reader knows that the store is live.
        let live = journal == "wal" ? try StoreFile(path: workspace.store).open(modelPath: nil, forWriting: true) : nil
        defer { live?.close() }
        let store = try StoreFile(path: workspace.store).open(modelPath: nil)
        let count = try? store.readingOneMoment { reader in
            try workspace.execute("DELETE FROM ZITEM")
            return try reader.count(of: store.schema.roots)
        }
        #expect(count == (journal == "wal" ? 3 : nil))
    }
}
