import OpenCoreDataCommandLine

struct CompletionsCommand: Command {
    static let syntax = Syntax(
        name: "completions", summary: "Print the script that completes commands and options in a shell.",
        operands: [Shell.allCases.map(\.rawValue).joined(separator: "|")], options: [],
        details: """
            For zsh, save it as _coredata in a folder of $fpath. In either shell, it can also be loaded with
            source <(coredata completions SHELL).
            """,
        example: "coredata completions bash > ~/.local/share/bash-completion/completions/coredata")

    private let shell: Shell

    init(_ arguments: Arguments) throws(UsageError) {
        guard let shell = Shell(rawValue: arguments.operands[0]) else {
            throw UsageError("There are completions for bash and zsh, not for \"\(arguments.operands[0])\".")
        }
        self.shell = shell
    }

    func run(output: Output, messages: Output) throws {
        try output.write(shell.completions(of: Tool.name, commands: Tool.commands.map { $0.syntax }))
    }
}
