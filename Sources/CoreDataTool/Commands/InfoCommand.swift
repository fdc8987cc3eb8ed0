import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema

struct InfoCommand: Command {
    private enum Format: String, CaseIterable {
        case table, json
    }

    private static let entity = Option(name: "--entity", placeholder: "E", help: "List this entity's properties.")

    static let syntax = Syntax(
        name: "info", summary: "Describe a store or a model.", operands: ["PATH"],
        options: [.model, .keyFile, entity, .format(Format.self)],
        details: """
            For a store or a document package: its identity, the model that fits it and its row counts.
            It is opened read-only. If --model does not fit, the exit status is 1.
            For a model: its versions, and the entities, properties and hashes of the current one.
            To see another version, name its .xcdatamodel or .mom.
            """,
        example: "coredata info Library.sqlite --model Library.xcdatamodeld")

    private let path: String
    private let keySource: KeySource
    private let modelPath: String?
    private let entityName: String?
    private let format: Format

    init(_ arguments: Arguments) throws(UsageError) {
        path = arguments.operands[0]
        keySource = KeySource(arguments)
        modelPath = arguments.value(of: .model)
        entityName = arguments.value(of: Self.entity)
        format = try arguments.format()
    }

    func run(output: Output, messages: Output) throws {
        let url = try StoreFile.locate(path)
        guard url.isModel else { return try describeStore(to: output, messages: messages) }
        guard modelPath == nil else { throw UsageError("--model goes with a store, and \(path) is a model.") }
        let file = try ModelFile(at: url)
        if let mark = file.brokenMark {
            messages.note("\(mark.path) names no version of the model, so \(file.current.name) is shown as current.")
        }
        guard let entityName else { return try write(ModelReport(file), to: output) }
        let schema = try Schema(file.current.load(), file: file.current.url)
        try write(EntityReport(schema.requireEntity(named: entityName), in: schema, isAlone: true), to: output)
    }

    private func describeStore(to output: Output, messages: Output) throws {
        let store = try StoreFile(path: path, key: keySource.read())
        if let entityName {
            let inspected = try InspectedStore(store, modelPath: modelPath)
            defer { inspected.store.close() }
            inspected.inferenceNote.map(messages.note)
            let (schema, isInferred) = (inspected.store.schema, inspected.isInferred)
            let entity = try schema.requireEntity(named: entityName)
            return try write(EntityReport(entity, in: schema, isAlone: true, isInferred: isInferred), to: output)
        }
        // A model cache that cannot be read leaves the model to be inferred.
        let model = try modelPath == nil ? try? store.nearestModel(in: nil) : store.nearestModel(in: modelPath)
        try write(StoreReport(store, model: model), to: output)
        if let model, modelPath != nil, !model.fits { throw store.mismatch(with: model) }
    }

    private func write(_ report: some Report, to output: Output) throws {
        try output.write(format == .json ? report.json.indented + "\n" : report.text(room: output.columns))
    }
}
