import Foundation
import OpenCoreDataFoundation
import OpenCoreDataStorage

/// The hidden folder beside a store in which a migration keeps its intermediate stores, and a note of the external
/// files that are left over if it is killed. Only the holder of the store's write lock may touch it.
struct MigrationFolder {
    /// External files of the store that no object needs, depending on whether the migration was committed.
    private struct Leftovers: Codable {
        /// By `StoreMetadata.state`.
        var names: [String: [String]]
    }

    private let store: StoreFiles
    private let url: URL

    init(for store: StoreFiles) {
        self.store = store
        let file = URL(fileURLWithPath: store.path)
        url = file.deletingLastPathComponent().appendingPathComponent(".\(file.lastPathComponent)-migration")
    }

    var exists: Bool { StoreFiles.Status(path: url.path) != nil }

    /// A place for a store, with a folder of its own for its external files.
    func makePlace() throws -> StoreFiles {
        try create()
        return StoreFiles(url.appendingPathComponent("\(UUID().uuidString).sqlite"))
    }

    func remove(_ place: StoreFiles) {
        try? place.removeDatabase()
        try? FileManager.default.removeItem(at: place.external.support)
    }

    /// Says, before they are added, which files are not needed by the store as it is, and which once it has migrated.
    func note(added: Set<String>, before: StoreMetadata, released: Set<String>, after: StoreMetadata) throws {
        guard !added.isEmpty || !released.isEmpty, before.state != after.state else { return }
        try create()
        try JSONEncoder().encode(Leftovers(names: [before.state: Array(added), after.state: Array(released)]))
            .write(to: leftovers)
    }

    /// Removes the folder, and the external files that a store with this metadata does not need.
    func sweep(for metadata: StoreMetadata) {
        guard exists else { return }
        let noted = try? JSONDecoder().decode(Leftovers.self, from: Data(contentsOf: leftovers))
        if let names = noted?.names[metadata.state], !store.external.isShared { store.external.remove(names) }
        try? FileManager.default.removeItem(at: url)
    }

    private var leftovers: URL { url.appendingPathComponent("leftovers.json") }

    /// Private, whatever the store's own permissions are, since it holds copies of the data.
    private func create() throws {
        guard mkdir(url.path, 0o700) == 0 || errno == EEXIST else { throw StoreFiles.systemError(url.path, "created") }
    }
}

extension StoreMetadata {
    /// Tells a store before a migration from the same store after it.
    fileprivate var state: String { "\(identifier) \((entityHashes ?? [:]).versionChecksum)" }
}
