import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema

struct InfoCommand: Command {
    private enum Format: String, CaseIterable {
        case table, json
    }

    static let syntax = Syntax(
        name: "info", summary: "Describe a store or a model.", operands: ["PATH"],
        options: [.model, .keyFile, .format(Format.self)],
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
    private let format: Format

    init(_ arguments: Arguments) throws(UsageError) {
        path = arguments.operands[0]
        keySource = KeySource(arguments)
        modelPath = arguments.value(of: .model)
        format = try arguments.format()
    }

    func run(output: Output, messages: Output) throws {
        let url = try StoreFile.locate(path)
        guard url.isModel else { return try describeStore(to: output) }
        guard modelPath == nil else { throw UsageError("--model goes with a store, and \(path) is a model.") }
        let file = try ModelFile(at: url)
        if let mark = file.brokenMark {
            messages.note("\(mark.path) names no version of the model, so \(file.current.name) is shown as current.")
        }
        try write(ModelReport(file), to: output)
    }

    private func describeStore(to output: Output) throws {
        let store = try StoreFile(path: path, key: keySource.read())
        // What the store says about itself is worth showing even when the search for its model fails.
        let search = Result { try store.nearestModel(in: modelPath) }
        try write(StoreReport(store, model: modelPath == nil ? try? search.get() : search.get()), to: output)
        if let model = try search.get(), modelPath != nil, !model.fits { throw store.mismatch(with: model) }
    }

    private func write(_ report: some Report, to output: Output) throws {
        try output.write(format == .json ? report.json.indented + "\n" : report.text)
    }
}
