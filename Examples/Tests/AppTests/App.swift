import Foundation
import Testing

/// One of the apps, with a data folder of its own.
struct App {
    let name: String
    let home: TemporaryDirectory

    init(_ name: String) throws {
        self.name = name
        home = try TemporaryDirectory()
    }

    var store: URL {
        home.file(name == "Photos" ? "Photos/Library.photos/StoreContent/persistentStore" : "\(name)/\(name).sqlite")
    }

    func start(_ arguments: String...) throws -> TerminalSession {
        try TerminalSession(TerminalSession.program(name), arguments, environment: ["XDG_DATA_HOME": home.url.path])
    }

    /// Starts the app, and waits until it takes keys.
    func open() async throws -> TerminalSession {
        let session = try start()
        try await session.wait(for: "q Quit")
        return session
    }

    /// Runs SQL on the store with the `sqlite3` program, and returns the lines that it prints.
    @discardableResult
    func sql(_ statement: String) async throws -> [String] {
        let session = try TerminalSession(
            "sqlite3", ["-init", "/dev/null", "-list", "-cmd", ".timeout 60000", store.path, statement])
        let status = try await session.waitForExit()
        let lines = try session.lines().filter { !$0.isEmpty && !$0.hasPrefix("--") }
        try #require(status == 0, "\(lines)")
        return lines
    }
}

extension TerminalSession {
    /// Waits until the table starts with these lines and has no others, ignoring runs of spaces.
    func wait(forRows rows: String...) async throws {
        try await wait(until: "the rows \(rows)") { screen in
            screen.dropFirst().prefix { !$0.isEmpty }.map { $0.split(separator: " ").joined(separator: " ") } == rows
        }
    }

    /// Narrows the window and widens it again. The row with this text has to end at the right edge each time.
    func expectResizing(ofRowWith text: String, endingIn end: String) async throws {
        for (columns, rows) in [(44, 18), (80, 24)] {
            try resize(columns: columns, rows: rows)
            try await wait(until: "\(text) in \(columns) columns") { screen in
                screen.contains { row in
                    let width = row.count + row.unicodeScalars.count(where: \.properties.isIdeographic)
                    return row.contains(text) && row.hasSuffix(end) && (columns - 2...columns).contains(width)
                }
            }
        }
    }

    func quit() async throws {
        try type("q")
        #expect(try await waitForExit() == 0)
        #expect(try isRestored())
        #expect(try lines().joined() == "", "It logged something.")
    }

    func terminate() async throws {
        try send(signal: SIGTERM)
        #expect(try await waitForExit() == 128 + SIGTERM)
        #expect(try isRestored())
    }

    /// Replaces the text of the prompt that is being opened.
    func answer(_ text: String) throws {
        try press(control: "u")
        try type(text + "\n")
    }

    /// Presses Escape, and waits for what follows. A key right after it would be read as part of a sequence.
    func escape(to text: String) async throws {
        try press(.escape)
        try await wait(for: text)
    }
}
