import Foundation
import OpenCoreDataFoundation

/// A buffered stream of text whose failures are thrown.
package final class Output {
    /// The other end of a pipe was closed: nobody wants the rest, and nothing is wrong.
    package struct ReaderLeft: Error {}

    private static let capacity: Int = 1 << 16

    private let handle: FileHandle
    private var buffer: [UInt8] = []

    package init(_ handle: FileHandle) { self.handle = handle }

    package var isTerminal: Bool { isatty(handle.fileDescriptor) == 1 }

    /// Nil unless this is a terminal that knows its size.
    package var columns: Int? {
        var size = winsize()
        return ioctl(handle.fileDescriptor, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : nil
    }

    package func write(_ text: String) throws { try write(bytes: Array(text.utf8)) }

    package func write(bytes: [UInt8]) throws {
        buffer += bytes
        if buffer.count >= Self.capacity { try flush() }
    }

    package func write(line: String) throws { try write(line + "\n") }

    /// Writes lines that quote names from files.
    package func write(escaping lines: [String]) throws {
        for line in lines { try write(line: line.escapedForTerminal) }
    }

    /// Writes at once lines that explain a failure. A reader that leaves early must not turn that into success.
    package func write(findings lines: [String]) throws {
        do {
            try write(escaping: lines)
            try flush()
        } catch is ReaderLeft {}
    }

    /// Writes a message at once. Work goes on even if nobody can read it.
    package func note(_ line: String) {
        try? write(escaping: [line])
        try? flush()
    }

    /// Writes a program's last words. They quote names from files, so they are escaped like data.
    package func report(_ message: String, from program: String) {
        let lines = message.components(separatedBy: "\n").map(\.escapedForTerminal)
        // There is nowhere left to report a failure of these.
        try? write(line: "\(program): \(lines.joined(separator: "\n"))")
        try? flush()
    }

    package func flush() throws {
        guard !buffer.isEmpty else { return }
        defer { buffer.removeAll(keepingCapacity: true) }
        do {
            try handle.write(contentsOf: buffer)
        } catch {
            let cause = (error as NSError).userInfo[NSUnderlyingErrorKey] as? NSError
            guard let cause, cause.domain == NSPOSIXErrorDomain else { throw error }
            if cause.code == EPIPE { throw ReaderLeft() }
            let reason = String(cString: strerror(Int32(cause.code)))
            throw ErrorCode.fileWriteUnknown.error("The output cannot be written: \(reason).")
        }
    }
}
