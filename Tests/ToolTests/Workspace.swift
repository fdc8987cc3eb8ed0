import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

/// A folder with a model and an empty store, in which the tool can be run.
struct Workspace {
    static let library: String = """
        <entity name="Author">
          <attribute name="name" optional="YES" attributeType="String"/>
          <attribute name="mood" optional="YES" transient="YES" attributeType="String"/>
          <relationship name="books" optional="YES" toMany="YES" ordered="YES" destinationEntity="Book"
            inverseName="author" inverseEntity="Book"/>
        </entity>
        <entity name="Book">
          <attribute name="title" optional="YES" attributeType="String"/>
          <attribute name="year" optional="YES" attributeType="Integer 32" defaultValueString="1900"/>
          <relationship name="author" optional="YES" maxCount="1" destinationEntity="Author"
            inverseName="books" inverseEntity="Author"/>
        </entity>
        <entity name="Novel" parentEntity="Book">
          <attribute name="genre" optional="YES" attributeType="String"/>
        </entity>
        """

    let directory: TemporaryDirectory
    private let schema: Schema

    var store: String { path("Library.sqlite") }
    var model: String { path("Library.xcdatamodeld") }

    init(entities: String = library) throws {
        directory = try TemporaryDirectory()
        let version = try Self.addVersion("Library", entities: entities, in: directory)
        schema = try Schema(ModelFile(at: version).current.load())
        try #require(try run("create", store, "--model", model).messages == "")
    }

    func path(_ name: String) -> String { directory.file(name).path }

    @discardableResult
    static func addVersion(_ name: String, entities: String, in directory: TemporaryDirectory) throws -> URL {
        let version = directory.file("Library.xcdatamodeld/\(name).xcdatamodel")
        try FileManager.default.createDirectory(at: version, withIntermediateDirectories: true)
        try Data("<model>\(entities)</model>".utf8).write(to: version.appendingPathComponent("contents"))
        return version
    }

    /// Adds a version of the library in which some text is replaced.
    @discardableResult
    func addVersion(_ name: String, _ edits: KeyValuePairs<String, String>) throws -> URL {
        let entities = edits.reduce(Self.library) { $0.replacingOccurrences(of: $1.key, with: $1.value) }
        return try Self.addVersion(name, entities: entities, in: directory)
    }

    func run(_ words: String...) throws -> Outcome { try run(words) }

    func run(_ words: [String]) throws -> Outcome { try Outcome(of: Tool.self, words) }

    /// Runs a script in the folder, with the built program on the path. Returns its output and messages together.
    func shell(_ script: String) throws -> String {
        let (process, log) = (Process(), directory.file("shell.log"))
        try Data().write(to: log)
        let handle = try FileHandle(forWritingTo: log)
        let programs = URL(fileURLWithPath: TerminalSession.program("coredata")).deletingLastPathComponent().path
        process.executableURL = URL(fileURLWithPath: "/bin/bash")
        process.arguments = ["-c", "cd \"$0\"; PATH=$1:$PATH; \(script)", directory.url.path, programs]
        (process.standardOutput, process.standardError) = (handle, handle)
        try process.run()
        process.waitUntilExit()
        return try String(contentsOf: log, encoding: .utf8)
    }

    /// Has the store record every later change.
    func keepHistory() throws {
        var options = SQLiteOptions()
        options.tracksHistory = true
        try SQLiteFile.open(URL(fileURLWithPath: store), schema: schema, options: options).close()
    }

    /// Saves objects, which get rising primary keys within each hierarchy.
    func insert(_ objects: [(entity: String, values: [String: Value])], links: [ChangeSet.Link] = []) throws {
        var changes = ChangeSet()
        changes.links = links
        for (position, (name, values)) in objects.enumerated() {
            let entity = try schema.requireEntity(named: name)
            var row = Row(key: try key(name, at: position), cellCount: entity.cells.count)
            for (name, value) in values { row[try #require(entity.property(named: name)).slot] = value }
            changes.inserts.append(row)
        }
        let opened = try SQLiteFile.open(URL(fileURLWithPath: store), schema: schema, options: SQLiteOptions())
        defer { opened.close() }
        _ = try opened.save(changes)
    }

    /// Two authors, and three books of which Austen's two are in reverse order.
    func stock() throws {
        let austen = try key("Author", at: 0)
        let books = try #require(schema.entity(named: "Author")?.property(named: "books"))
        try insert(
            [
                ("Author", ["name": .text("Austen")]), ("Author", [:]),
                ("Book", ["title": .text("Letters"), "year": .integer(1884), "author": .object(austen)]),
                ("Novel", ["title": .text("Emma"), "year": .integer(1815), "author": .object(austen)]),
                ("Book", ["title": .text("枕草子"), "year": .integer(999)]),
            ],
            links: [
                .init(
                    relationship: books, owner: austen, added: [key("Novel", at: 3), key("Book", at: 2)], removed: [])
            ])
    }

    /// The temporary key of the object at a position in `insert`.
    private func key(_ entity: String, at position: Int) throws -> ObjectKey {
        ObjectKey(entity: try schema.requireEntity(named: entity).index, number: -1 - Int64(position))
    }
}
