import Foundation
import OpenCoreDataTestSupport

/// A finished run of a program.
struct Run {
    /// The exit code, or the negative of a signal.
    let status: Int32
    /// Standard output and standard error together.
    let text: String

    init(program: URL, _ arguments: [String], environment: [String: String] = [:]) throws {
        let (process, pipe, end) = (Process(), Pipe(), DispatchSemaphore(value: 0))
        (process.executableURL, process.arguments) = (program, arguments)
        process.environment = ProcessInfo.processInfo.environment.merging(environment) { $1 }
        (process.standardOutput, process.standardError) = (pipe, pipe)
        process.terminationHandler = { _ in end.signal() }
        try process.run()
        text = String(decoding: try pipe.fileHandleForReading.readToEnd() ?? Data(), as: UTF8.self)
        end.wait()
        status = process.terminationReason == .exit ? process.terminationStatus : -process.terminationStatus
    }

    /// Runs `coredata` with these keys in its environment.
    init(_ words: [String], key: Key = .plain, newKey: Key = .plain, environment: [String: String] = [:]) throws {
        let keys = ["COREDATA_KEY": key.text, "COREDATA_NEW_KEY": newKey.text].compactMapValues(\.self)
        // The sanitizer would wait a second at each exit.
        let all = environment.merging(keys) { $1 }.merging(["TSAN_OPTIONS": "atexit_sleep_ms=0"]) { $1 }
        try self.init(program: Bundle.main.bundleURL.appendingPathComponent("coredata"), words, environment: all)
    }
}
