import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataStorage

struct VerifyCommand: Command {
    private static let strict = Option(name: "--strict", help: "List every note as a problem, and fail for it.")

    static let syntax = Syntax(
        name: "verify", summary: "Check a store's file, links and values.", operands: ["STORE"],
        options: [.model, .keyFile, strict],
        details: """
            It prints a line for each damaged page or index, dangling link, contradictory inverse and missing
            external file, and then exits with status 1. The store is opened read-only.
            What only breaks the model's rules, such as nil in a required attribute, is a note. Apple's own apps store such
            objects, so the status is then 0.
            """,
        example: "coredata verify Library.sqlite")

    private let arguments: Arguments

    init(_ arguments: Arguments) { self.arguments = arguments }

    func run(output: Output, messages: Output) throws {
        let file = try StoreFile(arguments)
        if !file.isOnServer { try checkPages(of: file, output: output, messages: messages) }
        let store = try InspectedStore(file, arguments: arguments, messages: messages).store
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
        var (problemCount, oddities) = (0, Oddities())
        let objectCount = try store.readingOneMoment { reader in
            defer { tally.clear() }
            return try StoreVerifier(store: store.asBulkStore(), reader: reader) { finding in
                guard finding.isDamage || arguments.contains(Self.strict) else {
                    return oddities.add(finding.sentence, about: finding.property)
                }
                problemCount += 1
                tally.clear()
                try output.write(findings: [finding.sentence + "."])
            }.run(tally: tally)
        }
        try output.write(findings: oddities.lines)
        let objects =
            objectCount.counting("object")
            + (oddities.count == 0 ? "" : ", and \(oddities.count.counting("thing")) to note")
        guard problemCount == 0 else {
            throw ErrorCode.validation.error("Found \(problemCount.counting("problem")) in \(objects).")
        }
        messages.note("Found no problem in \(objects).")
    }
}
