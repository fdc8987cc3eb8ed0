import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataStorage

struct VerifyCommand: Command {
    static let syntax = Syntax(
        name: "verify", summary: "Check a store's file, links and values.", operands: ["STORE"],
        options: [.model, .keyFile],
        details: """
            It prints a line for each damaged page or index, dangling link, broken inverse, invalid value and
            missing external file, and then exits with status 1. The store is opened read-only.
            """,
        example: "coredata verify Library.sqlite")

    private let arguments: Arguments

    init(_ arguments: Arguments) { self.arguments = arguments }

    func run(output: Output, messages: Output) throws {
        let file = try StoreFile(arguments)
        if !file.isOnServer { try checkPages(of: file, output: output, messages: messages) }
        let store = try file.open(modelPath: arguments.value(of: .model))
        defer { store.close() }
        try checkObjects(in: store, output: output, messages: messages)
    }

    /// Damage ends the command, since whatever is read through it may be wrong.
    private func checkPages(of file: StoreFile, output: Output, messages: Output) throws {
        let integrity = try SQLiteFile.integrity(at: file.url, key: file.key)
        if !integrity.isComplete {
            messages.note("SQLite cannot check all of the file without a function or a collation of the store's app.")
        }
        guard !integrity.problems.isEmpty else { return }
        try output.write(findings: integrity.problems.map { "SQLite: \($0)" })
        throw ErrorCode.fileReadCorrupt.error(file: file.url, "The file is damaged, so its objects were not checked.")
    }

    private func checkObjects(in store: any Store, output: Output, messages: Output) throws {
        let tally = Tally(on: messages)
        var problemCount = 0
        let objectCount = try store.readingOneMoment { reader in
            defer { tally.clear() }
            return try StoreVerifier(store: store.asBulkStore(), reader: reader) { problem in
                problemCount += 1
                tally.clear()
                try output.write(findings: [problem])
            }.run(tally: tally)
        }
        let objects = objectCount.counting("object")
        guard problemCount == 0 else {
            throw ErrorCode.validation.error("Found \(problemCount.counting("problem")) in \(objects).")
        }
        messages.note("Found no problem in \(objects).")
    }
}
