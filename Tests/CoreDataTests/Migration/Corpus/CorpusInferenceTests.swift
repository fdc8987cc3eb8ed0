import CoreData
import OpenCoreDataTestSupport
import Testing

/// Each version in the corpus, filled with generated objects, is migrated to the next by inference.
@Suite(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set")) struct CorpusInferenceTests {
    /// By the version that is not reached: its new required property, which has no default.
    private static let refusals: [String: String] = [
        "SwiftGen+SwiftGen/Model 2": "SecondaryEntity.name",
        "duckduckgo+macos-browser/Bookmark 2": "BookmarkManagedObject.id",
        "wibosco+CoreDataMigration-Example/CoreDataMigration_Example 3": "Post.color",
    ]

    @Test func ninetyNinePairsMigrateAndThreeSayWhyNot() async throws {
        try await onOwnThread {
            var (migrated, refused): (Int, [String: String]) = (0, [:])
            for entry in try Corpus.entries("model") where entry.url.pathExtension == "xcdatamodeld" {
                let versions = try Corpus.versions(in: entry.url)
                guard versions.count > 1 else { continue }
                let models = try versions.map(ObjectGraph.model)
                for position in versions.indices.dropFirst() {
                    let name = "\(entry.url.deletingLastPathComponent().lastPathComponent)/\(versions[position].stem)"
                    #expect(throws: Never.self, "\(name)") {
                        refused[name] = try Self.migrate(from: models[position - 1], to: models[position], "\(name)")
                        if refused[name] == nil { migrated += 1 }
                    }
                }
            }
            #expect(migrated == 99 && refused.count == 3, "\(refused)")
            for (name, property) in Self.refusals {
                let reason = "\(property) is required, and stored objects have no value for it."
                #expect(refused[name]?.contains(reason) == true, "\(name)")
            }
        }
    }

    /// Returns the text of a refusal, after which the store must be as it was.
    private static func migrate(from old: NSManagedObjectModel, to new: NSManagedObjectModel, _ comment: Comment) throws
        -> String?
    {
        let directory = try TemporaryDirectory()
        defer { withExtendedLifetime(directory) {} }
        let url = directory.file("Store.sqlite")
        let count = try StoreFiller.fill(url, model: old)
        let before = try ObjectGraph(storeAt: url, model: old)
        #expect(before.nodes.count == count, comment)
        do {
            // The version is named, since some repeat an earlier one, which a pair by itself does not show.
            try ModelVersions([old, new]).migrateStore(at: url, to: "2", options: OldStore.plain)
        } catch {
            try ObjectGraph(storeAt: url, model: old).expect(equals: before, byKey: true, comment)
            return error.localizedDescription
        }
        try ObjectGraph(storeAt: url, model: new).expect(equals: before.advanced(to: new), byKey: true, comment)
        return nil
    }
}
