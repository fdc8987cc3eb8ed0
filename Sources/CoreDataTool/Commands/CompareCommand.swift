import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataStorage

struct CompareCommand: Command {
    private static let key = Option(
        name: "--key", placeholder: "ATTRIBUTE", help: "Match objects by this, not by their IDs. Repeatable.",
        isRepeatable: true)

    static let syntax = Syntax(
        name: "compare", summary: "Print the objects that differ between two stores.", operands: ["OLD", "NEW"],
        options: [.model, .keyFile, key, .format(ChangeFormat.self), .decode],
        details: """
            Both are opened read-only, and may be of two versions of a model. "coredata diff" compares models.
            Two copies of one store share their IDs. For stores that were filled apart, pass --key.
            The exit status is 0 if there is no difference, and 1 otherwise.
            """,
        example: "coredata compare Backup.sqlite Library.sqlite")

    private let arguments: Arguments
    private let format: ChangeFormat

    init(_ arguments: Arguments) throws(UsageError) {
        self.arguments = arguments
        format = try arguments.format()
    }

    func run(output: Output, messages: Output) throws {
        let key = try KeySource(arguments).read()
        let files = try arguments.operands.map { try StoreFile(path: $0, keyIfNeeded: key) }
        var stores = try files.map { try InspectedStore($0, modelPath: arguments.value(of: .model)) }
        defer { for inspected in stores { inspected.store.close() } }
        // Inferred names differ from the app's, so both stores are read in one way.
        if let bare = stores.firstIndex(where: \.isInferred), case let other = 1 - bare, !stores[other].isInferred {
            if let model = try files[other].nearestModel(in: nil),
                let lent = try? InspectedStore(files[bare], model: model.definition)
            {
                exchange(&stores[bare], with: lent).store.close()
            } else if let inferred = try InspectedStore(
                inferring: files[other], because: "is compared with a store that has no model")
            {
                exchange(&stores[other], with: inferred).store.close()
            }
        }
        for note in stores.compactMap(\.inferenceNote) { messages.note(note) }
        let (old, new) = (stores[0].store, stores[1].store)
        for store in [old, new] { try store.requireEveryRow() }
        let counts = try old.readingOneMoment { oldReader in
            try new.readingOneMoment { newReader in
                try compare(source(old, oldReader), source(new, newReader), output: output, messages: messages)
            }
        }
        guard counts?.isEmpty == true else {
            throw ErrorCode.general.error("The stores differ\(counts.map { ": \($0)" } ?? "").")
        }
        messages.note("The stores have the same objects.")
    }

    private func source(_ store: any Store, _ reader: any StoreReader) -> StoreComparison.Source {
        StoreComparison.Source(fields: format.fields(of: store, decodes: arguments.contains(.decode)), reader: reader)
    }

    /// Nil if there are differences, and whoever reads the output left before the last.
    private func compare(_ old: StoreComparison.Source, _ new: StoreComparison.Source, output: Output, messages: Output)
        throws -> ChangeCounts?
    {
        let tally = Tally(on: messages, beside: output)
        defer { tally.clear() }
        let keys = arguments.values(of: Self.key).filter { $0 != ObjectReader.identifierKey }
        let pairs = try ObjectPairs([.old: old.reader, .new: new.reader], keys: keys, tally: tally)
        tally.clear()
        if !pairs.keylessEntities.isEmpty {
            let names = pairs.keylessEntities.sorted().joined(separator: ", ")
            messages.note("These entities have no --key, so their objects are matched by ID: \(names).")
        }
        if pairs.ambiguousCount > 0 {
            messages.note(
                "\(pairs.ambiguousCount) objects share a key with another, so they are matched by their IDs too.")
        }
        let comparison = StoreComparison(old: old, new: new, pairs: pairs, tally: tally)
        var counts = ChangeCounts()
        do {
            try format.write(to: output, log: UnreadableLog(on: messages)) { body in
                counts = ChangeCounts()
                try comparison.forEachChange {
                    counts.add($0)
                    try body($0)
                }
            }
            try output.flush()
        } catch is Output.ReaderLeft {
            return nil
        }
        return counts
    }
}
