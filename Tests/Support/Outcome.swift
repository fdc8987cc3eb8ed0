import Foundation
import OpenCoreDataCommandLine

/// What a command-line program did, run in this process.
package struct Outcome {
    package let status: ExitStatus
    package let output: String
    package let messages: String

    package init(of program: (some Program).Type, _ words: [String]) throws {
        let scratch = try TemporaryDirectory()
        let files = [scratch.file("output"), scratch.file("messages")]
        let streams = try files.map { file in
            try Data().write(to: file)
            return Output(try FileHandle(forWritingTo: file))
        }
        status = program.init(output: streams[0], messages: streams[1]).run(words)
        let texts = try withExtendedLifetime(scratch) { try files.map { try String(contentsOf: $0, encoding: .utf8) } }
        (output, messages) = (texts[0], texts[1])
    }

    package var lines: [String] { output.split(whereSeparator: \.isNewline).map(String.init) }
}
