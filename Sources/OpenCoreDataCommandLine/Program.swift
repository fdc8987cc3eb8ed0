import Foundation

package enum ExitStatus: Int32 {
    case success, failure, wrongUsage
}

/// A command-line program. What it throws becomes a message and an exit status.
package protocol Program {
    static var name: String { get }

    var output: Output { get }
    var messages: Output { get }

    init(output: Output, messages: Output)

    /// - Returns: `.failure` for one that the program has already explained.
    func dispatch(_ words: [String]) throws -> ExitStatus

    /// The words that, followed by `--help`, explain this command line.
    static func helpTopic(for words: [String]) -> [String]
}

extension Program {
    package static func helpTopic(for words: [String]) -> [String] { [name] }

    package static func runAndExit() -> Never {
        // A reader that leaves early, such as `head`, then shows as an error from `write`.
        signal(SIGPIPE, SIG_IGN)
        let program = Self(output: Output(.standardOutput), messages: Output(.standardError))
        exit(program.run(Array(CommandLine.arguments.dropFirst())).rawValue)
    }

    package func run(_ words: [String]) -> ExitStatus {
        do {
            let status = try dispatch(words)
            try output.flush()
            try messages.flush()
            return status
        } catch is Output.ReaderLeft {
            return .success
        } catch let interruption as Interruption {
            interruption.endProgram()
        } catch let error as UsageError {
            let topic = Self.helpTopic(for: words).joined(separator: " ")
            report("\(error.message)\nRun \"\(topic) --help\" for usage.", about: words)
            return .wrongUsage
        } catch {
            report(error.localizedDescription, about: words)
            return .failure
        }
    }

    /// A URL in the wrong place, or libpq's `host=… password=…`, is quoted like any other word.
    private func report(_ message: String, about words: [String]) {
        let secrets = words.flatMap { word -> [String] in
            let address = word.range(of: "://").map { word[$0.upperBound...] } ?? ""
            let login = address.lastIndex(of: "@").map { String(address[...$0]) }
            return [login, word.range(of: "password=").map { String(word[$0.lowerBound...]) }].compactMap(\.self)
        }
        try? output.flush()
        messages.report(secrets.reduce(message) { $1.count > 1 ? $0.replacing($1, with: "…") : $0 }, from: Self.name)
    }
}
