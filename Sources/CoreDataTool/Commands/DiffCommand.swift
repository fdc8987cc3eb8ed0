import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSQLite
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
        let old = try Self.side(oldPath, other: newPath, key: key)
        let new = try Self.side(newPath, other: oldPath, key: key)
        let report = DifferenceReport(SchemaDifference(from: old.schema, to: new.schema), notRenamed: removed)
        try output.write(findings: ["From \(old.name) to \(new.name)", ""] + report.lines)
        let objections = report.objections(toDropping: isStrict)
        guard objections.isEmpty else {
            throw ErrorCode.inferredMappingModel.error(objections.joined(separator: " ").escapedForTerminal)
        }
    }

    /// - Parameter other: Where to look for the version of a store that carries no model.
    private static func side(_ path: String, other: String, key: EncryptionKey?) throws -> (
        name: String, schema: Schema
    ) {
        let url = try StoreFile.locate(path)
        if url.isModel {
            let version = try ModelFile(at: url).current
            return (version.name, try Schema(version.load(), file: version.url))
        }
        let store = try StoreFile(modelSource: path, key: key)
        let sources = [nil] + (try StoreFile.locate(other).isModel ? [other] : [])
        guard let model = sources.lazy.compactMap({ try? store.nearestModel(in: $0) }).first(where: \.fits) else {
            throw ErrorCode.missingSourceModel.error(
                file: url, "The store holds no model that fits it. Name the version of the model that wrote it instead."
            )
        }
        let name = "the model of \(url.isFileURL ? URL(fileURLWithPath: path).lastPathComponent : url.storeName)"
        return (name, try Schema(model.definition, file: model.version?.url ?? url))
    }
}
