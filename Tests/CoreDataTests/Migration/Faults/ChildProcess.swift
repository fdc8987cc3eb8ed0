import Foundation
import OpenCoreDataMigrationProbe
import OpenCoreDataTestSupport
import Testing

/// A running program, whose lines a test reads.
final class ChildProcess {
    private let process: Process = Process()
    private let input: Pipe = Pipe()
    private let output: Pipe = Pipe()
    private let end: DispatchSemaphore = DispatchSemaphore(value: 0)
    private var printed: String = ""

    init(_ program: URL, _ arguments: [String], environment: [String: String] = [:], readsMessages: Bool = false)
        throws
    {
        (process.executableURL, process.arguments) = (program, arguments)
        process.environment = ProcessInfo.processInfo.environment.merging(environment) { $1 }
        (process.standardInput, process.standardOutput) = (input, output)
        if readsMessages { process.standardError = output }
        process.terminationHandler = { [end] _ in end.signal() }
        try process.run()
    }

    /// Starts the probe on a store.
    convenience init(on store: AlbumStore, _ actions: String..., environment: [String: String] = [:]) throws {
        try self.init(on: store.url, journal: store.journal.rawValue, actions, environment: environment)
    }

    convenience init(on store: URL, journal: String, _ actions: [String], environment: [String: String] = [:]) throws {
        try self.init(
            Bundle.main.bundleURL.appendingPathComponent(OpenCoreDataMigrationProbe.Probe.name),
            [store.path, journal] + actions, environment: environment)
    }

    /// Foundation keeps a process that has ended, and with it the pipes.
    deinit {
        try? input.fileHandleForWriting.close()
        try? output.fileHandleForReading.close()
    }

    /// Runs the `coredata` command. Its messages are among the lines.
    static func tool(_ arguments: String...) throws -> (status: Int32, lines: [String]) {
        let program = Bundle.main.bundleURL.appendingPathComponent("coredata")
        return try ChildProcess(program, arguments, readsMessages: true).finish()
    }

    var isRunning: Bool { process.isRunning }

    func expect(_ line: String) throws {
        while !printed.contains(line + "\n") { try #require(read(), "It ended with: \(printed)") }
    }

    /// Ends the probe's `wait`.
    func resume() throws { try input.fileHandleForWriting.write(contentsOf: Data("\n".utf8)) }

    func kill() { Glibc.kill(process.processIdentifier, SIGKILL) }

    /// Waits for the end. The status is the exit code, or the negative of a signal.
    func finish() -> (status: Int32, lines: [String]) {
        while read() {}
        end.wait()
        let status = process.terminationReason == .exit ? process.terminationStatus : -process.terminationStatus
        return (status, printed.split(separator: "\n").map(String.init))
    }

    private func read() -> Bool {
        let data = output.fileHandleForReading.availableData
        printed += String(decoding: data, as: UTF8.self)
        return !data.isEmpty
    }
}
