import Foundation
import OpenCoreDataFoundation

/// The `coredata` program: picks a command, runs it, and turns what it throws into a message and an exit status.
@main
struct Tool {
    enum Status: Int32 {
        case success, failure, wrongUsage
    }

    static var commands: [any Command.Type] { [InfoCommand.self, CreateCommand.self, QueryCommand.self] }

    let output: Output
    let messages: Output

    static func main() {
        // A reader that leaves early, such as `head`, then shows as an error from `write`.
        signal(SIGPIPE, SIG_IGN)
        let tool = Tool(output: Output(.standardOutput), messages: Output(.standardError))
        exit(tool.run(Array(CommandLine.arguments.dropFirst())).rawValue)
    }

    func run(_ words: [String]) -> Status {
        do {
            try dispatch(words)
            try output.flush()
            return .success
        } catch is Output.ReaderLeft {
            return .success
        } catch let error as UsageError {
            let command = Self.command(named: words.first).map { " \($0.syntax.name)" } ?? ""
            report("\(error.message)\nRun \"coredata\(command) --help\" for usage.")
            return .wrongUsage
        } catch {
            report(error.localizedDescription)
            return .failure
        }
    }

    private func dispatch(_ words: [String]) throws {
        guard let name = words.first else { throw UsageError("Name a command: \(Self.names.joined(separator: ", ")).") }
        if Arguments.helpFlags.contains(name) || name == "help" {
            return try output.write(Self.command(named: words.dropFirst().first)?.syntax.help ?? Self.help)
        }
        guard let command = Self.command(named: name) else {
            throw UsageError("There is no command \"\(name)\".\(Suggestion.sentence(for: name, among: Self.names))")
        }
        let rest = Array(words.dropFirst())
        if Arguments.asksForHelp(rest) { return try output.write(command.syntax.help) }
        try command.init(Arguments(rest, syntax: command.syntax)).run(output: output)
    }

    /// Messages quote names from files, so they are escaped like data.
    private func report(_ message: String) {
        let lines = message.components(separatedBy: "\n").map(\.escapedForTerminal)
        // There is nowhere left to report a failure of these.
        try? output.flush()
        try? messages.write("coredata: \(lines.joined(separator: "\n"))\n")
        try? messages.flush()
    }

    private static var names: [String] { commands.map { $0.syntax.name } }

    private static func command(named name: String?) -> (any Command.Type)? {
        commands.first { $0.syntax.name == name }
    }

    private static var help: String {
        """
        Inspect, create and query Core Data stores and models.

        Usage: coredata COMMAND [ARGUMENTS]

        Commands:
        \(Syntax.listing(commands.map { ($0.syntax.name, $0.syntax.summary) }))

        Run "coredata COMMAND --help" for a command's options.
        The exit status is 0 on success, 1 on failure and 2 on wrong usage.

        Example:
          \(InfoCommand.syntax.example)

        """
    }
}
