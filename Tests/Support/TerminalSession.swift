import Foundation

/// A program in a real pseudo-terminal, for tests. A tmux server of its own, on a private socket, emulates the terminal.
///
///     let session = try TerminalSession(TerminalSession.program("Lists"))
///     try await session.wait(for: "No items")
///     try session.type("aMilk\n")
///     try await session.wait(for: "> Milk")
///
/// This file needs only Foundation and tmux, so that another package's tests can link to it.
public final class TerminalSession: Sendable {
    /// Keys that type no text, by tmux's names.
    public enum Key: String, Sendable {
        case enter = "Enter"
        case escape = "Escape"
        case tab = "Tab"
        case backspace = "BSpace"
        case delete = "DC"
        case up = "Up"
        case down = "Down"
        case left = "Left"
        case right = "Right"
        case pageUp = "PPage"
        case pageDown = "NPage"
        case home = "Home"
        case end = "End"
    }

    public struct Failure: Error, CustomStringConvertible {
        public let description: String
    }

    /// Only a failing test waits this long.
    private static let timeLimit: Duration = .seconds(120)

    private let folder: URL

    /// Starts a program under a shell with job control.
    ///
    /// - Parameters:
    ///   - program: The executable's path.
    ///   - arguments: Its arguments.
    ///   - columns: The terminal's width.
    ///   - rows: The terminal's height.
    ///   - environment: Changes to this process's environment, in which the locale is first set to C.UTF-8.
    public init(
        _ program: String, _ arguments: [String] = [], columns: Int = 80, rows: Int = 24,
        environment: [String: String] = [:]
    ) throws {
        // A socket's path must be short.
        folder = FileManager.default.temporaryDirectory.appendingPathComponent("tty-\(UUID().uuidString.prefix(13))")
        try FileManager.default.createDirectory(
            at: folder, withIntermediateDirectories: false, attributes: [.posixPermissions: 0o700])
        let defaults = ["TERM": "tmux-256color", "LC_ALL": "C.UTF-8", "SWIFT_BACKTRACE": "enable=no"]
        let variables = defaults.merging(environment) { $1 }.map { "\($0)=\($1)" }
        let command = ([path("pid")] + variables + [program] + arguments).map(Self.quoted).joined(separator: " ")
        // The state goes into the terminal's title, which changes only after all earlier output has been shown.
        let script = """
            set -m
            trap : INT QUIT
            ulimit -c 0
            state() { printf '\\033]2;%s\\007' "$1"; }
            stty -g >\(Self.quoted(path("modes")))
            sh -c 'echo $$ >"$0"; exec env "$@"' \(command)
            status=$?
            while [ $status -eq \(128 + SIGTSTP) ]; do
                state stopped; read -r _; state running
                fg >/dev/null; status=$?
            done
            state "exited $status"
            sleep 7200
            """
        try script.write(toFile: path("script"), atomically: false, encoding: .utf8)
        try "set -g status off\n".write(toFile: path("settings"), atomically: false, encoding: .utf8)
        try tmux("new-session", "-d", "-x", String(columns), "-y", String(rows), "sh", path("script"))
    }

    deinit {
        if isRunning { try? send(signal: SIGKILL) }
        _ = try? tmux("kill-server")
        try? FileManager.default.removeItem(at: folder)
    }

    /// The path of a program that was built with the running tests.
    public static func program(_ name: String) -> String { Bundle.main.bundleURL.appendingPathComponent(name).path }

    // MARK: Acting

    /// Types text. A line break is Enter.
    public func type(_ text: String) throws {
        try tmux(["send-keys", "-H"] + text.utf8.map { String($0 == 0x0A ? 0x0D : $0, radix: 16) })
    }

    /// Pastes text, between markers if the program has asked for them and `allowingMarkers` is true.
    public func paste(_ text: String, allowingMarkers: Bool = true) throws {
        try text.write(toFile: path("paste"), atomically: false, encoding: .utf8)
        try tmux(["load-buffer", path("paste"), ";", "paste-buffer"] + (allowingMarkers ? ["-p"] : []))
    }

    public func press(_ keys: Key...) throws { try tmux(["send-keys"] + keys.map(\.rawValue)) }

    public func press(control letter: Character) throws { try tmux("send-keys", "C-\(letter)") }

    public func resize(columns: Int, rows: Int) throws {
        try tmux("resize-window", "-x", String(columns), "-y", String(rows))
    }

    /// Signals the program, which must have shown something.
    public func send(signal: Int32) throws {
        guard let process, kill(process, signal) == 0 else { throw Failure(description: "The program is not running.") }
    }

    /// Presses Control-Z, and waits until the shell has the terminal.
    public func suspend() async throws {
        try press(control: "z")
        try await wait("the program to stop") { try property("#{pane_title}") == "stopped" }
    }

    /// Has the shell bring a suspended program to the foreground.
    public func resume() throws { try press(.enter) }

    /// Closes the terminal under the program, and waits until the program has ended.
    public func hangUp() async throws {
        try tmux("kill-server")
        try await wait("the program to end") { !isRunning }
    }

    // MARK: Looking

    /// The screen, without the spaces at the ends of lines.
    public func lines() throws -> [String] { try tmux("capture-pane", "-p").components(separatedBy: "\n").dropLast() }

    /// Waits until a line of the screen contains the text, and returns the screen.
    @discardableResult
    public func wait(for text: String) async throws -> [String] {
        try await wait(until: "\"\(text)\"") { $0.contains { $0.contains(text) } }
    }

    /// As `wait(for:)`, for a program that will not wait long: after a suspension, other tests may keep the threads.
    public func block(until text: String) throws {
        let deadline = ContinuousClock.now + Self.timeLimit
        while try !lines().contains(where: { $0.contains(text) }) {
            guard ContinuousClock.now < deadline else { throw failure("Waited in vain for \"\(text)\".") }
            Thread.sleep(forTimeInterval: 0.02)
        }
    }

    /// Waits until the screen passes a test, and returns it. The error for one that never does shows the screen.
    ///
    /// A screen can be caught half drawn, so test here for everything that must be on it.
    @discardableResult
    public func wait(until expectation: String = "the expected screen", _ test: ([String]) -> Bool) async throws
        -> [String]
    {
        var screen: [String] = []
        try await wait(expectation) {
            let hasExited = try exitStatus() != nil
            screen = try lines()
            if test(screen) { return true }
            if hasExited { throw failure("The program ended without showing \(expectation).") }
            return false
        }
        return screen
    }

    /// Returns the status as a shell gives it: 128 plus the number of a signal that ended the program.
    public func waitForExit() async throws -> Int32 {
        try await wait("the program to exit") { try exitStatus() != nil }
        return try exitStatus() ?? -1
    }

    /// Whether the terminal has its first modes, its normal screen, a visible cursor and plain cursor keys.
    public func isRestored() throws -> Bool {
        try property("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag} #{keypad_flag}") == "0 1 0 0"
            && Self.run(["stty", "-g", "-F", property("#{pane_tty}")])
                == String(contentsOfFile: path("modes"), encoding: .utf8)
    }

    /// Whether the program has left the marking of pastes on. This pastes, and reads the echo, so the program must have
    /// stopped or ended.
    public func marksPastes() async throws -> Bool {
        try paste("§")
        var screen = ""
        try await wait("the echo of a paste") {
            screen = try lines().joined()
            return screen.contains("§")
        }
        return screen.contains("[200~§")
    }

    // MARK: Plumbing

    private var process: pid_t? {
        (try? String(contentsOfFile: path("pid"), encoding: .utf8)).flatMap { pid_t($0.dropLast()) }
    }

    /// A process that has ended has no executable, even while nobody has collected its status.
    private var isRunning: Bool { process.map { access("/proc/\($0)/exe", F_OK) == 0 } ?? false }

    private func exitStatus() throws -> Int32? {
        guard let match = try property("#{pane_title}").wholeMatch(of: #/exited (\d+)/#) else { return nil }
        try? FileManager.default.removeItem(atPath: path("pid"))
        return Int32(match.1)
    }

    private func wait(_ expectation: String, isOver: () throws -> Bool) async throws {
        let deadline = ContinuousClock.now + Self.timeLimit
        while try !isOver() {
            guard ContinuousClock.now < deadline else { throw failure("Waited in vain for \(expectation).") }
            try await Task.sleep(for: .milliseconds(20))
        }
    }

    private func failure(_ message: String) -> Failure {
        Failure(description: ([message] + ((try? lines()) ?? [])).joined(separator: "\n|"))
    }

    private func path(_ name: String) -> String { folder.appendingPathComponent(name).path }

    private func property(_ format: String) throws -> String { String(try tmux("display", "-p", format).dropLast()) }

    @discardableResult private func tmux(_ words: String...) throws -> String { try tmux(words) }

    @discardableResult private func tmux(_ words: [String]) throws -> String {
        try Self.run(["tmux", "-u", "-S", path("socket"), "-f", path("settings")] + words)
    }

    /// The status is read from the output, because `Process` sees no exit while a daemon that it started lives on.
    private static func run(_ words: [String]) throws -> String {
        let (process, pipe) = (Process(), Pipe())
        process.executableURL = URL(fileURLWithPath: "/usr/bin/env")
        // The threads that run tests block signals, and a child would inherit that.
        process.arguments = ["--default-signal", "LC_ALL=C.UTF-8", "sh", "-c", #""$@" && printf 0"#, "sh"] + words
        (process.standardInput, process.standardOutput, process.standardError) = (FileHandle.nullDevice, pipe, pipe)
        try process.run()
        let output = try pipe.fileHandleForReading.readToEnd() ?? Data()
        try pipe.fileHandleForReading.close()
        let text = String(decoding: output.dropLast(), as: UTF8.self)
        guard output.last == UInt8(ascii: "0") else { throw Failure(description: "\(words[0]) failed: \(text)") }
        return text
    }

    private static func quoted(_ word: String) -> String { "'\(word.replacingOccurrences(of: "'", with: #"'\''"#))'" }
}
