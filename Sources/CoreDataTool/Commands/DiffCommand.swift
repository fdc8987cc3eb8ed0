import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema

struct DiffCommand: Command {
    private static let strict = Option(name: "--strict", help: "Fail also if any data would be dropped.")
    private static let notRenamed = Option(
        name: "--not-renamed", placeholder: "NAME",
        help: "An Entity or Entity.property of OLD that really is removed. Repeatable.", isRepeatable: true)

    static let syntax = Syntax(
        name: "diff", summary: "Compare two models, and say whether a migration can be inferred.",
        operands: ["OLD", "NEW"], options: [strict, notRenamed, .keyFile],
        details: """
            Each is a model, which stands for its current version, one version of a model, or a store.
            The exit status is 0 if every store of OLD migrates by inference and no rename is suspected. It is 1 if
            no mapping can be inferred, if success depends on the data, or if a renaming identifier seems to be missing.
            """,
        example: #"coredata diff Library.xcdatamodeld/Library.xcdatamodel Library.xcdatamodeld"#)

    private let oldPath: String
    private let newPath: String
    private let keySource: KeySource
    private let isStrict: Bool
    private let removed: [String]

    init(_ arguments: Arguments) throws(UsageError) {
        (oldPath, newPath) = (arguments.operands[0], arguments.operands[1])
        keySource = KeySource(arguments)
        isStrict = arguments.contains(Self.strict)
        removed = arguments.values(of: Self.notRenamed)
    }

    func run(output: Output, messages: Output) throws {
        let key = try keySource.read()
        let old = try ModelOperand(path: oldPath, key: key, fallback: newPath)
        let new = try ModelOperand(path: newPath, key: key, fallback: oldPath)
        let report = DifferenceReport(SchemaDifference(from: old.schema, to: new.schema), notRenamed: removed)
        try output.write(findings: ["From \(old.name) to \(new.name)", ""] + report.lines)
        for name in report.needlessDenials {
            messages.note("No rename of \(name) is suspected, so --not-renamed \(name) has no effect.")
        }
        let objections = report.objections(toDropping: isStrict)
        guard objections.isEmpty else {
            throw ErrorCode.inferredMappingModel.error(objections.joined(separator: " ").escapedForTerminal)
        }
    }
}
