import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema

struct DiagramCommand: Command {
    static let syntax = Syntax(
        name: "diagram", summary: "Draw a model as Mermaid or Graphviz text.", operands: ["PATH"],
        options: [.keyFile, .format(Diagram.Format.self)],
        details: "PATH is a model, which stands for its current version, one version, or a store.",
        example: "coredata diagram Library.xcdatamodeld --format dot | dot -Tsvg > Library.svg")

    private let path: String
    private let keySource: KeySource
    private let format: Diagram.Format

    init(_ arguments: Arguments) throws(UsageError) {
        path = arguments.operands[0]
        keySource = KeySource(arguments)
        format = try arguments.format()
    }

    func run(output: Output, messages: Output) throws {
        let key = try keySource.read()
        let schema: Schema
        do {
            schema = try ModelOperand(path: path, key: key).schema
        } catch let error as NSError where error.code == ErrorCode.missingSourceModel.rawValue {
            let inspected = try InspectedStore(StoreFile(path: path, keyIfNeeded: key), modelPath: nil)
            inspected.store.close()
            inspected.inferenceNote.map(messages.note)
            schema = inspected.store.schema
        }
        try output.write(escaping: Diagram(schema: schema).lines(format))
    }
}
