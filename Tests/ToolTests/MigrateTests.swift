import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool
@testable import OpenCoreDataSQLite

/// Version 2 renames `title` without an identifier, so only a mapping keeps the titles.
@Suite struct MigrateTests {
    private let workspace: Workspace
    private let second: URL
    private let original: Data

    init() throws {
        workspace = try Workspace()
        try workspace.stock()
        second = try workspace.addVersion("Library 2", ["title": "heading"])
        original = try Data(contentsOf: URL(fileURLWithPath: workspace.store))
    }

    private func migrate(_ options: String...) throws -> Outcome {
        try workspace.run(["migrate", workspace.store, "--model", workspace.model] + options)
    }

    private func isUntouched() throws -> Bool {
        try Data(contentsOf: URL(fileURLWithPath: workspace.store)) == original
    }

    private func hasNovel(where predicate: String) throws -> Bool {
        try workspace.run("query", workspace.store, "Novel", "--where", predicate, "--count").lines == ["1"]
    }

    /// Writes a mapping that fills `heading` from another attribute.
    private func addMapping(
        _ path: String, from key: String = "title", policy: String? = nil, without omitted: [String] = []
    ) throws {
        let schemas = try ModelFile(at: URL(fileURLWithPath: workspace.model)).versions.map { try Schema($0.load()) }
        var mapping = MappingDefinition(inferredFrom: SchemaDifference(from: schemas[0], to: schemas[1]))
        for index in mapping.entities.indices where mapping.entities[index].sourceName != "Author" {
            let source = mapping.entities[index].sourceName == "Novel" ? key : "title"
            mapping.entities[index].attributes.removeAll { $0.name == "heading" }
            mapping.entities[index].attributes.append(.init(name: "heading", expression: .sourceValue(source)))
            mapping.entities[index].policyClassName = policy
        }
        mapping.entities.removeAll { omitted.contains($0.sourceName ?? "") }
        // Links cannot lead from one part to another.
        if !omitted.isEmpty { for index in mapping.entities.indices { mapping.entities[index].relationships = [] } }
        try write(mapping.archive(), to: path)
    }

    private func write(_ data: Data, to path: String) throws {
        let url = workspace.directory.file(path)
        try FileManager.default.createDirectory(at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
        try data.write(to: url)
    }

    @Test func aDryRunNamesWhatWouldBeDroppedAndChangesNothing() throws {
        let files = try FileManager.default.subpathsOfDirectory(atPath: workspace.directory.url.path)
        let outcome = try migrate("--dry-run")
        #expect(outcome.status == .success && outcome.messages.contains("no mapping model for it in"))
        #expect(
            outcome.lines == [
                "1. Library to Library 2, inferred", "   drops: Book.title is removed, with its values.",
                "This was a dry run, and the store is unchanged.",
            ])
        #expect(try isUntouched())
        #expect(try Set(FileManager.default.subpathsOfDirectory(atPath: workspace.directory.url.path)) == Set(files))
    }

    @Test func aRunSaysWhatItDroppedAndIsNotRepeated() throws {
        let outcome = try migrate()
        #expect(outcome.status == .success && outcome.output.contains("dropped: Book.title"))
        #expect(outcome.messages.hasSuffix("\nStep 1 of 1: Library to Library 2\n"))
        #expect(try hasNovel(where: "heading == nil AND year == 1815 AND author.name == 'Austen'"))
        #expect(try migrate().lines == ["The store is already at Library 2, and needs no migration."])
    }

    @Test func aMappingIsFoundAtAnyDepthButNotInBuildFolders() throws {
        try addMapping("App/Migration/Keep.cdm")
        for folder in [".build", "DerivedData"] { try write(Data("stale".utf8), to: "\(folder)/Old.cdm") }
        try FileManager.default.createSymbolicLink(atPath: workspace.path("App/Up"), withDestinationPath: "..")
        #expect(
            try migrate().lines == [
                "1. Library to Library 2, with the mapping Keep",
                "The store is now at Library 2. No data were dropped.",
            ])
        #expect(try hasNovel(where: "heading == 'Emma'"))
    }

    @Test(arguments: ["Migration/Keep.cdm", "Keep.cdm"])
    func aMappingOutsideTheModelsFolderIsNotPassedOver(path: String) throws {
        try addMapping(path)
        if path.contains("/") { try write(Data(), to: "Package.swift") }
        let model = workspace.path("Model/Library.xcdatamodeld")
        try write(Data(), to: "Model/Book.swift")
        try FileManager.default.moveItem(atPath: workspace.model, toPath: model)
        let words = ["migrate", workspace.store, "--model", model]
        let outcome = try workspace.run(words)
        #expect(try outcome.status == .failure && outcome.messages.contains(path) && isUntouched())
        #expect(try workspace.run(words + ["--mappings", workspace.path(path)]).status == .success)
        #expect(try hasNovel(where: "heading == 'Emma'"))
    }

    @Test func theSearchIsBounded() {
        expectError(ErrorCode.general.rawValue, "too much here to search") {
            try MappingSearch(limit: 2).files(in: workspace.directory.url)
        }
    }

    @Test func twoMappingsNeedAChoice() throws {
        try addMapping("Keep.cdm")
        try addMapping("Credit.cdm", from: "author.name")
        let outcome = try migrate()
        #expect(outcome.status == .failure && outcome.messages.contains("Credit, Keep"))
        #expect(try outcome.messages.contains("--mapping NAME") && isUntouched())
        #expect(try migrate("--mapping", "Credit").status == .success && hasNovel(where: "heading == 'Austen'"))
    }

    @Test func mappingsThatShareOutTheEntitiesRunInTurn() throws {
        try addMapping("Books.cdm", without: ["Author"])
        try addMapping("Authors.cdm", without: ["Book", "Novel"])
        #expect(try migrate().messages.contains("Authors, Books") && isUntouched())
        let outcome = try migrate("--mapping", "Authors", "--mapping", "Books")
        #expect(outcome.output.contains("Authors and Books"), "\(outcome.messages)")
        #expect(try hasNovel(where: "heading == 'Emma'"))
        #expect(try workspace.run("query", workspace.store, "Author", "--count").lines == ["2"])
    }

    @Test func aPolicyIsLeftToTheApp() throws {
        try addMapping("Keep.cdm", policy: "App.BookPolicy")
        for outcome in [try migrate("--dry-run"), try migrate()] {
            #expect(outcome.status == .failure && outcome.messages.contains("App.BookPolicy"))
            #expect(outcome.messages.contains("ModelVersions"))
        }
        #expect(try isUntouched())
    }

    @Test func oneVersionIsReachedThroughItsSiblings() throws {
        try addMapping("Keep.cdm")
        let third = try workspace.addVersion("Library 3", ["title": "heading", "Integer 32": "Integer 64"])
        try workspace.addVersion("Library 4", ["title": "heading", "Integer 32": "Decimal"])
        let outcome = try workspace.run("migrate", workspace.store, "--model", third.path)
        #expect(outcome.output.contains("now at Library 3") && outcome.messages.contains(#"--to "Library 4""#))
        #expect(try hasNovel(where: "heading == 'Emma'"))
    }

    @Test func aStoreGoesBackOnlyOnRequest() throws {
        let mark = "<plist><dict><key>_XCCurrentVersionName</key><string>Library.xcdatamodel</string></dict></plist>"
        try write(Data(mark.utf8), to: "Library.xcdatamodeld/.xccurrentversion")
        #expect(try migrate().messages.contains(#"--to "Library 2""#) && isUntouched())
        #expect(try migrate("--to", "Library 2").status == .success)
        #expect(try migrate().messages.contains("later than Library") && hasNovel(where: "heading == nil"))
        #expect(try migrate("--to", "Library").status == .success && hasNovel(where: "title == nil"))
    }

    @Test func aDocumentPackageIsMigrated() throws {
        try write(original, to: "Books.document/StoreContent/persistentStore")
        let document = workspace.path("Books.document")
        #expect(try workspace.run("migrate", document, "--model", workspace.model).status == .success)
        #expect(try workspace.run("diff", document, second.path).output.contains("need no migration"))
    }

    @Test func dataThatDoNotFitLeaveTheStoreAsItWas() throws {
        try workspace.addVersion("Library 3", [#""name" optional="YES""#: #""name""#])
        #expect(try migrate("--dry-run").output.contains("needs: Author.name is required"))
        let outcome = try migrate()
        #expect(outcome.status == .failure && outcome.output.isEmpty && outcome.messages.contains("Author.name"))
        #expect(try isUntouched())
    }

    @Test(arguments: [
        "", "<<<<<<< HEAD",
        "<plist><dict><key>_XCCurrentVersionName</key><string>Gone.xcdatamodel</string></dict></plist>",
    ])
    func theLastVersionDoesNotStandInForABrokenMark(text: String) throws {
        try write(Data(text.utf8), to: "Library.xcdatamodeld/.xccurrentversion")
        let outcome = try migrate()
        #expect(try outcome.status == .failure && outcome.messages.contains(".xccurrentversion") && isUntouched())
        #expect(try migrate("--to", "Library 2").status == .success)
    }

    @Test func nothingIsDroppedForAVersionThatOnlySortsLast() throws {
        try workspace.addVersion("Library draft", ["year": "published"])
        #expect(try migrate().messages.contains("marks no version as the current one") && isUntouched())
    }

    @Test func whatIsMissingIsNamed() throws {
        let gone = workspace.path("Gone")
        let outcomes = [
            try workspace.run("migrate", gone, "--model", workspace.model), try migrate("--mappings", gone),
            try migrate("--to", "Gone"), try migrate("--mapping", "Gone"),
        ]
        for outcome in outcomes { #expect(outcome.status == .failure && outcome.messages.contains("Gone")) }
        #expect(try !FileManager.default.fileExists(atPath: gone) && isUntouched())
    }

    @Test(arguments: [0, 1, 12, 77]) func theBarFitsItsLine(width: Int) {
        let line = ProgressBar.line(percent: 50, label: String(repeating: "版\u{1B}", count: 50), width: width)
        #expect(line.displayWidth <= width && !line.contains("\u{1B}"))
    }

    @Test func controlCLeavesTheStoreAsItWasAndTheTerminalTidy() async throws {
        // The store's lock holds the program up until the key has been pressed.
        let writer = try SQLiteConnection(
            URL(fileURLWithPath: workspace.store), access: .readWrite, options: SQLiteOptions())
        try writer.execute("BEGIN IMMEDIATE")
        let session = try TerminalSession(
            TerminalSession.program("coredata"), ["migrate", workspace.store, "--model", workspace.model])
        try session.block(until: "0% Step 1 of 1: Library to Library 2")
        try session.press(control: "c")
        try session.block(until: "^C")
        try writer.execute("ROLLBACK")
        #expect(try await session.waitForExit() == 128 + SIGINT && session.isRestored())
        #expect(try session.lines().last { !$0.isEmpty } == "The migration has stopped, and has changed nothing.")
        #expect(try !session.lines().joined().contains("%") && hasNovel(where: "title == 'Emma'"))
    }
}
