import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSQLite

struct RekeyCommand: Command {
    static let syntax = Syntax(
        name: "rekey", summary: "Encrypt a store, change its key, or decrypt it.", operands: ["STORE"],
        options: [.keyFile, .newKeyFile, .decrypt],
        details: """
            STORE is a SQLite store or a document package that no program has open. External values move into it.
            After an error, Ctrl-C or a kill, it is whole, and has either the old key or the new one.
            Keys need a build with the package trait SQLCipher.
            """,
        example: "coredata rekey Library.sqlite --key-file old.key --new-key-file new.key")

    private let arguments: Arguments
    private let newKey: NewKey

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        newKey = try NewKey(arguments)
        guard newKey.isGiven else { throw UsageError("Pass --new-key-file or --decrypt, or set COREDATA_NEW_KEY.") }
    }

    func run(output: Output, messages: Output) throws {
        let store = try StoreFile(arguments)
        let key = try newKey.read(keeping: store.key)
        guard !store.isOnServer else {
            throw ErrorCode.featureUnsupported.error(at: store.url, "A store on a server has no encryption key.")
        }
        guard key != store.key else {
            return messages.note(key == nil ? "The store is not encrypted." : "The store has that key already.")
        }
        let tally = Tally(on: messages)
        defer { tally.clear() }
        try Interruption.watching {
            try tally.start("Copying", total: 0)
            try KeyChange(at: store.url, from: store.key, options: SQLiteOptions(key: key)).run(progress: tally.show)
        }
    }
}
