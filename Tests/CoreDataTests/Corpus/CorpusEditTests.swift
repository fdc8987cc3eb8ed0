import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set")) struct CorpusEditTests {
    /// Set `COREDATA_EDITED_STORES` to a folder to keep the edited copies there, under their paths in the corpus.
    @Test(arguments: try Corpus.entries("store"))
    func anEditedStoreHoldsTheEditsAndNothingElseNew(entry: Corpus.Entry) throws {
        let directory = try TemporaryDirectory()
        let store = try CorpusStore(entry, in: directory)
        let (schema, metadataKeys) = (try store.schema(), try store.metadataKeys())
        var expected = try store.open(CorpusStore.contents)

        try store.open { context in
            var editor = CorpusEditor(context: context, expected: expected)
            try #expect(editor.insert(), "No new object was valid.")
            try #expect(editor.changeAttribute(), "No changed attribute was valid.")
            try #expect(editor.relink() || !editor.hasRelationships, "No changed link was valid.")
            try #expect(editor.delete(), "No deletion was valid.")
            expected = editor.expected
        }

        let actual = try store.open(CorpusStore.contents)
        let different = Set(actual.keys).union(expected.keys).filter { actual[$0] != expected[$0] }
        for uri in different.prefix(3) { #expect(actual[uri] == expected[uri], "\(uri)") }
        try store.open(CorpusStore.checkDerivedValues)
        try #expect(store.schema() == schema)
        // A history with inherited properties is marked, so that our own transactions in it are read in the right format.
        try #expect(store.metadataKeys().subtracting(["_NSOpenCoreDataFormat"]) == metadataKeys)

        if let folder = ProcessInfo.processInfo.environment["COREDATA_EDITED_STORES"] {
            let copy = URL(fileURLWithPath: folder).appendingPathComponent(entry.path)
            try FileManager.default.createDirectory(
                at: copy.deletingLastPathComponent(), withIntermediateDirectories: true)
            try NSPersistentStoreCoordinator(managedObjectModel: store.model)
                .replacePersistentStore(at: copy, withPersistentStoreFrom: store.url, type: .sqlite)
        }
    }
}
