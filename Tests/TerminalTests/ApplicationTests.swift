import Foundation
import OpenCoreDataTestSupport
import Testing

/// The probe app in a pseudo-terminal.
@Suite struct ApplicationTests {
    private let directory: TemporaryDirectory
    private let program: String = TerminalSession.program("OpenCoreDataTerminalProbe")

    init() throws { directory = try TemporaryDirectory() }

    /// Starts the app, and adds the note "Milk".
    private func start(saving file: String = "notes", environment: [String: String] = [:]) async throws
        -> TerminalSession
    {
        let session = try TerminalSession(program, [directory.file(file).path], environment: environment)
        try await session.wait(for: "q Quit")
        try session.type("aMilk\n")
        try await session.wait(for: "> Milk")
        #expect(try !session.isRestored())
        return session
    }

    private var saved: String? { try? String(contentsOf: directory.file("notes"), encoding: .utf8) }

    @Test func quittingSavesAndThenShowsWhatWasPrinted() async throws {
        let session = try await start()
        try session.type("pb")
        #expect(try await !session.wait(for: "from afar").joined().contains("Printed"))
        try session.type("q")
        #expect(try await session.waitForExit() == 0 && session.isRestored())
        #expect(try session.lines().filter { !$0.isEmpty } == ["Printed meanwhile"])
        #expect(saved == "Milk,from afar")
        #expect(try await !session.marksPastes())
    }

    @Test(arguments: [SIGINT, SIGTERM, SIGHUP]) func aSignalSavesAndEndsTheProgram(signal: Int32) async throws {
        let session = try await start()
        if signal == SIGINT { try session.press(control: "c") } else { try session.send(signal: signal) }
        #expect(try await session.waitForExit() == 128 + signal && session.isRestored())
        #expect(saved == "Milk")
    }

    @Test func closingTheTerminalSaves() async throws {
        try await start().hangUp()
        #expect(saved == "Milk")
    }

    @Test func aFailedSaveKeepsTheAppOpenOnce() async throws {
        let session = try await start(saving: "missing/notes")
        try session.type("q")
        try await session.wait(for: "q Quit anyway")
        try session.type("aEggs\nq")
        try await session.wait { $0.joined().contains("  Eggs") && $0.joined().contains("q Quit anyway") }
        try session.type("q")
        #expect(try await session.waitForExit() == 1 && session.isRestored())
        try await session.wait(for: "Probe: ")
    }

    @Test func aFailedSaveAfterASignalIsReported() async throws {
        let session = try await start(saving: "missing/notes")
        try session.send(signal: SIGTERM)
        #expect(try await session.waitForExit() == 1 && session.isRestored())
        try await session.wait(for: "Probe: ")
    }

    @Test(arguments: [
        ("c", "Fatal error: The probe gave up"), ("po", "Segmentation fault"), ("px", "Printed meanwhile"),
        ("f", "Probe: "), ("\u{1C}", "Quit"),
    ])
    func aSuddenEndRestoresTheTerminalAndSavesNothing(keys: String, message: String) async throws {
        let session = try await start()
        // A stack trace follows a fatal error's message.
        try session.resize(columns: 200, rows: 100)
        try session.type(keys)
        #expect(try await session.waitForExit() != 0 && session.isRestored())
        try await session.wait(for: message)
        #expect(saved == nil)
        #expect(try await !session.marksPastes())
    }

    @Test func suspendingGivesTheTerminalBackUntilResumed() async throws {
        let session = try await start()
        for columns in [40, 60] {
            try await session.suspend()
            #expect(try session.isRestored())
            try session.resize(columns: columns, rows: 10)
            try session.resume()
            try await session.wait { $0.contains { $0.hasPrefix("> Milk") && $0.count == columns - 2 } }
            #expect(try !session.isRestored())
        }
        try session.type("aEggs\n")
        try await session.wait(for: "  Eggs")
        try session.press(.down)
        try await session.wait(for: "> Eggs")
    }

    /// As under `make`, which stops at once and so lets the shell take the terminal.
    @Test func suspendingWorksUnderAParentProcess() async throws {
        let session = try TerminalSession("sh", ["-c", #""$@"; exit"#, "sh", program, directory.file("notes").path])
        try await session.wait(for: "q Quit")
        try await session.suspend()
        #expect(try session.isRestored())
    }

    /// As a shell's `kill` does it.
    @Test func aSuspendedAppSavesWhenItIsKilled() async throws {
        let session = try await start()
        try await session.suspend()
        try session.send(signal: SIGTERM)
        try session.send(signal: SIGCONT)
        try await session.wait { _ in saved == "Milk" }
        #expect(try session.isRestored())
    }

    @Test(arguments: ["C.UTF-8", "C", "xx_XX.UTF-8"]) func wideTextKeepsItsColumns(locale: String) async throws {
        let session = try await start(environment: ["LC_ALL": locale])
        try session.resize(columns: 20, rows: 16)
        try session.type("a枕草子\nae\u{301}🙂\na👩‍👩‍👧❤️\na春はあけぼのやうやう\n")
        let rows = [
            "> Milk           |", "  枕草子         |", "  e\u{301}🙂            |", "  👩❤            |", "  春はあけぼの…  |",
        ]
        try await session.wait { $0.dropFirst().starts(with: rows) }
        try session.type("q")
        #expect(try await session.waitForExit() == 0)
        #expect(saved == "Milk,枕草子,e\u{301}🙂,👩‍👩‍👧❤️,春はあけぼのやうやう")
    }

    @Test func anUnknownKeyRunsNoCommand() async throws {
        let session = try await start()
        try session.type("\u{1B}[99;9c\u{1B}[1;2xaEggs\n")
        try await session.wait(for: "  Eggs")
    }

    /// The paste has the keys that crash, interrupt, suspend and quit.
    @Test(arguments: [true, false]) func aPasteIsText(hasMarkers: Bool) async throws {
        let session = try TerminalSession(
            program, [directory.file("notes").path], environment: hasMarkers ? [:] : ["TERM": "screen", "TMUX": ""])
        try await session.wait(for: "q Quit")
        let text = "c\u{3}\u{1A}\u{1C}\u{7F}\u{1B}[A\nx\t枕\n"
        try session.paste(text, allowingMarkers: hasMarkers)
        try await session.wait(for: "The paste was ignored")
        try session.type("a")
        try await session.wait(for: "Note:")
        try session.paste(text, allowingMarkers: hasMarkers)
        try await session.wait(for: "Note: c x 枕")
        try session.type("\nq")
        #expect(try await session.waitForExit() == 0)
        #expect(saved == "c x 枕")
    }

    @Test func pastesAreMarkedOnlyWhileTheAppHasTheTerminal() async throws {
        let session = try await start()
        try await session.suspend()
        #expect(try await !session.marksPastes())
        try session.resume()
        try await session.wait(for: "> Milk")
        try session.paste("x")
        try await session.wait(for: "The paste was ignored")
    }

    @Test func queuedTextIsNotDrawnKeyByKey() async throws {
        let session = try await start()
        try session.type("a" + String(repeating: "n", count: 150) + "\nd")
        let screen = try await session.wait(for: " drawings")
        let count = screen.compactMap { $0.wholeMatch(of: #/(\d+) drawings/#) }.first.flatMap { Int($0.1) }
        #expect(try #require(count) < 50)
    }

    @Test func controlBackslashEndsAHungApp() async throws {
        let session = try await start()
        try session.type("h")
        try await session.wait { _ in saved == "Hung" }
        try session.type("\u{1C}")
        #expect(try await session.waitForExit() == 128 + SIGQUIT && session.isRestored())
    }

    @Test func aTinyTerminalDoesNoHarm() async throws {
        let session = try await start()
        try session.resize(columns: 2, rows: 1)
        try await session.wait { $0 == [" …"] }
        try session.type("a枕\n")
        try session.resize(columns: 80, rows: 24)
        try await session.wait(for: "  枕")
    }

    @Test(arguments: [("", "TERM is not set"), ("dumb", #""dumb" cannot show"#), ("none", #""none" cannot show"#)])
    func anUnusableTerminalIsNamed(type: String, message: String) async throws {
        let session = try TerminalSession(program, columns: 200, environment: ["TERM": type])
        #expect(try await session.waitForExit() == 1 && session.isRestored())
        try await session.wait(for: message)
    }
}
