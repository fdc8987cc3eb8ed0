import Foundation

/// This program or one beside it, run as a process of its own.
enum Program {
    /// Gives what it printed, and the CPU time that it took.
    static func run(_ name: String, _ arguments: String...) throws -> (output: String, seconds: Double) {
        let (process, pipe) = (Process(), Pipe())
        process.executableURL = Bundle.main.bundleURL.appendingPathComponent(name)
        (process.arguments, process.standardOutput) = (arguments, pipe)
        let start = childrensTime
        try process.run()
        let output = String(decoding: try pipe.fileHandleForReading.readToEnd() ?? Data(), as: UTF8.self)
        process.waitUntilExit()
        guard process.terminationStatus == 0 else { fatalError("\(name) \(arguments.joined(separator: " ")) failed.") }
        return (output.trimmingCharacters(in: .newlines), childrensTime - start)
    }

    /// Runs a command line with the programs beside this one on its path, and hides its messages.
    static func shell(_ command: String) throws {
        let line = "PATH='\(Bundle.main.bundlePath)':$PATH; \(command) 2> /dev/null"
        let (process, end) = (Process(), DispatchSemaphore(value: 0))
        (process.executableURL, process.arguments) = (URL(fileURLWithPath: "/bin/sh"), ["-c", line])
        // `waitUntilExit()` polls, which would add to the time.
        process.terminationHandler = { _ in end.signal() }
        try process.run()
        end.wait()
        guard process.terminationStatus == 0 else { fatalError("\(command) failed.") }
    }

    /// The bytes of this process that are in memory now, or that were at the most.
    static func residentBytes(atPeak: Bool = false) throws -> Int {
        let status = String(
            decoding: try FileHandle(forReadingAtPath: "/proc/self/status")?.read(upToCount: 1 << 16) ?? Data(),
            as: UTF8.self)
        let line = status.split(separator: "\n").first { $0.hasPrefix(atPeak ? "VmHWM:" : "VmRSS:") }
        guard let kilobytes = line.flatMap({ Int($0.filter(\.isNumber)) }) else {
            fatalError("/proc gives no memory size.")
        }
        return kilobytes << 10
    }

    private static var childrensTime: Double {
        var usage = rusage()
        getrusage(RUSAGE_CHILDREN.rawValue, &usage)
        return [usage.ru_utime, usage.ru_stime].reduce(0) { $0 + Double($1.tv_sec) + Double($1.tv_usec) / 1e6 }
    }
}
