import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

@Suite struct UsageTests {
    private let workspace: Workspace

    init() throws { workspace = try Workspace() }

    @Test(arguments: [
        ("", "Name a command"), ("qeury", #"Did you mean "query"?"#), ("query S", "ENTITY is missing"),
        ("query S E extra", "Unexpected argument"), ("query S E --wher x", #"Did you mean "--where"?"#),
        ("query S E --limit", "--limit needs a value"), ("query S E --where --count", "--where needs a value"),
        ("query S E --limit -1", "whole number"), ("query S E --limit=1 --limit=2", "more than once"),
        ("query S E --count=1", "takes no value"), ("query S E --sort a:down", "KEY:desc"),
        ("info S --format csv", "table, json"), ("create S", "--model M is missing"),
        ("export S --format csv", "--entity"), ("export S --columns a", "--format csv"),
        ("import S F --dates us", "dmy, mdy"), ("import S F --time-zone Mars", "Europe/Paris"),
        ("update S E --set a=1", "--where PREDICATE is missing"), ("delete S E", "--where PREDICATE is missing"),
        ("update S E --where x --set a", "KEY=VALUE"), ("update S E --where x --set a=1 a=2", "twice"),
        ("export S --where x", "--entity"), ("query S E --columns a,,b", "empty name"),
        ("completions fish", "bash and zsh"),
        ("rekey S", "--new-key-file or --decrypt"), ("copy S D --decrypt --new-key-file K", "cannot go with"),
    ])
    func wrongUsageSaysWhatIsWrong(words: String, message: String) throws {
        let outcome = try workspace.run(words.split(separator: " ").map(String.init))
        #expect(outcome.status.rawValue == 2 && outcome.output.isEmpty)
        #expect(outcome.messages.contains(message))
    }

    @Test(arguments: [
        "info", "create", "query", "browse", "migrate", "diff", "export", "import", "copy", "rekey", "verify",
        "diagram", "history", "compare", "update", "delete", "completions",
    ])
    func everyCommandHasHelpWithAnExample(command: String)
        throws
    {
        let outcome = try workspace.run(command, "--help")
        #expect(outcome.status.rawValue == 0 && outcome.output.contains("Example:\n  coredata \(command) "))
        #expect(try workspace.run("help", command).output == outcome.output)
        #expect(try workspace.run("--help").output.contains("\n  \(command) "))
    }

    @Test func theVersionAndThePlacesOfAPasswordAreShown() throws {
        #expect(try workspace.run("--version").output.contains(/^coredata \d+\.\d+\.\d+ \(store format 2, SQLite 3/))
        #expect(try workspace.run("--help").output.contains("PGPASSWORD, ~/.pgpass"))
    }

    @Test(arguments: [
        ("co", "compare copy completions"), ("query S E --gr", "--group-by"), ("history S --format j", "jsonl"),
        ("completions z", "zsh"), ("query S E --where -", ""), ("query Lib", ""),
    ])
    func bashCompletes(line: String, words: String) throws {
        let script =
            try workspace.run("completions", "bash").output + """
                COMP_WORDS=(coredata \(line)); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _coredata; echo "${COMPREPLY[*]}"
                """
        #expect(try workspace.shell(script) == words + "\n")
    }

    @Test func zshCompletes() async throws {
        try workspace.run("completions", "zsh").output.write(
            toFile: workspace.path("_coredata"), atomically: false, encoding: .utf8)
        let session = try TerminalSession("/usr/bin/zsh", ["-f"])
        try session.type(
            "fpath=(\(workspace.directory.url.path)  $fpath); autoload compinit; compinit -u -D; echo $((6 * 7))x\n")
        try await session.wait(for: "42x")
        try session.type("coredata que\tS E --gr\ta --format=c\t")
        try await session.wait(for: "coredata query S E --group-by=a --format=csv")
    }

    @Test func valuesMayBeAttachedAndOperandsMayFollowTwoDashes() throws {
        let arguments = try Arguments(["--model=a=b", "--", "--help", "-x"], syntax: QueryCommand.syntax)
        #expect(arguments.value(of: .model) == "a=b" && arguments.operands == ["--help", "-x"])
    }

    @Test func messagesCannotSteerATerminal() throws {
        #expect(try workspace.run("\u{1B}[2J").messages.contains(#"\u001b[2J"#))
    }

    @Test(arguments: ["info S URL", "info S --format URL", "create S --model URL"])
    func aPasswordInTheWrongPlaceIsNotRepeated(words: String) throws {
        for url in ["postgres://user:secret@/db", "postgres:///db?password=secret"] {
            let outcome = try workspace.run(words.replacing("URL", with: url).split(separator: " ").map(String.init))
            #expect(outcome.status != .success && !outcome.messages.contains("secret"))
        }
    }

    @Test func aPasswordAmongKeywordsIsNotRepeated() throws {
        let outcome = try workspace.run("info", workspace.path("dbname=shop password=secret"))
        #expect(outcome.messages.hasSuffix("dbname=shop …: There is no such store.\n"))
    }

    @Test func aKeyFileThatIsAFolderSaysSo() throws {
        let outcome = try workspace.run("info", workspace.store, "--key-file", workspace.model)
        #expect(outcome.messages == "coredata: \(workspace.model): The key cannot be read: Is a directory.\n")
    }

    #if !SQLCipher
        @Test func aKeyNeedsTheTrait() throws {
            let (key, store) = (workspace.path("key"), workspace.path("New.sqlite"))
            try "secret".write(toFile: key, atomically: false, encoding: .utf8)
            let outcome = try workspace.run("create", store, "--model", workspace.store, "--key-file", key)
            #expect(outcome.status == .failure && outcome.messages.contains("trait SQLCipher"))
            #expect(!FileManager.default.fileExists(atPath: store))
        }
    #endif

    @Test func aPasswordInAURLIsNotRepeated() throws {
        let outcome = try workspace.run("info", "postgres://user:secret@/db?host=\(workspace.path("nowhere"))")
        #expect(outcome.status.rawValue == 1 && !outcome.messages.contains("secret"))
    }

    @Test func aClosedPipeEndsQuietly() async {
        await #expect(processExitsWith: .success) {
            signal(SIGPIPE, SIG_IGN)
            let pipe = Pipe()
            try pipe.fileHandleForReading.close()
            exit(
                Tool(output: Output(pipe.fileHandleForWriting), messages: Output(.standardError)).run(["--help"])
                    .rawValue)
        }
    }

    @Test func aFullDiskIsAFailure() throws {
        let full = Output(try FileHandle(forWritingTo: URL(fileURLWithPath: "/dev/full")))
        #expect(Tool(output: full, messages: full).run(["--help"]) == .failure)
    }
}
