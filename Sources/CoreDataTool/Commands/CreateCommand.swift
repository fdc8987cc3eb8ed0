import OpenCoreDataCommandLine

struct CreateCommand: Command {
    static let syntax = Syntax(
        name: "create", summary: "Create an empty store.", operands: ["STORE"], options: [.requiredModel, .keyFile],
        details: """
            Of a model with several versions, the current one is used. M may also be a store that holds its model.
            Nothing is ever overwritten. With a key, the store is encrypted.
            """,
        example: "coredata create Library.sqlite --model Library.xcdatamodeld")

    private let path: String
    private let keySource: KeySource
    private let modelPath: String

    init(_ arguments: Arguments) throws(UsageError) {
        path = arguments.operands[0]
        keySource = KeySource(arguments)
        modelPath = arguments.values(of: .requiredModel)[0]
    }

    func run(output: Output, messages: Output) throws {
        let key = try keySource.read()
        let model = try ModelOperand(path: modelPath, key: key)
        try StoreFile.create(path: path, key: key, schema: model.schema, lineage: model.lineage)
    }
}
