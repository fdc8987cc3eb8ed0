import OpenCoreDataCommandLine
import OpenCoreDataStorage

struct CopyCommand: Command {
    private static let rebuild = Option(
        name: "--rebuild", help: "Copy object by object, leaving out history and whatever the model does not describe.")

    static let syntax = Syntax(
        name: "copy", summary: "Copy a store, even one in use, to a new one.", operands: ["SOURCE", "DESTINATION"],
        options: [.model, rebuild, .skipUnreadable, .keyFile, .newKeyFile, .decrypt],
        details: """
            IDs, links, order, metadata and the UUID are kept. Nothing is ever overwritten, and the copy appears
            only when it is whole. It is one file, which holds the write-ahead log and the external values too.
            It has the source's mode and, for root, its owner. Damage and a missing external file are errors.
            With --skip-unreadable the damage is copied too, and the file's value is nil in the copy.
            Either store may be a postgres:// URL. The copy is then made object by object.
            The copy has the source's key, unless it is given a new one or --decrypt, which a copy to a server needs.
            """,
        example: "coredata copy Library.sqlite Backup.sqlite")

    private let arguments: Arguments
    private let newKey: NewKey

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        newKey = try NewKey(arguments)
    }

    func run(output: Output, messages: Output) throws {
        let (source, destination) = (try StoreFile(arguments), arguments.operands[1])
        let key = try newKey.read(keeping: source.key)
        let modelPath = arguments.value(of: .model)
        let tally = Tally(on: messages)
        let skips = arguments.contains(.skipUnreadable)
        let log = UnreadableLog(on: messages, isStrict: !skips)
        defer { tally.clear() }
        if let damage = try source.damage() { try log.report(damage) }
        try Interruption.watching {
            guard try arguments.contains(Self.rebuild) || source.isOnServer || !StoreFile.locate(destination).isFileURL
            else {
                try tally.start("Copying", total: 0)
                return try source.copyWhole(
                    to: destination, key: key, modelPath: modelPath, skip: skips ? { try? log.report($0) } : nil,
                    progress: tally.show)
            }
            let store = try source.open(modelPath: modelPath)
            defer { store.close() }
            try StoreFile.create(
                path: destination, from: source.isOnServer ? nil : source.url, key: key, schema: store.schema
            ) {
                try StoreCopy.copy(store, into: $0.asBulkStore(), tally: tally, skip: log.report)
            }
        }
    }
}
