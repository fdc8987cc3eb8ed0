import Foundation
import OpenCoreDataTestSupport
import Testing

/// The commands that take a path for one version of a model.
@Suite struct ModelOperandTests {
    private let workspace: Workspace

    init() throws { workspace = try Workspace() }

    private func commands(on path: String) -> [[String]] {
        [
            ["create", workspace.path("New.sqlite"), "--model", path], ["diagram", path],
            ["diff", workspace.store, path], ["diff", path, workspace.store],
        ]
    }

    @Test(arguments: [
        "<<<<<<< HEAD", "<plist><dict/></plist>",
        "<plist><dict><key>_XCCurrentVersionName</key><string>Gone.xcdatamodel</string></dict></plist>",
    ])
    func theLastVersionDoesNotStandInForABrokenMark(text: String) throws {
        let second = try workspace.addVersion("Library 2", [:])
        try Data(text.utf8).write(to: workspace.directory.file("Library.xcdatamodeld/.xccurrentversion"))
        for command in commands(on: workspace.model) {
            let outcome = try workspace.run(command)
            #expect(outcome.status == .failure && outcome.output.isEmpty, "\(command)")
            #expect(outcome.messages.contains(".xccurrentversion: This file names no version"))
        }
        for command in commands(on: second.path) { #expect(try workspace.run(command).status == .success) }
        let info = try workspace.run("info", workspace.model)
        #expect(info.status == .success && info.messages.hasSuffix("so Library 2 is shown as current.\n"))
        #expect(try workspace.run("query", workspace.store, "Book", "--model", workspace.model).status == .success)
    }

    @Test func aStoreWithoutAModelIsNotToldToPassOne() throws {
        try workspace.execute("DROP TABLE Z_MODELCACHE")
        #expect(try workspace.run("diagram", workspace.store).messages.contains("inferred"))
        for command in commands(on: workspace.store) where command[0] != "diagram" {
            let outcome = try workspace.run(command)
            #expect(outcome.status == .failure && outcome.messages.contains("Name the version of the model"))
        }
        #expect(try workspace.run("diff", workspace.store, workspace.model).status == .success)
        let missing = try workspace.run("diff", workspace.store, workspace.path("Gone.momd"))
        #expect(missing.messages.contains("Gone.momd: The model cannot be read"))
    }

    @Test func aFileThatMayBeEncryptedAsksForItsKey() throws {
        try Data(repeating: 0xA7, count: 4096).write(to: workspace.directory.file("Locked.sqlite"))
        for command in commands(on: workspace.path("Locked.sqlite")) {
            #expect(try workspace.run(command).messages.contains("encrypted and needs its key"), "\(command)")
        }
    }
}
