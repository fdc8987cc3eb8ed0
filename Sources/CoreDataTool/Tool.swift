import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataStorage

/// The `coredata` program: picks a command and runs it.
@main
struct Tool: Program {
    static let name: String = "coredata"
    private static let version: String = "0.2.0"

    static var commands: [any Command.Type] {
        [
            InfoCommand.self, QueryCommand.self, BrowseCommand.self, HistoryCommand.self, CompareCommand.self,
            VerifyCommand.self, UpdateCommand.self, DeleteCommand.self, ExportCommand.self, ImportCommand.self,
            CreateCommand.self, CopyCommand.self, RekeyCommand.self, MigrateCommand.self, DiffCommand.self,
            DiagramCommand.self, CompletionsCommand.self,
        ]
    }

    let output: Output
    let messages: Output

    static func main() { runAndExit() }

    static func helpTopic(for words: [String]) -> [String] {
        [name] + (command(named: words.first).map { [$0.syntax.name] } ?? [])
    }

    func dispatch(_ words: [String]) throws -> ExitStatus {
        guard let name = words.first else { throw UsageError("Name a command: \(Self.names.joined(separator: ", ")).") }
        let rest = Array(words.dropFirst())
        if Arguments.helpFlags.contains(name) || name == "help" {
            try output.write(Self.command(named: rest.first)?.syntax.help(under: Self.name) ?? Self.help)
            return .success
        }
        if name == "--version" {
            try output.write(
                line:
                    "coredata \(Self.version) (store format \(StoreMetadata.currentFormat), SQLite \(SQLiteFile.libraryVersion))"
            )
            return .success
        }
        guard let command = Self.command(named: name) else {
            throw UsageError("There is no command \"\(name)\".\(Suggestion.sentence(for: name, among: Self.names))")
        }
        if Arguments.asksForHelp(rest) {
            try output.write(command.syntax.help(under: Self.name))
        } else {
            try command.init(Arguments(rest, syntax: command.syntax)).run(output: output, messages: messages)
        }
        return .success
    }

    private static var names: [String] { commands.map { $0.syntax.name } }

    private static func command(named name: String?) -> (any Command.Type)? {
        commands.first { $0.syntax.name == name }
    }

    private static var help: String {
        """
        Work with Core Data stores and models.

        Usage: coredata COMMAND [ARGUMENTS]

        Commands:
        \(Syntax.listing(commands.map { ($0.syntax.name, $0.syntax.summary) }))

        A store is a SQLite file, a document package or, except for rekey, a postgres:// URL.
        A server's password need not be in the URL: libpq also looks in PGPASSWORD, ~/.pgpass or PGPASSFILE, and
        the service file.
        Run "coredata COMMAND --help" for a command's options, and "coredata --version" for the version.
        The exit status is 0 on success, 1 on failure and 2 on wrong usage.

        Example:
          \(InfoCommand.syntax.example)

        """
    }
}
