import CoreData
import OpenCoreDataTestSupport
import Testing

/// Stores that Apple's Core Data wrote reach the last version of their model.
@Suite(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set")) struct CorpusMigrationTests {
    struct Journey: CustomTestStringConvertible {
        let store: Corpus.Entry
        /// From the store's own to the last.
        let versions: [URL]

        var testDescription: String { store.path }
        var model: URL { versions[0].deletingLastPathComponent() }

        /// Those beside the model, or else in the nearest folder of its project that has any.
        var mappings: [Corpus.Entry] {
            get throws {
                let all = try Corpus.entries("mapping")
                let folders = sequence(first: model.deletingLastPathComponent()) { $0.deletingLastPathComponent() }
                return folders.prefix(2).map { folder in
                    all.filter { $0.url.deletingLastPathComponent().path == folder.path }
                }.first { !$0.isEmpty } ?? []
            }
        }
    }

    static func journeys() throws -> [Journey] {
        try Corpus.entries("store").compactMap { store in
            guard !store.models.isEmpty else { return nil }
            let directory = try TemporaryDirectory()
            defer { withExtendedLifetime(directory) {} }
            let metadata = try NSPersistentStore.metadataForPersistentStore(
                with: Corpus.copyStore(store.url, into: directory))
            let fitting = try store.models.first {
                try ObjectGraph.model(at: $0).isConfiguration(withName: nil, compatibleWithStoreMetadata: metadata)
            }
            guard let own = fitting else { return nil }
            let versions = try Corpus.versions(in: own.deletingLastPathComponent()).drop { $0.stem != own.stem }
            return versions.count > 1 ? Journey(store: store, versions: Array(versions)) : nil
        }
    }

    @Test func twentyThreeStoresHaveLaterVersions() throws { #expect(try Self.journeys().count == 23) }

    /// Set `COREDATA_MIGRATED_STORES` to a folder to keep each result there, as `Store.sqlite` beside its version.
    @Test(arguments: try journeys()) func aStoreReachesTheLastVersion(journey: Journey) throws {
        CorpusPolicies.register
        let directory = try TemporaryDirectory()
        defer { withExtendedLifetime(directory) {} }
        let (url, mappings) = (try Corpus.copyStore(journey.store.url, into: directory), try journey.mappings)
        var expected = try ObjectGraph(storeAt: url, model: ObjectGraph.model(at: journey.versions[0]))
        var mapped: [String] = []
        for (source, destination) in zip(journey.versions, journey.versions.dropFirst()) {
            let old = expected
            expected = old.advanced(to: try ObjectGraph.model(at: destination))
            guard mappings.contains(where: { $0.models.map(\.stem) == [source.stem, destination.stem] }) else {
                continue
            }
            expected.applyMapping(to: destination.stem, from: old)
            mapped.append(destination.stem)
        }

        var versions = try ModelVersions(contentsOf: journey.model, mappingFolders: mappings.map(\.url))
        // This step has two passes, and the one for the users goes first.
        versions.preferredMappings = ["Model2_to_Model3_User", "Model2_to_Model3"].filter(
            mappings.map(\.url.stem).contains)
        let last = try #require(journey.versions.last)
        let plan = try versions.migrateStore(at: url, to: last.stem, options: OldStore.plain)
        #expect(plan.steps.filter { !$0.mappingNames.isEmpty }.map(\.destinationVersion) == mapped)

        if let kept = ProcessInfo.processInfo.environment["COREDATA_MIGRATED_STORES"] {
            let folder = URL(fileURLWithPath: kept).appendingPathComponent(journey.store.path.replacing("/", with: "-"))
            try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
            try FileManager.default.copyItem(at: url, to: folder.appendingPathComponent("Store.sqlite"))
            try FileManager.default.copyItem(at: last, to: folder.appendingPathComponent("Model.xcdatamodel"))
        }
        #expect(try plainSQL(url, "PRAGMA integrity_check") == ["ok"])
        var found = try ObjectGraph(storeAt: url, model: expected.model)
        // A transformable that passes through a policy is archived anew.
        if plan.steps.contains(where: { !$0.policyNames.isEmpty }) {
            (found, expected) = (found.withStringsUnarchived, expected.withStringsUnarchived)
        }
        found.expect(equals: expected, byKey: mapped.isEmpty, "\(plan)")
    }
}

extension Corpus {
    /// The XML versions of a model, in the natural order of their names.
    static func versions(in model: URL) throws -> [URL] {
        try FileManager.default.contentsOfDirectory(atPath: model.path).map(model.appendingPathComponent)
            .filter { FileManager.default.fileExists(atPath: $0.appendingPathComponent("contents").path) }
            .sorted { $0.stem.compare($1.stem, options: .numeric) == .orderedAscending }
    }
}

extension URL {
    var stem: String { deletingPathExtension().lastPathComponent }
}
