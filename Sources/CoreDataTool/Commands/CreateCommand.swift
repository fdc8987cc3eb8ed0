import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataSQLite
import OpenCoreDataSchema

struct CreateCommand: Command {
    static let syntax = Syntax(
        name: "create", summary: "Create an empty store.", operands: ["STORE"], options: [.requiredModel],
        details: "Of a model with several versions, the current one is used. Nothing is ever overwritten.",
        example: "coredata create Library.sqlite --model Library.xcdatamodeld")

    private let path: String
    private let modelPath: String

    init(_ arguments: Arguments) throws(UsageError) {
        path = arguments.operands[0]
        modelPath = arguments.values(of: .requiredModel)[0]
    }

    func run(output: Output, messages: Output) throws {
        let url = try StoreFile.locate(path)
        let version = try ModelFile(at: URL(fileURLWithPath: modelPath)).current
        try SQLiteFile.create(url, schema: Schema(version.load(), file: version.url))
    }
}
