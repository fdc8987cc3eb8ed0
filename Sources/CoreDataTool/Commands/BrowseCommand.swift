import CoreDataTerminal
import OpenCoreDataCommandLine
import OpenCoreDataStorage

struct BrowseCommand: Command {
    static let syntax = Syntax(
        name: "browse", summary: "Explore a store in the terminal.", operands: ["STORE"], options: [.model, .keyFile],
        details: """
            Pick an entity, scroll, filter and sort its objects, inspect one and follow its relationships.
            Archives, property lists and JSON are shown as their contents. The keys are shown on the screen.
            STORE is a SQLite store, a document package or a postgres:// URL. It is opened read-only.
            """,
        example: "coredata browse Library.sqlite")

    private let path: String
    private let keySource: KeySource
    private let modelPath: String?

    init(_ arguments: Arguments) throws(UsageError) {
        path = arguments.operands[0]
        keySource = KeySource(arguments)
        modelPath = arguments.value(of: .model)
    }

    func run(output: Output, messages: Output) throws {
        let inspected = try InspectedStore(StoreFile(path: path, key: keySource.read()), modelPath: modelPath)
        let store = inspected.store
        MainActor.assumeIsolated {
            Application.shared.willTerminate = { store.close() }
            Application.shared.run(EntitiesScreen(inspected, title: StoreFile.shortName(of: path)))
        }
    }
}
