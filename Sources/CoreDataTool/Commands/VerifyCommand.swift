import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataStorage

struct VerifyCommand: Command {
    static let syntax = Syntax(
        name: "verify", summary: "Check a store's links and values.", operands: ["STORE"], options: [.model, .keyFile],
        details: """
            It prints a line for each dangling link, broken inverse, invalid value and missing external file,
            and then exits with status 1. The store is opened read-only.
            """,
        example: "coredata verify Library.sqlite")

    private let arguments: Arguments

    init(_ arguments: Arguments) { self.arguments = arguments }

    func run(output: Output, messages: Output) throws {
        let store = try StoreFile(arguments).open(modelPath: arguments.value(of: .model))
        defer { store.close() }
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
        let summary = "\(problemCount.counting("problem")) in \(objectCount.counting("object"))."
        guard problemCount == 0 else { throw ErrorCode.validation.error("Found \(summary)") }
        messages.note("Found no problem in \(objectCount.counting("object")).")
    }
}
